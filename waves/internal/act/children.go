package act

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/render"
)

// openChildren opens a parent's missing issues. It stops well before its lease ends, when another pass may go on.
func (w *Writer) openChildren(ctx context.Context, parent *contract.Contract) error {
	split := parent.Wave().Split
	issues, _, err := w.seen.Drafts.Children(ctx, parent)
	if err != nil {
		return err
	}
	for _, i := range contract.Order(split.Items) {
		if _, opened := issues[i]; opened {
			continue
		}
		if split.Lease.Sub(w.seen.Now()) < decide.SplitMargin {
			break
		}
		title, body := render.Child(parent, i, slices.Concat(parent.Wave().After, render.Siblings(split.Items[i], issues)))
		reason := fmt.Sprintf("wave %d of the plan of %s", i+1, voice.Subject(parent.Issue()))
		var opened forge.Issue
		err := w.do(ctx, "open issue", title, reason, func(ctx context.Context) (err error) {
			opened, err = w.view.Repo.CreateIssue(ctx, title, body)
			return err
		})
		if err != nil {
			return err
		}
		issues[i] = opened
	}
	if split.Leases > 1 || w.seen.Now().After(split.Lease) {
		return w.closeTwins(ctx, parent)
	}
	return nil
}

// closeTwins is for a request that took longer than its lease, which no forge lets the bot call back.
func (w *Writer) closeTwins(ctx context.Context, parent *contract.Contract) error {
	_, twins, err := w.seen.Drafts.Children(ctx, parent)
	for _, twin := range twins {
		if !twin.Open {
			continue
		}
		const reason = "it was opened twice"
		text := fmt.Sprintf("This issue was opened twice. %s lists the one that counts.", voice.Subject(parent.Issue()))
		err = errors.Join(err, w.Say(ctx, twin.Number, render.Mark("twin"), text, reason),
			w.do(ctx, "close", voice.Subject(twin.Number), reason, func(ctx context.Context) error {
				return forge.SetOpen(ctx, w.view.Repo, twin.Number, false, nil)
			}))
	}
	return err
}
