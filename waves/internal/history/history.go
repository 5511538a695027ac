// Package history reads ranges of commits from the forge, and works out which are a wave's own.
package history

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/references"
)

// Forge is what a History reads.
type Forge interface {
	forge.Trees
	Commits(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error)
	CommitDiff(ctx context.Context, sha string) (forge.Diff, error)
}

// History remembers what it has read, which is named by commit ids and so never changes.
// It is not safe for concurrent use.
type History struct {
	forge   Forge
	parser  *references.Parser
	ranges  map[[2]string][]forge.Commit
	diffs   map[[2]string][]string
	folders map[string][]forge.TreeEntry
}

// New makes no request.
func New(f Forge, parser *references.Parser) *History {
	return &History{
		forge: f, parser: parser, ranges: map[[2]string][]forge.Commit{}, diffs: map[[2]string][]string{},
		folders: map[string][]forge.TreeEntry{},
	}
}

// Range lists the commits that head reaches and not does not, parents first. With either unknown
// to the forge, or empty, there are none.
func (h *History) Range(ctx context.Context, head, not string) ([]forge.Commit, error) {
	key := [2]string{head, not}
	if commits, known := h.ranges[key]; known || head == not || head == "" || not == "" {
		return commits, nil
	}
	commits, err := h.forge.Commits(ctx, forge.CommitQuery{Head: head, Not: not})
	err = forge.Ignore(err, forge.ErrNotFound)
	if err == nil {
		h.ranges[key] = commits
	}
	return commits, err
}

// Contains reports whether head reaches a commit.
func (h *History) Contains(ctx context.Context, head, sha string) (bool, error) {
	if head == sha {
		return true, nil
	}
	missing, err := h.forge.Commits(ctx, forge.CommitQuery{Head: sha, Not: head, Limit: 1})
	return err == nil && len(missing) == 0, forge.Ignore(err, forge.ErrNotFound)
}

// Paths lists the paths that one commit changes.
func (h *History) Paths(ctx context.Context, sha string) ([]string, error) {
	key := [2]string{sha}
	if paths, known := h.diffs[key]; known {
		return paths, nil
	}
	diff, err := h.forge.CommitDiff(ctx, sha)
	if err == nil {
		h.diffs[key] = diff.Paths
	}
	return diff.Paths, err
}

// Touched is Paths from the trees. It costs more requests, and also finds a file that became a link
// or a submodule, which Gitea leaves out of a commit's files.
func (h *History) Touched(ctx context.Context, c forge.Commit) ([]string, error) {
	parent := ""
	if len(c.Parents) > 0 {
		parent = c.Parents[0]
	}
	return forge.ChangedPaths(ctx, h, parent, c.SHA)
}

// Tree remembers single folders, which one commit shares with the next.
func (h *History) Tree(ctx context.Context, sha string, deep bool) ([]forge.TreeEntry, error) {
	if entries, known := h.folders[sha]; known && !deep {
		return entries, nil
	}
	entries, err := h.forge.Tree(ctx, sha, deep)
	if err == nil && !deep {
		h.folders[sha] = entries
	}
	return entries, err
}

// Changed lists the paths that head changes since it parted from base, as a pull request shows them.
func (h *History) Changed(ctx context.Context, head, base string) ([]string, error) {
	key := [2]string{head, base}
	if paths, known := h.diffs[key]; known && base != "" {
		return paths, nil
	}
	commits, err := h.Range(ctx, head, base)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	fork, err := h.mergeBase(ctx, commits)
	if err != nil {
		return nil, err
	}
	paths, err := forge.ChangedPaths(ctx, h, fork, head)
	if err == nil {
		h.diffs[key] = paths
	}
	return paths, err
}

// mergeBase is the newest of the parents that lie outside a range, or "" for an unrelated history.
func (h *History) mergeBase(ctx context.Context, commits []forge.Commit) (string, error) {
	seen, newest := index(commits), ""
	for _, c := range slices.Backward(commits) {
		for _, parent := range c.Parents {
			if _, inside := seen[parent]; inside {
				continue
			}
			seen[parent] = forge.Commit{}
			newer, err := newest == "", error(nil)
			if !newer {
				newer, err = h.Contains(ctx, parent, newest)
			}
			if err != nil {
				return "", err
			} else if newer {
				newest = parent
			}
		}
	}
	return newest, nil
}

func index(commits []forge.Commit) map[string]forge.Commit {
	bySHA := make(map[string]forge.Commit, len(commits))
	for _, c := range commits {
		bySHA[c.SHA] = c
	}
	return bySHA
}

// IDs lists the commits' ids.
func IDs(commits []forge.Commit) []string {
	ids := make([]string, len(commits))
	for i, c := range commits {
		ids[i] = c.SHA
	}
	return ids
}
