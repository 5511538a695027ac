package act

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/wave"
)

// ErrOutdated means that an effect was left out, since what it was decided on has changed. It is to be decided anew.
var ErrOutdated = errors.New("the decision is out of date")

// lookAgain reads once more all by which a person or a check could stop a merge. It names a command that has yet to be run.
func (w *Writer) lookAgain(ctx context.Context, e decide.Effect) (waiting string, err error) {
	riders := slices.Insert(slices.Clone(e.Others), 0, decide.Passenger{Wave: e.Wave, Head: e.Head, Pull: e.Pull.Number})
	landing := riders
	if e.Pull.Number > 0 { // each of the others is looked at before its own merge
		landing = riders[:1]
	}
	for _, p := range landing {
		waiting, err := w.seen.Comments.Unanswered(ctx, p.Wave, p.Pull)
		if waiting != "" || err != nil {
			return waiting, err
		}
		changed, err := w.seen.Opinions.Changed(ctx, p.Pull, p.Head)
		if changed || err != nil {
			return "", cmp.Or(err, ErrOutdated)
		}
	}
	// The refs are read last, and so show a command that is run in between: a move of the ledger may be a hold.
	if err := w.seen.Refresh(ctx); err != nil {
		return "", err
	}
	refs := w.view.Refs
	moved := slices.ContainsFunc(riders, func(p decide.Passenger) bool { return wave.Tip(refs, p.Wave) != p.Head })
	if moved || wave.BaseHead(refs, e.Wave) != e.Base || w.seen.LedgerMoved() {
		return "", ErrOutdated
	}
	return "", nil
}

// merge lands a proved head: by its pull request, or else by a push, which protection binds as well.
func (w *Writer) merge(ctx context.Context, e decide.Effect) (decide.Result, error) {
	waiting, err := w.lookAgain(ctx, e)
	if waiting != "" || err != nil {
		return decide.Result{Outcome: decide.Deferred, Detail: waiting}, err
	}
	me, err := w.view.Voice.Me(ctx)
	if err != nil {
		return decide.Result{}, err
	}
	base, reason := wave.Base(w.view.Refs, e.Wave), "its scope, proofs and checks pass on "+forge.Short(e.Head)
	write := func(ctx context.Context) error {
		if e.Pull.Number > 0 {
			// Gitea's job token passes a pull request's checks, and is then refused the merge's own push.
			err := w.view.Repo.MergePull(ctx, e.Pull.Number, e.Head)
			if !errors.Is(err, forge.ErrMergePush) || !me.Actions || e.Merged == "" {
				return err
			}
		}
		return w.view.Git.Push(ctx, gitremote.Update{Ref: "refs/heads/" + base, Old: e.Base, New: e.Merged}, nil)
	}
	// Gitea tells of the push before it closes the issue, and convergence would then do that too, with a comment.
	err = w.apply.Apply(ctx, change.Change{Action: "merge", Subject: contract.Branch(e.Issue), Reason: reason, Do: write, Exclusive: true})
	refusals := []error{forge.ErrBlocked, forge.ErrForbidden, forge.ErrConflict, forge.ErrChecking, gitremote.ErrRefused, gitremote.ErrStale}
	if err != nil && !isAny(err, refusals...) {
		return decide.Result{}, err
	}
	if err := w.seen.Refresh(ctx); err != nil {
		return decide.Result{}, err
	}
	if err == nil || w.view.Refs.Branch(base) != e.Base { // a racer's merge may have beaten it
		return decide.Result{}, nil
	}
	result := w.refused(err)
	switch {
	case errors.Is(err, forge.ErrBehind):
		result.Outcome = decide.Behind
	case errors.Is(err, forge.ErrNeedsReview):
		result.Outcome = decide.Unapproved
	case errors.Is(err, forge.ErrChecking):
		result.Outcome = decide.Undecided
	case errors.Is(err, forge.ErrMayNotMerge):
		result.Outcome = decide.Impossible
	}
	return result, nil
}
