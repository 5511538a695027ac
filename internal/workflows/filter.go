package workflows

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml/ast"
)

// filter narrows one event.
type filter struct {
	branches, ignored, types []string
	// tags is set if it names tags, and paths if it depends on the files that changed.
	tags, paths bool
}

func readFilter(n ast.Node) filter {
	texts := func(key string) (all []string) {
		for _, item := range items(child(n, key)) {
			if value := text(item); value != "" {
				all = append(all, value)
			}
		}
		return all
	}
	return filter{
		branches: texts("branches"), ignored: texts("branches-ignore"), types: texts("types"),
		tags: len(texts("tags"))+len(texts("tags-ignore")) > 0, paths: len(texts("paths"))+len(texts("paths-ignore")) > 0,
	}
}

// Checks reports whether the workflow runs on every new head of a branch that has a pull request into a base.
func (w Workflow) Checks(branch, base string) bool {
	return w.startsOn("push", branch) || w.startsOn("pull_request", base) || w.startsOn("pull_request_target", base)
}

func (w Workflow) startsOn(event, branch string) bool {
	f := w.filters[event]
	switch {
	case !slices.Contains(w.Events, event), f.paths, len(f.types) > 0 && !slices.Contains(f.types, "synchronize"):
		return false
	case len(f.branches) > 0:
		return matches(f.branches, branch)
	case len(f.ignored) > 0:
		return !matches(f.ignored, branch)
	}
	return !f.tags
}

// matches lets the last pattern that fits decide. One that begins with ! leaves the branch out.
func matches(patterns []string, branch string) (matched bool) {
	for _, pattern := range patterns {
		glob, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := doublestar.Match(glob, branch); fits {
			matched = !negated
		}
	}
	return matched
}
