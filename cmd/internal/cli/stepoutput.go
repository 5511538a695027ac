package cli

import (
	"errors"
	"strconv"
	"strings"

	"landfall/convergence"
	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/internal/voice"
)

// warn tells the operator of something that did not stop the run.
func (a *App) warn(text string) {
	if runner := a.Runner(); runner.InJob() {
		runner.Warn(strings.ReplaceAll(a.Redact(text), "##[", "## ["))
	} else {
		a.Notef("warning: %s", text)
	}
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
