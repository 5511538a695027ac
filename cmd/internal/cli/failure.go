package cli

import "github.com/spf13/cobra"

func (a *App) failureCommands() []*cobra.Command { return nil }
