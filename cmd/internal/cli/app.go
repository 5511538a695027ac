// Package cli is the command tree of both binaries.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"landfall/internal/buildinfo"
	"landfall/internal/redact"
)

// App is one run of a binary: its surroundings, and the flags that all commands share.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(name string) string
	// Environ lists the variables that agents and proofs start from. It defaults to the process's.
	Environ func() []string
	// Dir is the working folder.
	Dir string

	// JSON and DryRun are set by the flags of JSONFlag and DryRunFlag.
	JSON, DryRun bool

	url, forge string
	extends    string
	repos      []string
	verbose    bool
	secrets    []string
	step       step
}

// Main runs the command tree that root builds, in this process's surroundings, and exits.
func Main(root func(*App) *cobra.Command) {
	ctx := untilSignal()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe is then an error, not a death
	app := &App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Dir: "."}
	os.Exit(app.Run(ctx, root(app), os.Args[1:]))
}

// untilSignal ends on Ctrl-C, on SIGTERM, and when the terminal is closed. A second Ctrl-C or SIGTERM ends the process at once.
func untilSignal() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // the shell and the kernel may each send one
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}

// Root builds the commands that both binaries have.
func (a *App) Root(name string) *cobra.Command {
	root := Group(name, "Keep issues, tags and work in flight true to what has landed",
		"  landfall scan origin/master..HEAD\n  landfall converge --dry-run",
		slices.Concat(a.convergeCommands(), a.configCommands(), a.setupCommands(), a.tagCommands(),
			a.waveCommands(), []*cobra.Command{a.daemonCommand()}, a.domainCommands(), a.failureCommands())...)
	root.Long = root.Short + ".\n\nThe token comes from LANDFALL_TOKEN or LANDFALL_TOKEN_FILE, never from a flag.\n" +
		"Exit 0 is success, 1 a failure or a finding, 2 a wrong call."
	root.Version = buildinfo.Version()
	flags := root.PersistentFlags()
	flags.StringVar(&a.url, "url", "", "the forge's web address (LANDFALL_URL)")
	flags.StringArrayVar(&a.repos, "repo", nil, "the repository, as `owner/name`; some commands take several, or 'owner/*' (LANDFALL_REPO)")
	flags.StringVar(&a.forge, "forge", "", "gitea or github; detected when unset (LANDFALL_FORGE)")
	flags.StringVar(&a.extends, "extends", "", "the `owner/name` whose config holds for repositories that extend none (LANDFALL_EXTENDS)")
	flags.BoolVar(&a.verbose, "verbose", false, "log each change and request")
	addCompletion(root, a.Stdout)
	return root
}

// addCompletion adds cobra's own command now, so that its help has examples like the others'.
func addCompletion(root *cobra.Command, out io.Writer) {
	root.SetOut(out)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(" + completion.CommandPath() + " bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  " + shell.CommandPath() + " > " + root.Name() + "." + shell.Name()
	}
}

// Group makes a command that only holds others. A missing or unknown subcommand is a wrong call.
func Group(use, short, example string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: use, Short: short, Example: example, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2}
	group.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return Usagef("a command is needed\n\n%s", strings.TrimSpace(cmd.UsageString()))
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return Usagef("unknown command %q: did you mean %q?", args[0], near[0])
		}
		return Usagef("unknown command %q", args[0])
	}
	group.AddCommand(commands...)
	return group
}

// Run executes a command line and returns the exit code.
func (a *App) Run(ctx context.Context, root *cobra.Command, args []string) int {
	called := false // what fails before this is set is cobra's check of the flags and arguments
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		called = err == nil
		return err
	}
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(append([]string{}, args...))
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, ErrFinding) {
		a.Notef("%s: %s", root.Name(), err)
	}
	if _, usage := errors.AsType[usageError](err); usage || !called {
		a.Notef("See '%s --help'.", cmd.CommandPath())
		return 2
	}
	return 1
}

// ErrFinding makes the exit code 1 for a command that has already printed what it found.
var ErrFinding = errors.New("findings were printed")

type usageError struct{ error }

// Usagef returns an error that is a wrong call, with exit code 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (a *App) environ() []string {
	if a.Environ == nil {
		return os.Environ()
	}
	return a.Environ()
}

// Redact removes every secret that the run has read, and all that looks like one.
func (a *App) Redact(text string) string { return redact.Text(text, a.secrets...) }
