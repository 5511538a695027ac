package cli

import "github.com/spf13/cobra"

func (a *App) configCommands() []*cobra.Command { return nil }
