package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"landfall/actions"
	"landfall/internal/change"
)

// JSONFlag gives a command --json.
func (a *App) JSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.JSON, "json", false, "print the result as JSON")
}

// DryRunFlag gives a command --dry-run.
func (a *App) DryRunFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.DryRun, "dry-run", false, "say what would change, and change nothing")
}

// Print writes a result: the value under --json, else its text. A closed pipe is no failure.
func Print[T any](a *App, value T, text func() string) error {
	var err error
	if a.JSON {
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(value)
	} else if out := strings.TrimRight(text(), "\n"); out != "" {
		_, err = io.WriteString(a.Stdout, a.inert(out)+"\n")
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// Notef writes a line for the operator to standard error.
func (a *App) Notef(format string, args ...any) {
	_, _ = io.WriteString(a.Stderr, a.inert(a.Redact(fmt.Sprintf(format, args...)))+"\n")
}

// inert keeps users' text from steering a terminal, or a runner, which takes commands from the log.
func (a *App) inert(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	if a.Getenv("GITHUB_ACTIONS") != "true" {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "##[", "## [")) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", ": :", 1)
		}
		b.WriteString(line)
	}
	return b.String()
}

// LogOptions sets a log's level and keeps secrets out of it.
func (a *App) LogOptions() *slog.HandlerOptions {
	level := slog.LevelInfo
	if a.verbose {
		level = slog.LevelDebug
	}
	return &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if _, isErr := attr.Value.Any().(error); isErr || attr.Value.Kind() == slog.KindString {
			return slog.String(attr.Key, a.Redact(attr.Value.String()))
		}
		return attr
	}}
}

// Logger logs to standard error.
func (a *App) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(a.Stderr, a.LogOptions())) }

// Applier makes the run's changes, or under --dry-run only notes them.
func (a *App) Applier() *change.Applier { return change.NewApplier(a.DryRun, a.Logger()) }

// AtTerminal reports whether a person is watching standard error.
func (a *App) AtTerminal() bool {
	file, ok := a.Stderr.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Runner is the CI job around this run, if there is one.
func (a *App) Runner() actions.Runner { return actions.Runner{Getenv: a.Getenv, Log: a.Stderr} }
