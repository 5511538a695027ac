package setup

import (
	"os"
	"path/filepath"
	"testing"

	"landfall/internal/config"
)

func TestTheFirstConfigIsValidAndGuessesItsProof(t *testing.T) {
	const scripted = "\ufeff" + `{"scripts": {"test": "vitest"}}`
	for _, c := range []struct {
		files        map[string]string
		setup, proof string
	}{
		{},
		{map[string]string{"go.mod": "", "Makefile": "test := 1\nlatest:\n.PHONY: test\n"}, "", "go test ./..."},
		{map[string]string{"go.mod": "", "Makefile": "check test: build\r\n"}, "", "make test"},
		{map[string]string{"package.json": scripted, "package-lock.json": ""}, "npm ci", "npm test"},
		{map[string]string{"package.json": scripted, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"},
		{map[string]string{"package.json": `{"scripts": {"test": "echo no test specified"}}`, "pyproject.toml": ""}, "", "python3 -m pytest"},
		{map[string]string{"App.sln": ""}, "", "dotnet test"},
	} {
		dir := t.TempDir()
		for name, content := range c.files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got, err := config.Parse(".landfall.yml", []byte(firstConfig("claude", project(dir).guess())))
		if err != nil || got.Proofs["test"].Run != c.proof || got.Waves.Setup != c.setup || !got.Waves.Routes[0].ByWorker() {
			t.Errorf("%v: got %+v, %v", c.files, got, err)
		}
	}
}
