package release

import (
	"context"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"landfall/internal/forge"
)

// touching keeps the commits that change a namespace's paths.
func (r *Repository) touching(ctx context.Context, ns string, commits []forge.Commit) ([]forge.Commit, error) {
	cfg, _ := r.spaces.Config(ns)
	if len(cfg.Paths) == 0 {
		return commits, nil
	}
	return r.changing(ctx, commits, func(file string) bool { return matches(cfg.Paths, file) })
}

// changing keeps the commits that change a file of some kind.
func (r *Repository) changing(ctx context.Context, commits []forge.Commit, counts func(file string) bool) ([]forge.Commit, error) {
	shas := make([]string, len(commits))
	for i, c := range commits {
		shas[i] = c.SHA
	}
	touched, err := r.store.Touched(ctx, shas)
	return slices.DeleteFunc(slices.Clone(commits), func(c forge.Commit) bool { return !slices.ContainsFunc(touched[c.SHA], counts) }), err
}

// matches reports whether a file is, or lies in, one of some paths and globs.
func matches(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		return pattern == "." || strings.HasPrefix(file+"/", pattern+"/") ||
			doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
	})
}
