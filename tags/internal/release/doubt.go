package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/tags/internal/version"
)

const (
	// maxForced is the most findings of one kind that are still slips, and not a way of working.
	maxForced = 5
	// A tag has settled once so many releases have followed it, over so long.
	settledReleases = 5
	settledAfter    = 365 * 24 * time.Hour
)

// findingGroup is one kind of finding in one namespace.
type findingGroup struct {
	namespace string
	kind      Kind
}

// doubt says why a tag that looks wrong may be right after all, or "".
func (r *repair) doubt(ctx context.Context, f *fault) (string, error) {
	if r.named {
		return "", nil
	}
	if count := r.groupSize[findingGroup{f.Namespace, f.Kind}]; count > maxForced {
		return fmt.Sprintf("%d tags have this finding, which looks like the repository's own way", count), nil
	}
	if _, err := r.store.Resolve(ctx, f.SHA); errors.Is(err, forge.ErrNotFound) {
		return "its commit cannot be read here (`git fetch --tags` may help)", nil
	} else if err != nil {
		return "", err
	}
	if f.force.Action == Delete {
		if doubt := r.survey.doubtDeletion(f); doubt != "" {
			return doubt, nil
		}
	}
	if f.Kind != Malformed && !r.survey.reached[f.SHA] {
		if doubt, err := r.doubtBranch(ctx, f); err != nil || doubt != "" {
			return doubt, err
		}
	}
	return r.doubtAge(ctx, f)
}

// doubtDeletion allows it where another tag keeps the version, or where the version is far from all the others.
func (s *survey) doubtDeletion(f *fault) string {
	if f.Kind == Malformed && (f.create.Tag != "" || len(s.wellFormed[slot{f.Namespace, f.version.Key()}]) > 0) {
		return ""
	}
	var others []version.Version
	for _, n := range s.names {
		if n.Namespace == f.Namespace && n.Tag != f.Tag {
			others = append(others, n.Version)
		}
	}
	l := s.line(f.Namespace)
	if l == nil && len(others) > 0 {
		return f.Namespace + " has other tags too, and may be a namespace that the config lacks"
	} else if l == nil {
		return ""
	}
	for _, b := range l.bumps {
		others = append(others, b.version)
	}
	inLine := func(other version.Version) bool {
		return f.version.Follows(other) || f.version.Final().Same(other.Final()) || f.Kind != WrongNamespace && other.Compare(f.version) > 0
	}
	if slices.ContainsFunc(others, inLine) {
		return "it fits among the other versions, and may be a true release whose bump was forgotten"
	}
	return ""
}

var releaseBranch = lazy.Compile(`(?i)\d\.(\d|x)|^v\d|release|stable|maint|support|hotfix|\blts\b`)

// doubtBranch looks for signs that a tag which the branch does not reach was made off it on purpose.
func (r *repair) doubtBranch(ctx context.Context, f *fault) (string, error) {
	if f.Kind == Unreachable {
		holds, err := r.store.Reached(ctx, []string{f.SHA}, []string{f.force.SHA})
		if err != nil || holds[f.force.SHA] {
			return "it holds its bump and further commits, and may be a true release that was finished off the branch", err
		}
	}
	branches, err := r.store.Branches(ctx)
	for _, branch := range slices.Sorted(maps.Keys(branches)) {
		if !releaseBranch().MatchString(branch) {
			continue
		}
		holds, err := r.store.Reached(ctx, []string{branches[branch]}, []string{f.SHA})
		if err != nil || holds[f.SHA] {
			return "it may be a true release of the branch " + branch, err
		}
	}
	return "", err
}

func (r *repair) doubtAge(ctx context.Context, f *fault) (string, error) {
	releases := r.survey.releases(f.Namespace, false)
	later := 0
	for _, n := range releases {
		if n.Version.Compare(f.version) > 0 {
			later++
		}
	}
	if later < settledReleases {
		return "", nil
	}
	newest, err := r.store.Resolve(ctx, r.survey.commit(releases[len(releases)-1]))
	if err != nil {
		return "", forge.Ignore(err, forge.ErrNotFound)
	}
	// Of where the tag is and where it belongs, the later commit says when it was made at the earliest.
	for _, sha := range []string{f.SHA, f.force.SHA} {
		c, err := r.store.Resolve(ctx, sha)
		if err != nil || newest.Committed.Sub(c.Committed) < settledAfter {
			return "", err
		}
	}
	return fmt.Sprintf("it has stood for over a year and %d later releases, and others may rely on it", later), nil
}
