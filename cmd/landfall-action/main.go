// Command landfall-action is Landfall as a CI step. It links no database and no server.
package main

import (
	"github.com/spf13/cobra"

	"landfall/cmd/internal/cli"
)

func main() {
	cli.Main(func(app *cli.App) *cobra.Command { return app.Root("landfall-action") })
}
