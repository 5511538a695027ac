package cli

import "github.com/spf13/cobra"

func (a *App) domainCommands() []*cobra.Command { return nil }
