// Command landfall keeps issues, tags and work in flight true to what has landed.
package main

import (
	"github.com/spf13/cobra"

	"landfall/cmd/internal/cli"
	"landfall/cmd/internal/server"
)

func main() { cli.Main(root) }

func root(app *cli.App) *cobra.Command {
	cmd := app.Root("landfall")
	cmd.AddCommand(server.Command(app))
	return cmd
}
