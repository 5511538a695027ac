// Command landfall keeps issues, tags and work in flight true to what has landed.
package main

import (
	"github.com/spf13/cobra"

	"landfall/cmd/internal/cli"
)

func main() {
	cli.Main(func(app *cli.App) *cobra.Command { return app.Root("landfall") })
}
