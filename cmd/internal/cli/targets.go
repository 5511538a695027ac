package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"landfall/internal/forge"
)

// repoTarget is one repository of several, or an "owner/*" that could not be listed.
type repoTarget struct {
	repo forge.RepoName
	// leftOut is why "owner/*" does not cover it, or "".
	leftOut string
	err     error
}

const readOnly = "the token's user may not write to it"

func (s repoTarget) open() bool { return s.leftOut == "" && s.err == nil }

// targets lists the repositories that the settings name, each once, by name. With writable, "owner/*" covers what it does for the server.
func (a *App) targets(ctx context.Context, client forge.Client, writable bool) ([]repoTarget, error) {
	repos, owners, err := a.RepoPatterns(ctx)
	if err != nil {
		return nil, err
	}
	var targets []repoTarget
	for _, repo := range repos {
		targets = append(targets, repoTarget{repo: repo})
	}
	for _, owner := range owners {
		a.progress("listing the repositories of " + owner)
		targets = append(targets, ownerTargets(ctx, client, owner, writable)...)
	}
	a.progress("")
	slices.SortStableFunc(targets, func(a, b repoTarget) int { return cmp.Compare(a.repo.Key(), b.repo.Key()) })
	return slices.CompactFunc(targets, func(a, b repoTarget) bool { return a.repo.Key() == b.repo.Key() }), ctx.Err()
}

func ownerTargets(ctx context.Context, client forge.Client, owner string, writable bool) []repoTarget {
	all := repoTarget{repo: forge.RepoName{Owner: owner, Name: "*"}}
	listed, err := client.Repos(ctx, owner)
	if err != nil {
		all.err = err
		return []repoTarget{all}
	}
	var targets []repoTarget
	for _, info := range listed {
		s := repoTarget{repo: info.Name}
		switch {
		case info.Archived:
			s.leftOut = "it is archived"
		case info.Mirror:
			s.leftOut = "it is a mirror"
		case writable && !info.CanPush:
			s.leftOut = readOnly
		}
		targets = append(targets, s)
	}
	if slices.ContainsFunc(targets, repoTarget.open) {
		return targets
	}
	all.err = errors.New("it matches no repository that the token can work on: check the name, and add the token's user to a team of " + owner)
	return append(targets, all)
}

// visit works on the open targets, a few at a time, and notes in each its error. The results are in the targets' order.
func visit[T any](ctx context.Context, a *App, targets []repoTarget, work func(context.Context, forge.RepoName) (T, error)) ([]T, error) {
	const atOnce = 8
	var group errgroup.Group
	group.SetLimit(atOnce)
	var mu sync.Mutex
	done := 0
	results := make([]T, len(targets))
	for i := range targets {
		group.Go(func() error {
			if targets[i].open() && ctx.Err() == nil {
				results[i], targets[i].err = work(ctx, targets[i].repo)
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			a.progress(fmt.Sprintf("%d of %d repositories", done, len(targets)))
			return ctx.Err()
		})
	}
	err := group.Wait()
	a.progress("")
	return results, err
}

// progress replaces the last line at a terminal, and is silent elsewhere.
func (a *App) progress(text string) {
	if a.AtTerminal() && a.Env("TERM") != "dumb" {
		_, _ = fmt.Fprint(a.Stderr, "\r\x1b[K"+text)
	}
}
