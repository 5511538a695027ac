package cli

import "github.com/spf13/cobra"

func (a *App) setupCommands() []*cobra.Command { return nil }
