// Locate prints the path of each named program, installing it first if need be.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"landfall/internal/program"
)

func main() {
	log.SetFlags(0)
	for _, name := range os.Args[1:] {
		path, err := locate(name)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(path)
	}
}

func locate(name string) (string, error) {
	if name == "chromium" {
		return program.Chromium()
	}
	for _, known := range []program.Program{program.Gitea(), program.Postgres(), program.Runner(), program.Actionlint(), program.Linter()} {
		if known.Name == name {
			return known.Find(context.Background())
		}
	}
	return "", fmt.Errorf("unknown program %q", name)
}
