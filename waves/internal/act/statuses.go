package act

import (
	"context"

	"landfall/internal/forge"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/render"
)

// PostStatuses gives commits the guard's statuses, unless they show them already.
func (w *Writer) PostStatuses(ctx context.Context, judgements []observe.Judgement) error {
	for _, j := range judgements {
		shown, err := w.seen.Statuses.On(ctx, j.SHA)
		if err != nil {
			return err
		}
		if latest, _ := forge.LatestStatus(shown, j.Status.Context); latest.Says(j.Status) {
			continue
		}
		// The comment comes first, since the status is what shows that both are done.
		if err := forge.Ignore(w.tell(ctx, j), forge.ErrNotFound); err != nil {
			return err
		}
		err = w.do(ctx, "set status", forge.Short(j.SHA), j.Status.Description, func(ctx context.Context) error {
			return w.view.Repo.SetStatus(ctx, j.SHA, j.Status)
		})
		if err != nil {
			return err
		}
		w.seen.Statuses.Posted(j.SHA, j.Status)
	}
	return nil
}

// tell keeps one comment true from a branch's first failure on.
func (w *Writer) tell(ctx context.Context, j observe.Judgement) error {
	if j.Tell == 0 {
		return nil
	}
	mark, reason := render.Mark("scope"), "the wave's diff leaves its scope"
	if j.Verdict.OK {
		found, err := w.view.Voice.Find(ctx, j.Tell, mark)
		if len(found) == 0 {
			return err
		}
		reason = "the wave's diff is within its scope"
	}
	return w.Keep(ctx, j.Tell, mark, render.Scope(j.Tell, j.SHA, j.Verdict), reason)
}
