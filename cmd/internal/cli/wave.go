package cli

import "github.com/spf13/cobra"

func (a *App) waveCommands() []*cobra.Command { return nil }
