package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"landfall/bot"
	"landfall/convergence"
	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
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
		"The inputs token, branches, dry-run and strict are read from INPUT_TOKEN and so on. Handling an event and\n" +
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

// input reads a step's input under either spelling of its variable.
func (a *App) input(name string) string {
	name = "INPUT_" + strings.ToUpper(name)
	return a.Env(name, strings.ReplaceAll(name, "-", "_"))
}

func (a *App) boolInput(name string) (bool, error) {
	switch value := a.input(name); strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true, nil
	case "", "false", "no", "off", "0":
		return false, nil
	default:
		return false, Usagef("the input %s is %.40q: write true or false", name, value)
	}
}

func (a *App) readInputs() error {
	strict, strictErr := a.boolInput("strict")
	dryRun, dryErr := a.boolInput("dry-run")
	a.step.soft, a.DryRun = !strict, a.DryRun || dryRun
	var err error
	// A list is also taken as YAML writes one.
	listed := strings.NewReplacer(`"`, "", "'", "", "- ", " ").Replace(a.input("branches"))
	if inner, ok := strings.CutPrefix(listed, "["); ok && strings.HasSuffix(inner, "]") {
		listed = strings.TrimSuffix(inner, "]")
	}
	if a.step.branches, err = config.Branches(listed); err != nil {
		return Usagef("the input branches: %v", err)
	}
	return errors.Join(strictErr, dryErr)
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

func (a *App) missingSetting() string {
	if a.ForgeURL() == "" {
		return "no forge is named in LANDFALL_URL or GITHUB_SERVER_URL"
	}
	if opts, err := a.Forge(context.Background()); err == nil && !opts.Authorised() {
		return "no token is given in the input token or in LANDFALL_TOKEN"
	}
	return ""
}

// warn tells the operator of something that did not stop the run.
func (a *App) warn(text string) {
	if runner := a.Runner(); runner.InJob() {
		runner.Warn(strings.ReplaceAll(a.Redact(text), "##[", "## ["))
	} else {
		a.Notef("warning: %s", text)
	}
}

// jobEvent is what started the job. If that cannot be read, everything is looked at.
func (a *App) jobEvent() forge.Event {
	event, err := a.Runner().Event()
	if err != nil {
		a.warn(err.Error())
	}
	return event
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

// stepLines tells what a step did. quote is applied to all that may hold a user's text.
func (a *App) stepLines(result convergence.Result, changes []change.Change, quote func(string) string) []string {
	var lines []string
	notes := result.Notes
	result.Notes = nil
	if len(result.Closed)+len(result.Reopened)+len(result.Referenced)+len(result.Skipped) > 0 || len(changes)+len(notes) == 0 {
		lines = result.Lines(a.DryRun, voice.Subject)
	}
	for _, note := range notes {
		lines = append(lines, quote(note))
	}
	for _, c := range changes {
		if a.DryRun {
			c.Action = "would " + c.Action
		}
		lines = append(lines, quote(c.String()))
	}
	return lines
}

// publish sets the step's outputs and summary.
func (a *App) publish(result convergence.Result, changes []change.Change) error {
	runner := a.Runner()
	return errors.Join(
		runner.SetOutput("closed", joinNumbers(result.Closed, ",")),
		runner.SetOutput("reopened", joinNumbers(result.Reopened, ",")),
		runner.SetOutput("referenced", joinNumbers(result.Referenced, ",")),
		runner.Summarise("### Landfall\n\n- "+a.Redact(strings.Join(a.stepLines(result, changes, markdown.Code), "\n- "))+"\n"),
	)
}

func joinNumbers(numbers []int, separator string) string {
	words := make([]string, len(numbers))
	for i, n := range numbers {
		words[i] = strconv.Itoa(n)
	}
	return strings.Join(words, separator)
}
