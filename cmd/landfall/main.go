// Command landfall keeps issues, tags and work in flight true to what has landed.
package main

import (
	"github.com/spf13/cobra"

	"landfall/cmd/internal/cli"
	"landfall/cmd/internal/server"
)

func main() {
	cli.Main(func(app *cli.App) *cobra.Command {
		root := app.Root("landfall")
		root.AddCommand(server.Command(app))
		return root
	})
}
