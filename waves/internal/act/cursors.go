package act

import (
	"context"
	"errors"

	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/waves/internal/observe"
)

// MoveCursors records that arrivals have been held against the waves.
func (w *Writer) MoveCursors(ctx context.Context, arrivals []observe.Arrival) error {
	for _, a := range arrivals {
		ref := observe.Cursors.Ref(a.Branch)
		err := w.view.Cursors.Move(ctx, w.apply, cursor.Move{
			Ref: ref, To: a.Head, Action: "move cursor", Subject: ref, Reason: "the waves have seen " + forge.Short(a.Head),
		})
		switch {
		case errors.Is(err, gitremote.ErrRefused):
			w.seen.Memory.Unwritten[a.Branch] = a.Head
		case err == nil:
			delete(w.seen.Memory.Unwritten, a.Branch)
		case !errors.Is(err, gitremote.ErrStale): // another pass has moved it
			return err
		}
	}
	return nil
}

// DropCursors deletes the cursors of all but some branches. One that no longer follows its branch would
// keep history alive that is later rewritten.
func (w *Writer) DropCursors(ctx context.Context, followed func(branch string) bool) error {
	for _, branch := range w.view.Cursors.Branches(observe.Cursors) {
		if followed(branch) {
			continue
		}
		ref := observe.Cursors.Ref(branch)
		drop := cursor.Move{Ref: ref, Action: "delete cursor", Subject: ref, Reason: "the waves follow that branch no more"}
		if err := w.view.Cursors.Try(ctx, w.apply, drop); err != nil {
			return err
		}
	}
	return nil
}

// RecordLoss lets every process see a commit that the ledger has lost, and keeps the forge from collecting it.
func (w *Writer) RecordLoss(ctx context.Context, commit string) error {
	return w.view.Cursors.Try(ctx, w.apply, cursor.Move{
		Ref: observe.LostRef, To: commit, Action: "record", Subject: observe.LostRef, Reason: "the ledger has lost " + forge.Short(commit),
	})
}

// ForgetLoss deletes that record, if there is one.
func (w *Writer) ForgetLoss(ctx context.Context) error {
	if w.view.Refs.Targets[observe.LostRef] == "" {
		return nil
	}
	return w.view.Cursors.Try(ctx, w.apply, cursor.Move{
		Ref: observe.LostRef, Action: "delete", Subject: observe.LostRef, Reason: "the ledger has been mended",
	})
}
