// Package clitest runs the command tree inside a test, with nothing of the machine's environment.
package clitest

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"

	"landfall/cmd/internal/cli"
)

// Result is how a run ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Run runs `landfall args...` in a folder. env holds NAME=value, and the last of a name wins.
func Run(t testing.TB, dir string, env []string, args ...string) Result {
	t.Helper()
	var stdout, stderr buffer
	app := &cli.App{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, Getenv: Getenv(env), Dir: dir}
	app.Environ = func() []string { return append([]string{"PATH=" + os.Getenv("PATH")}, env...) }
	code := app.Run(t.Context(), app.Root("landfall"), args)
	return Result{Code: code, Stdout: stdout.text.String(), Stderr: stderr.text.String()}
}

// Getenv looks names up in a list of NAME=value.
func Getenv(env []string) func(string) string {
	return func(name string) (value string) {
		for _, pair := range env {
			if rest, ok := strings.CutPrefix(pair, name+"="); ok {
				value = rest
			}
		}
		return value
	}
}

// Want fails the test unless the run had this exit code and printed each text, on either stream.
func (r Result) Want(t testing.TB, code int, texts ...string) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("exit %d, want %d\nstdout: %s\nstderr: %s", r.Code, code, r.Stdout, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			t.Fatalf("%q was not printed\nstdout: %s\nstderr: %s", text, r.Stdout, r.Stderr)
		}
	}
	return r
}

// Decode reads a run's standard output as JSON.
func Decode[T any](t testing.TB, r Result) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.Stdout), &value); err != nil {
		t.Fatalf("%v\nstdout: %s\nstderr: %s", err, r.Stdout, r.Stderr)
	}
	return value
}

type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}
