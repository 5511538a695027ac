// Package act makes the writes that a decision asks for. Each goes through the change.Applier, and is safe to repeat.
package act

import (
	"context"
	"errors"
	"fmt"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/labels"
	"landfall/waves/internal/observe"
)

// Writer writes to one repository for one pass or one command, and tells the Observer what it has changed.
type Writer struct {
	view    *view.View
	apply   *change.Applier
	seen    *observe.Observer
	labels  forge.Labels
	secrets []string
	// noPulls is set once the token was refused a pull request.
	noPulls bool
}

// New makes no request. The secrets are removed from whatever of the forge's is quoted.
func New(v *view.View, apply *change.Applier, seen *observe.Observer, secrets []string) *Writer {
	return &Writer{view: v, apply: apply, seen: seen, labels: labels.Remember(v.Repo), secrets: secrets}
}

// Make makes one effect. An error leaves the effect owed. Only a Launch has a Result beside it.
func (w *Writer) Make(ctx context.Context, e decide.Effect) (decide.Result, error) {
	switch e.Action {
	case decide.Launch:
		return w.launch(ctx, e.Wave)
	case decide.OpenPull:
		return w.openPull(ctx, e)
	case decide.UpdatePull:
		return w.updatePull(ctx, e.Pull, e.Head)
	case decide.Describe:
		return decide.Result{}, w.describe(ctx, e)
	case decide.StartCI:
		return w.startCI(ctx, e)
	case decide.Merge:
		return w.merge(ctx, e)
	case decide.OpenChildren:
		return decide.Result{}, w.openChildren(ctx, e.Wave)
	case decide.CloseIssue:
		return decide.Result{}, w.closeIssue(ctx, e)
	case decide.ReopenIssue:
		return decide.Result{}, w.reopenIssue(ctx, e.Issue)
	}
	return decide.Result{}, fmt.Errorf("no writer makes an effect of kind %d", e.Action)
}

func (w *Writer) do(ctx context.Context, action, subject, reason string, write func(context.Context) error) error {
	return w.apply.Apply(ctx, change.Change{Action: action, Subject: subject, Reason: reason, Do: write})
}

// Say comments on an issue, once for each mark.
func (w *Writer) Say(ctx context.Context, issue int, mark voice.Mark, text, reason string) error {
	changes, err := w.view.Voice.Say(ctx, issue, mark, text, reason)
	if err != nil {
		return err
	}
	return UnlessSilenced(w.apply.Apply(ctx, changes...))
}

// Keep keeps one comment on an issue saying a text.
func (w *Writer) Keep(ctx context.Context, issue int, mark voice.Mark, text, reason string) error {
	changes, err := w.view.Voice.Keep(ctx, issue, mark, text, reason)
	if err != nil {
		return err
	}
	return UnlessSilenced(w.apply.Apply(ctx, changes...))
}

// Post comments on an issue, with no check for an earlier comment.
func (w *Writer) Post(ctx context.Context, issue int, text, reason string) error {
	return UnlessSilenced(w.do(ctx, "comment", voice.Subject(issue), reason, func(ctx context.Context) error {
		_, err := w.view.Voice.Post(ctx, issue, text)
		return err
	}))
}

// UnlessSilenced drops the forge's statement that the bot may not comment on one issue. Its label and the board still show its wave.
func UnlessSilenced(err error) error {
	if isAny(err, forge.ErrLocked, forge.ErrShunned) {
		return nil
	}
	return err
}

func (w *Writer) refused(err error) decide.Result {
	return decide.Result{Outcome: decide.Refused, Detail: markdown.Clip(redact.Text(err.Error(), w.secrets...), 500)}
}

func isAny(err error, kinds ...error) bool {
	for _, kind := range kinds {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}
