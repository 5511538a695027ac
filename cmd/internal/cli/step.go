package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"landfall/bot"
	"landfall/convergence"
	"landfall/internal/change"
	"landfall/internal/markdown"
)

// step holds the inputs of a CI step. It is zero at a terminal.
type step struct {
	// soft turns a forge's error into a warning, since a failed close must not break the push that landed real work.
	soft     bool
	active   bool
	branches []string
}

// StepRoot builds landfall-action: the shared commands, and with no arguments the job's own event.
func (a *App) StepRoot() *cobra.Command {
	root := a.Root("landfall-action")
	root.Long = "With no arguments, handle the job's event as the server would. With arguments, run that landfall command.\n\n" +
		"The inputs token, branches, extends, dry-run and strict are read from INPUT_TOKEN and so on. Handling an event and\n" +
		"converge are fail-soft: a forge's error is a warning and exit 0, unless strict is true."
	root.Example = "  landfall-action\n  INPUT_STRICT=true landfall-action converge"
	a.step.active = true
	unknown := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return unknown(cmd, args)
		}
		return a.failSoft(func() error { return a.handleEvent(cmd.Context()) })
	}
	a.JSONFlag(root)
	a.DryRunFlag(root)
	return root
}

// failSoft runs the work of a CI step, which is dormant with no forge and survives the forge's errors.
// At a terminal it only runs the work.
func (a *App) failSoft(work func() error) error {
	if !a.step.active {
		return work()
	}
	if err := a.readInputs(); err != nil {
		return err
	}
	if missing := a.missingSetting(); missing != "" {
		_, _ = fmt.Fprintf(a.Stdout, "Landfall is dormant: %s.\n", missing)
		return a.publish(convergence.Result{Notes: []string{"Dormant: " + missing + "."}}, nil)
	}
	err := work()
	if err == nil {
		return nil
	}
	text := a.Redact(err.Error())
	_ = a.Runner().Summarise("The run did not finish; the next one picks up its work.\n\n" + markdown.Block(text))
	if _, usage := errors.AsType[usageError](err); usage || !a.step.soft {
		return err
	}
	a.warn(text)
	return nil
}

func (a *App) handleEvent(ctx context.Context) error {
	client, err := a.Client(ctx, true)
	if err != nil {
		return err
	}
	name, err := a.RepoName(ctx)
	if err != nil {
		return err
	}
	outcome, err := bot.New(client, bot.Options{
		Logger: a.Logger(), DryRun: a.DryRun, Secrets: a.Secrets(), Branches: a.step.branches, SnapshotURL: a.Env("LANDFALL_SNAPSHOT_URL"),
	}).Handle(ctx, name, a.jobEvent())
	for _, warning := range outcome.Warnings {
		a.warn(warning)
	}
	printed := struct {
		convergence.Result
		Changes []change.Change `json:"changes"`
	}{outcome.Converged, outcome.Changes}
	// Gitea shows no step summary, so the log has the result too.
	return errors.Join(err, a.publish(outcome.Converged, outcome.Changes), Print(a, printed, func() string {
		var lines []string
		if err == nil || len(outcome.Changes) > 0 {
			lines = a.stepLines(outcome.Converged, outcome.Changes, markdown.Line)
		}
		return strings.Join(lines, "\n")
	}))
}
