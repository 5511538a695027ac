package act

import (
	"context"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/labels"
	"landfall/waves/internal/render"
)

// Showing is what a wave's issue is to show.
type Showing struct {
	render.Standing
	Note render.Note
	// Changed says that the wave has just changed, so that its status comment must record the ledger's head.
	// New says that it has just been admitted for the first time, and so has none yet.
	Changed, New bool
	// Current says that its comments are known to be right, and Owed that some of its work has failed.
	Current, Owed bool
}

// Show gives an issue its wave's status comment, the mention of its person, and last its label.
func (w *Writer) Show(ctx context.Context, s Showing) error {
	if !s.Current {
		if err := w.showStatus(ctx, s); err != nil {
			return err
		}
		if err := w.mention(ctx, s); err != nil {
			return err
		}
	}
	if s.Owed { // the label must not claim what has not been done
		return nil
	}
	return w.showLabel(ctx, s)
}

func (w *Writer) showStatus(ctx context.Context, s Showing) error {
	text, mark, reason := s.StatusComment(), render.StatusMark(s.Note), "the wave is "+render.Phase(s.Wave.Phase)
	switch {
	case s.New:
		if err := w.Post(ctx, s.Issue, voice.Sign(text, mark), reason); err != nil || w.apply.DryRun() {
			return err
		}
	case !s.Changed:
		shown, err := w.seen.Comments.Marked(ctx, s.Wave, mark)
		if err != nil {
			return err
		}
		if len(shown) == 1 {
			same := render.Note{Ledger: render.NoteOf(shown[0].Body).Ledger, Checked: s.Note.Checked}
			if shown[0].Body == voice.Sign(text, render.StatusMark(same)) {
				return nil
			}
		}
	}
	defer w.seen.Comments.Forget(s.Issue)
	return w.Keep(ctx, s.Issue, mark, text, reason) // after a post, this drops a racer's twin
}

func (w *Writer) mention(ctx context.Context, s Showing) error {
	for _, notice := range s.Notices() {
		if !s.Changed {
			said, err := w.seen.Comments.Marked(ctx, s.Wave, notice.Mark)
			if err != nil {
				return err
			}
			if len(said) == 1 {
				continue
			}
		}
		if err := w.Say(ctx, s.Issue, notice.Mark, notice.Text, "the wave needs a person"); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) showLabel(ctx context.Context, s Showing) error {
	known, err := w.seen.Issues.Awaited(ctx, s.Issue)
	if err != nil || known.Deleted || len(labels.SetPhase(w.labels, known.Issue, s.Wave.Phase)) == 0 {
		return err
	}
	defer w.seen.Issues.Forget(s.Issue)
	if !s.New { // another process may have labelled it since it was read
		w.seen.Issues.Forget(s.Issue)
	}
	issue, err := w.seen.Issues.Fresh(ctx, s.Issue)
	if err != nil {
		return err
	}
	return w.apply.Apply(ctx, labels.SetPhase(w.labels, issue, s.Wave.Phase)...)
}

// TakeOffReady removes the label that dispatches, once it has been acted on.
func (w *Writer) TakeOffReady(ctx context.Context, issue int) error {
	carrier := forge.Issue{Number: issue, Labels: []string{contract.LabelReady}}
	return w.apply.Apply(ctx, labels.Set(w.labels, carrier, contract.LabelReady, false, "it has been acted on")...)
}

// Unlabel takes the label of its phase off an issue whose wave the ledger does not have.
func (w *Writer) Unlabel(ctx context.Context, issue forge.Issue) error {
	return w.apply.Apply(ctx, labels.SetPhase(w.labels, issue, contract.Draft)...)
}
