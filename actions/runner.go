// Package actions speaks the protocol of a Gitea, Forgejo or GitHub runner: its event file, outputs,
// step summary and annotations. Outside a job, what has nowhere to go is dropped.
package actions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/payload"
	"landfall/internal/textfile"
)

// maxEventFile is above the largest payload that a forge sends.
const maxEventFile = 32 << 20

// Runner is the job that this process is a step of.
type Runner struct {
	Getenv func(name string) string
	// Log is the step's log, which the runner reads annotations from.
	Log io.Writer
}

// InJob reports whether the process runs in a CI job.
func (r Runner) InJob() bool { return r.Getenv("GITHUB_ACTIONS") == "true" }

// Event reads what started the job. Whatever names no place to look, such as a schedule, is a tick.
func (r Runner) Event() (forge.Event, error) {
	tick := forge.Event{Kind: forge.EventTick}
	path := r.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return tick, nil
	}
	data, err := textfile.ReadFile(path, maxEventFile)
	if err != nil {
		return tick, fmt.Errorf("read GITHUB_EVENT_PATH: %w", err)
	}
	_, event, err := payload.Parse(r.Getenv("GITHUB_EVENT_NAME"), data)
	if err != nil {
		return tick, forge.Ignore(err, payload.ErrNoInterest)
	}
	return event, nil
}

// SetOutput sets one of the step's outputs. No value can set another.
func (r Runner) SetOutput(name, value string) error {
	if !strings.ContainsAny(value, "\r\n") && !strings.Contains(value, "<<") {
		return r.appendTo("GITHUB_OUTPUT", name+"="+value+"\n")
	}
	end := "landfall_" + rand.Text()
	return r.appendTo("GITHUB_OUTPUT", name+"<<"+end+"\n"+value+"\n"+end+"\n")
}

// Summarise adds Markdown to the step's summary.
func (r Runner) Summarise(markdown string) error {
	return r.appendTo("GITHUB_STEP_SUMMARY", markdown+"\n")
}

// Warn shows a warning on the job.
func (r Runner) Warn(text string) {
	escaped := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
	_, _ = io.WriteString(r.Log, "::warning::"+escaped+"\n")
}

func (r Runner) appendTo(variable, text string) error {
	path := r.Getenv(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return fmt.Errorf("write %s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
