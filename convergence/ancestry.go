package convergence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/internal/forge"
)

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
