package cli

import "github.com/spf13/cobra"

func (a *App) tagCommands() []*cobra.Command { return nil }
