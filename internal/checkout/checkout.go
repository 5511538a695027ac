// Package checkout reads a local checkout through the git program, which opens every kind of
// repository and walks ranges far faster than a library.
package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"landfall/internal/redact"
)

// Checkout is a folder inside a git repository.
type Checkout struct{ Dir string }

// Error is a git command that failed.
type Error struct {
	Command  string
	ExitCode int
	// Stderr is what git said, with credentials removed.
	Stderr string
}

func (e *Error) Error() string {
	if strings.Contains(e.Stderr, "not a git repository") {
		return "this folder is not in a git checkout: change to one first"
	}
	return "git " + e.Command + ": " + e.Stderr
}

// Command prepares a git command that never prompts and speaks English.
func (c Checkout) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = c.Dir
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	cmd.Stderr = &bytes.Buffer{}
	return cmd
}

// Explain turns the error of a Command into an *Error. It keeps nil as nil.
func Explain(cmd *exec.Cmd, err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("the git program is not on PATH: install git")
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	said := strings.TrimPrefix(strings.TrimSpace(fmt.Sprint(cmd.Stderr)), "fatal: ")
	return &Error{Command: cmd.Args[1], ExitCode: exit.ExitCode(), Stderr: redact.Text(said)}
}

// Git runs a command and returns its output, less the last line end.
func (c Checkout) Git(ctx context.Context, args ...string) (string, error) {
	cmd := c.Command(ctx, args...)
	out, err := cmd.Output()
	return strings.TrimSuffix(string(out), "\n"), Explain(cmd, err)
}

// Root returns the top folder of the work tree.
func (c Checkout) Root(ctx context.Context) (string, error) {
	return c.Git(ctx, "rev-parse", "--show-toplevel")
}

// Remote returns the name of the checkout's remote: origin, else the first, else "".
func (c Checkout) Remote(ctx context.Context) string {
	out, _ := c.Git(ctx, "remote")
	first := ""
	for name := range strings.FieldsSeq(out) {
		if first == "" || name == "origin" {
			first = name
		}
	}
	return first
}
