package convergence

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"landfall/internal/forge"
)

// maxFirstPush is the most commits in a repository's first push that count as new work. More are an
// imported history, whose issue numbers are old.
const maxFirstPush = 100

// firstSpan finds where a branch with no cursor starts.
func (r *run) firstSpan(ctx context.Context, branch, end string) (span, error) {
	adopt := span{cursor: end, adopts: true}
	before := r.opts.From // all zeros, if it is set
	if push := r.push(branch); push != nil {
		before = cmp.Or(before, push.Before)
	}
	adoption, adopted := r.view.Adopted()
	ticks := slices.ContainsFunc(r.opts.Events, func(e forge.Event) bool { return e.Kind == forge.EventTick })
	switch bases := r.bases(branch); {
	case !forge.IsZero(before):
		s, err := r.following(ctx, before, end)
		if errors.Is(err, forge.ErrNotFound) {
			r.warnf("the push began at %s, which the repository does not have", forge.Short(before))
			return adopt, nil
		}
		return s, err
	case before != "" && len(bases) == 0:
		commits, err := r.view.Repo.Commits(ctx, forge.CommitQuery{Head: end, Limit: maxFirstPush + 1})
		if len(commits) > maxFirstPush {
			return adopt, nil
		}
		return span{commits: commits, cursor: end}, err
	case before != "":
		commits, err := r.beyond(ctx, bases, end)
		return span{commits: commits, cursor: end}, err
	case ticks && adopted: // the event of a new branch was lost, or of the first push since a comment brought the bot
		if len(bases) == 0 {
			bases = []string{adoption.Commit}
		}
		commits, err := r.beyond(ctx, bases, end)
		newer := slices.DeleteFunc(slices.Clone(commits), func(c forge.Commit) bool { return c.Committed.Before(adoption.At) })
		return span{commits: newer, cursor: end, passesOver: len(newer) < len(commits)}, err
	case len(r.opts.Events) > 0 && !ticks && r.opts.Branch == "" && r.push(branch) == nil:
		return span{}, nil // woken by another branch, and this one's own event may be on its way
	}
	return adopt, nil
}

// bases lists the commits that a new branch may have been cut from, whose history is not its own.
func (r *run) bases(branch string) []string {
	var bases []string
	if branch != r.view.Refs.Default {
		bases = append(bases, r.view.Head())
	}
	for _, other := range r.view.Cursors.Branches(converged) {
		if sha := r.cursor(other); !slices.Contains(bases, sha) {
			bases = append(bases, sha)
		}
	}
	return bases
}

// beyond lists the commits that end reaches and no base does.
func (r *run) beyond(ctx context.Context, bases []string, end string) ([]forge.Commit, error) {
	own, err := r.between(ctx, bases[0], end)
	for _, base := range bases[1:] {
		if err != nil || len(own) == 0 {
			break
		}
		var others []forge.Commit
		others, err = r.between(ctx, base, end)
		own = common(own, others)
	}
	return own, err
}
