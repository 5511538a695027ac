// Locate prints the path of each named program, installing it first if need be.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"

	"landfall/internal/program"
)

func main() {
	log.SetFlags(0)
	known := []program.Program{program.Gitea(), program.Postgres(), program.Act(), program.Actionlint(), program.Linter()}
	for _, name := range os.Args[1:] {
		i := slices.IndexFunc(known, func(p program.Program) bool { return p.Name == name })
		if i < 0 {
			log.Fatalf("unknown program %q", name)
		}
		path, err := known[i].Find(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(path)
	}
}
