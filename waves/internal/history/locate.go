package history

import (
	"context"
	"slices"

	"landfall/internal/forge"
)

// locator finds commits on one branch.
type locator struct {
	*History
	commits []forge.Commit
	bySHA   map[string]forge.Commit
	// own holds the ids that were found.
	own map[string]bool
}

// missing marks the wanted commits as own, and returns those that are not on the branch.
func (l locator) missing(ctx context.Context, wanted []forge.Commit) ([]forge.Commit, error) {
	var absent []forge.Commit
	for _, c := range wanted {
		sha, err := l.locate(ctx, c)
		if err != nil {
			return nil, err
		}
		if sha == "" {
			absent = append(absent, c)
		} else {
			l.own[sha] = true
		}
	}
	return absent, nil
}

// locate also finds a commit that was rebased or picked: it keeps its subject, its author's date and its files.
func (l locator) locate(ctx context.Context, c forge.Commit) (string, error) {
	if _, there := l.bySHA[c.SHA]; there {
		return c.SHA, nil
	}
	found := ""
	for _, twin := range l.commits {
		if !Twins(twin, c) || found != "" && !l.own[found] {
			continue
		}
		ours, err := l.Paths(ctx, c.SHA)
		if err != nil {
			return "", err
		}
		if theirs, err := l.Paths(ctx, twin.SHA); err != nil {
			return "", err
		} else if slices.Equal(ours, theirs) {
			found = twin.SHA
		}
	}
	return found, nil
}

// brought reports whether a wave's last landed commit came from its branch as that now stands: by a
// merge, a rebase or a squash. A branch that later work has left behind is no head that was merged.
func (h *History) brought(ctx context.Context, q Query, ahead []forge.Commit, arrived bool, last forge.Commit) (bool, error) {
	switch {
	case q.Tip == "" || slices.Contains(q.Starts, q.Tip):
		return false, nil
	case arrived && len(ahead) == 0:
		return h.Contains(ctx, q.Tip, last.SHA)
	case arrived:
		return squashes(last, q.Tip) || slices.ContainsFunc(ahead, func(c forge.Commit) bool { return Twins(c, last) }), nil
	case len(last.Parents) != 1:
		return false, nil
	}
	// A squash under a message of its own changes the branch's files, to what the branch has.
	ours, err := h.Changed(ctx, q.Tip, last.Parents[0])
	if err != nil || len(ours) == 0 {
		return false, err
	}
	if theirs, err := h.Paths(ctx, last.SHA); err != nil || !slices.Equal(ours, theirs) {
		return false, err
	}
	differing, err := forge.ChangedPaths(ctx, h, q.Tip, last.SHA)
	return err == nil && !slices.ContainsFunc(differing, func(path string) bool {
		_, found := slices.BinarySearch(ours, path)
		return found
	}), err
}

// Twins reports whether two commits have what a rebase keeps: the subject and the author's date.
func Twins(a, b forge.Commit) bool { return a.Authored.Equal(b.Authored) && a.Subject() == b.Subject() }
