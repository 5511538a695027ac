package report

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/history"
	"landfall/waves/internal/scope"
)

const (
	// maxCommits is how many of a wave's commits are read, the newest.
	maxCommits = 2000
	atOnce     = 8
)

// work is a wave's own commits, oldest first, and what each changed.
type work struct {
	commits []forge.Commit
	diffs   []forge.Diff
	unread  int
}

// touches counts, for each path, the commits that changed it.
func (w work) touches() map[string]int {
	counts := map[string]int{}
	for _, diff := range w.diffs {
		for _, path := range diff.Paths {
			counts[path]++
		}
	}
	return counts
}

func (r Reporter) work(ctx context.Context, c *contract.Contract) (work, error) {
	var own []forge.Commit
	if c.Phase == contract.Landed {
		for _, sha := range c.Wave().Commits {
			own = append(own, forge.Commit{SHA: sha})
		}
	} else {
		var err error
		own, err = r.Own(ctx, c)
		if err != nil {
			return work{}, err
		}
	}
	commits := slices.Clone(own[max(0, len(own)-maxCommits):])
	diffs := make([]forge.Diff, len(commits))
	err := each(ctx, len(commits), func(ctx context.Context, i int) (err error) {
		diffs[i], err = r.View.Repo.CommitDiff(ctx, commits[i].SHA)
		if err == nil && commits[i].Committed.IsZero() {
			commits[i], err = r.View.Repo.Commit(ctx, commits[i].SHA)
		}
		if errors.Is(err, forge.ErrNotFound) {
			commits[i], err = forge.Commit{}, nil
		}
		return err
	})
	commits = slices.DeleteFunc(commits, func(c forge.Commit) bool { return c.SHA == "" })
	return work{commits: commits, diffs: diffs, unread: len(own) - len(commits)}, err
}

// each runs a few reads at a time.
func each(ctx context.Context, n int, read func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range n {
		group.Go(func() error { return read(ctx, i) })
	}
	return group.Wait()
}

// commits lists the wave's commits, after any that were squashed: a squash drops their trailers.
func (r Reporter) commits(ctx context.Context, c *contract.Contract, w work, items []Item) ([]Commit, error) {
	list := []Commit{}
	add := func(commit forge.Commit, into string) {
		list = append(list, Commit{SHA: commit.SHA, Subject: r.clean(commit.Subject()), Items: carried(commit.Message, items), SquashedInto: into})
	}
	if landing := c.Wave().Landing; landing != nil && landing.Head != "" && landing.Head != landing.Commit {
		gone, err := r.View.Repo.Commits(ctx, forge.CommitQuery{Head: landing.Head, Not: landing.Commit, Limit: maxCommits})
		if forge.Ignore(err, forge.ErrNotFound) != nil {
			return nil, err
		}
		gone = slices.DeleteFunc(gone, func(commit forge.Commit) bool {
			waves := history.Trailers(commit.Message)
			return len(commit.Parents) > 1 || len(waves) > 0 && !slices.Contains(waves, c.Issue())
		})
		// After a rebase each has landed as a commit of its own, with its message.
		rebased := slices.ContainsFunc(gone, func(old forge.Commit) bool {
			return slices.ContainsFunc(w.commits, func(now forge.Commit) bool { return history.Twins(now, old) })
		})
		for _, commit := range gone {
			if !rebased || len(gone) > len(w.commits) && len(w.commits) == 1 {
				add(commit, landing.Commit)
			}
		}
	}
	for _, commit := range w.commits {
		add(commit, "")
	}
	return list, nil
}

func (r Reporter) scope(ctx context.Context, c *contract.Contract, w work) (Scope, error) {
	counts := w.touches()
	restored, err := r.restored(ctx, c, w, counts)
	if err != nil {
		return Scope{}, err
	}
	for _, path := range restored {
		delete(counts, path)
	}
	touched, promised := slices.Sorted(maps.Keys(counts)), c.Identities.Scope
	judged := scope.Judge(touched, guard.Rules(r.View.Config, promised))
	s := Scope{
		Promised: r.cleanAll(promised), Touched: r.cleanAll(touched), Untouched: r.cleanAll(scope.NewSet(promised...).Unused(touched)),
		Outside: r.cleanAll(judged.Outside), Protected: r.cleanAll(judged.Protected), Restored: r.cleanAll(restored), Unread: w.unread,
	}
	for _, diff := range w.diffs {
		s.Additions, s.Deletions = s.Additions+diff.Additions, s.Deletions+diff.Deletions
	}
	return s, nil
}

// restored lists the paths that several commits changed, and that ended as they began.
func (r Reporter) restored(ctx context.Context, c *contract.Contract, w work, counts map[string]int) ([]string, error) {
	again := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(path string) bool { return counts[path] < 2 })
	if len(again) == 0 || w.unread > 0 || len(w.commits[0].Parents) == 0 {
		return nil, nil
	}
	end := w.commits[len(w.commits)-1].SHA
	if landing := c.Wave().Landing; landing != nil {
		end = landing.Commit
	}
	differing, err := forge.ChangedPaths(ctx, r.View.Repo, w.commits[0].Parents[0], end)
	if err != nil {
		return nil, forge.Ignore(err, forge.ErrNotFound)
	}
	return slices.DeleteFunc(again, func(path string) bool {
		_, differs := slices.BinarySearch(differing, path)
		return differs
	}), nil
}
