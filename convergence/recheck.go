package convergence

import (
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
)

// lateEvent is how long after a merge its event is still looked into.
const lateEvent = time.Hour

// recheck looks again at a push that the cursor had passed before its event came. Gitea closes issues
// a moment after a push, and so may have closed one wrongly since that run.
func (r *run) recheck(ctx context.Context, branch string, handled []forge.Commit) error {
	push, on := r.push(branch), r.landing(branch)
	if push == nil || !on.isDefault || forge.IsZero(push.Before) || forge.IsZero(push.SHA) || push.Before == push.SHA ||
		r.opts.From != "" || r.opts.To != "" ||
		slices.ContainsFunc(handled, func(c forge.Commit) bool { return c.SHA == push.SHA }) {
		return nil
	}
	pushed, err := r.following(ctx, push.Before, push.SHA)
	if err != nil {
		return forge.Ignore(err, forge.ErrNotFound)
	}
	on.undoOnly = true
	_, err = r.settle(ctx, on, pushed)
	return err
}

// recheckMerges looks again at a pull request whose merge commit the cursor had passed before its event
// came. A forge moves the branch a moment before it calls the pull request merged.
func (r *run) recheckMerges(ctx context.Context, branch string, handled []forge.Commit) error {
	for _, e := range r.opts.Events {
		if e.Kind != forge.EventPull || e.Action != "closed" || r.cursor(branch) == "" {
			continue
		}
		pull, err := r.view.Repo.Pull(ctx, e.Number)
		if forge.Ignore(err, forge.ErrNotFound) != nil {
			return err
		}
		if !pull.Merged || pull.Base != branch || r.since().Sub(pull.Closed) > lateEvent || !hasKeywords(r.view.Parser(), textOf(pull)) ||
			slices.ContainsFunc(handled, func(c forge.Commit) bool { return c.SHA == pull.MergeSHA }) {
			continue
		}
		if err := r.recheckFrom(ctx, branch, pull.MergeSHA); err != nil {
			return err
		}
	}
	return nil
}

// recheckFrom includes the later commits, since one of them may be the revert.
func (r *run) recheckFrom(ctx context.Context, branch, sha string) error {
	head := r.view.Refs.Branch(branch)
	tip, err := r.commits.get(ctx, sha)
	if err != nil || tip.SHA == "" {
		return err
	}
	if landed, err := r.reaches(ctx, head, sha); !landed || err != nil {
		return err
	}
	later, err := r.between(ctx, sha, head)
	if err != nil {
		return err
	}
	_, err = r.settle(ctx, r.landing(branch), span{commits: append([]forge.Commit{tip}, later...)})
	return err
}
