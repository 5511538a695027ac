package cli

import "github.com/spf13/cobra"

func (a *App) convergeCommands() []*cobra.Command { return nil }
