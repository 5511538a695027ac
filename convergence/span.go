package convergence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/internal/forge"
)

// maxFirstPush is the most commits in a repository's first push that count as new work. More are an
// imported history, whose issue numbers are old.
const maxFirstPush = 100

// span is the commits of a branch that a run handles, oldest first.
type span struct {
	commits []forge.Commit
	// cursor is where the cursor goes once they are handled; "" leaves it.
	cursor string
	// adopts says that nothing told where to start.
	adopts bool
}

// push sums up the events of one branch: from before the first to after the last. It may be nil.
func (r *run) push(branch string) *forge.Event {
	var all *forge.Event
	for _, e := range r.opts.Events {
		if e.Kind == forge.EventPush && e.Ref == branch {
			all = cmp.Or(all, &e)
			all.Before, all.SHA = cmp.Or(all.Before, e.Before), e.SHA
		}
	}
	return all
}

func (r *run) span(ctx context.Context, branch string) (span, error) {
	end, err := r.end(ctx, branch)
	if err != nil {
		return span{}, err
	}
	s, cursor := span{cursor: end}, r.cursor(branch)
	switch {
	case !forge.IsZero(r.opts.From):
		var from string
		if from, err = r.resolve(ctx, "--from", r.opts.From); err == nil {
			s.commits, err = r.between(ctx, from, end)
		}
	case cursor != "":
		s.commits, err = r.between(ctx, cursor, end)
	default:
		return r.firstSpan(ctx, branch, end)
	}
	if err != nil || cursor == "" || r.opts.From == "" && r.opts.To == "" {
		return s, err
	}
	if moves, err := r.mayAdvance(ctx, branch, s); err != nil || !moves {
		return span{commits: s.commits}, err
	}
	return s, nil
}

// end is the last commit of the range.
func (r *run) end(ctx context.Context, branch string) (string, error) {
	head := r.view.Refs.Branch(branch)
	if r.opts.To == "" {
		return head, nil
	}
	to, err := r.resolve(ctx, "--to", r.opts.To)
	if err != nil {
		return "", err
	}
	landed, err := r.reaches(ctx, head, to)
	if err == nil && !landed {
		err = fmt.Errorf("--to %s has not landed on %s: give a commit of that branch", forge.Short(to), branch)
	}
	return to, err
}

// mayAdvance reports whether a chosen range lets the cursor go to its end: forward, and over no unhandled commit.
func (r *run) mayAdvance(ctx context.Context, branch string, s span) (bool, error) {
	cursor := r.cursor(branch)
	passed, err := r.between(ctx, cursor, s.cursor)
	if err != nil || len(passed) == 0 {
		return false, err
	}
	if left := len(passed) - len(common(passed, s.commits)); left > 0 {
		r.notef("The cursor of %s stays at %s, since %d commits after it are outside this range. Run converge with no range to handle them.",
			branch, forge.Short(cursor), left)
		return false, nil
	}
	if s.cursor == r.view.Refs.Branch(branch) {
		return true, nil
	}
	return r.reaches(ctx, s.cursor, cursor)
}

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
		commits, err := r.between(ctx, before, end)
		if errors.Is(err, forge.ErrNotFound) {
			r.warnf("the push began at %s, which the repository does not have", forge.Short(before))
			return adopt, nil
		}
		return span{commits: commits, cursor: end}, err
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
		return span{commits: slices.DeleteFunc(commits, func(c forge.Commit) bool { return c.Committed.Before(adoption.At) }), cursor: end}, err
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
	for _, name := range r.view.Refs.Under(cursorPrefix) {
		if sha := r.view.Refs.Targets[cursorPrefix+name]; !slices.Contains(bases, sha) {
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

func (r *run) between(ctx context.Context, from, to string) ([]forge.Commit, error) {
	return r.view.Between(ctx, from, to, func(read, total int) { r.opts.Progress("commits", read, total) })
}

func (r *run) reaches(ctx context.Context, head, commit string) (bool, error) {
	if head == commit {
		return true, nil
	}
	ahead, err := r.view.Repo.Commits(ctx, forge.CommitQuery{Head: commit, Not: head, Limit: 1})
	return len(ahead) == 0, err
}

func (r *run) resolve(ctx context.Context, flag, rev string) (string, error) {
	commit, err := r.view.Repo.Commit(ctx, rev)
	if errors.Is(err, forge.ErrNotFound) {
		err = fmt.Errorf("%s %.80q is no commit, branch or tag of %s: check it, or push it first", flag, rev, r.view.Repo.Name())
	}
	return commit.SHA, err
}

// common keeps the commits of a that are also in b.
func common(a, b []forge.Commit) []forge.Commit {
	inB := make(map[string]bool, len(b))
	for _, c := range b {
		inB[c.SHA] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(c forge.Commit) bool { return !inB[c.SHA] })
}
