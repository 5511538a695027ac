// Package provenance says whose commits and texts speak for a repository's issues.
package provenance

import (
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/internal/voice"
)

// Why a commit's numbers are not this repository's. Each follows the commit's name.
const (
	Unrelated = "came with another project's history"
	Subtree   = "lists the commits of a subtree"
	Upstream  = "comes from the repository that this one is a fork of"
	TooOld    = "was made long before the issue was opened"
)

// Imported finds those of a range, oldest first, that another project wrote: a history that
// shares no commit with the branch's, and a squashed subtree.
func Imported(span []forge.Commit) map[string]string {
	parents := make(map[string][]string, len(span))
	for _, c := range span {
		parents[c.SHA] = c.Parents
	}
	// If the range has the branch's own first commit, the first parents lead to it.
	var root string
	if len(span) > 0 {
		root = span[len(span)-1].SHA
	}
	for len(parents[root]) > 0 {
		root = parents[root][0]
	}
	imported, unrelated := map[string]string{}, map[string]bool{}
	for _, c := range span {
		if c.SHA != root && !slices.ContainsFunc(c.Parents, func(parent string) bool { return !unrelated[parent] }) {
			imported[c.SHA], unrelated[c.SHA] = Unrelated, true
		}
		if references.SquashesSubtree(c.Message) {
			imported[c.SHA] = Subtree
		}
	}
	return imported
}

// Predates reports whether something was made too long before an issue to mean it.
func Predates(made time.Time, issue forge.Issue) bool {
	return issue.Created.Sub(made) > forge.MaxClockError
}

// MayBeEdited reports whether a merged pull request's author has no write access, and it has changed since the merge.
func MayBeEdited(ctx context.Context, v *voice.Voice, pull forge.Pull) (bool, error) {
	if !pull.Updated.After(pull.Closed) {
		return false, nil
	}
	trusted, err := v.Trusts(ctx, pull.Author)
	return !trusted, err
}

// ReadAtMerge reports whether an issue's timeline shows that the forge had read a pull request's keyword by its merge.
func ReadAtMerge(timeline []forge.TimelineEvent, pull int, merged time.Time) bool {
	return slices.ContainsFunc(timeline, func(e forge.TimelineEvent) bool {
		return e.Kind == forge.PullWillClose && e.Pull == pull && !e.At.After(merged)
	})
}
