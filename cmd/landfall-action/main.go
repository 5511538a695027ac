// Command landfall-action is Landfall as a CI step. It links no database and no server.
package main

import "landfall/cmd/internal/cli"

func main() { cli.Main((*cli.App).StepRoot) }
