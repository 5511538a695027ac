package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Judge returns those of some paths that the wave may not change.
type Judge func(paths []string) []string

// Work is what the files and the agent's commits hold after a turn.
type Work struct {
	// Outside lists the paths that differ from the base, and may not.
	Outside []string
	// Unresolved lists the conflicts that still have their markers.
	Unresolved []string
	// LacksBase says that the agent has undone the merge of the base, or gone back behind it.
	LacksBase bool
	// Empty says that nothing differs from the base, and Changed that something differs from Head.
	Empty, Changed bool

	tree, agentHead string
	fromBase        []change
	outside         Judge
}

// change is one path that differs between two trees. from and to are a mode and an id, all zeros where there is no file.
type change struct{ path, from, to string }

func paths(changes []change) []string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.path
	}
	return names
}

// among keeps the changes to some paths.
func among(changes []change, names []string) []change {
	sorted := slices.Sorted(slices.Values(names))
	return slices.DeleteFunc(slices.Clone(changes), func(c change) bool {
		_, found := slices.BinarySearch(sorted, c.path)
		return !found
	})
}

func (w *Worktree) diff(ctx context.Context, from, to string) ([]change, error) {
	fields, err := w.git.list(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	var changes []change
	for pair := range slices.Chunk(fields, 2) {
		f := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		changes = append(changes, change{path: pair[1], from: f[0] + " " + f[2], to: f[1] + " " + f[3]})
	}
	return changes, nil
}

// undo returns a tree with some changes taken back.
func (w *Worktree) undo(ctx context.Context, tree string, changes []change) (string, error) {
	if len(changes) == 0 {
		return tree, nil
	}
	var entries []string
	for _, c := range changes {
		entries = append(entries, c.from+"\t"+c.path)
	}
	scratch := w.git.with("GIT_INDEX_FILE=" + filepath.Join(w.git.dir, "scratch"))
	_, err := scratch.run(ctx, "read-tree", tree)
	if err == nil {
		err = scratch.each(ctx, entries, "update-index", "--add", "--replace", "-z", "--index-info")
	}
	if err != nil {
		return "", err
	}
	return scratch.run(ctx, "write-tree")
}

// Inspect reads what the agent has done, and changes nothing of it.
func (w *Worktree) Inspect(ctx context.Context, outside Judge) (Work, error) {
	work := Work{agentHead: w.agentHead(ctx), outside: outside}
	tree, err := w.snapshot(ctx, work)
	if err != nil {
		return work, err
	}
	fromHead, err := w.diff(ctx, w.Head, tree)
	if err != nil {
		return work, err
	}
	committed := slices.DeleteFunc(slices.Clone(fromHead), func(c change) bool { return !w.isLeftover(c.path, outside) })
	work.Changed = len(fromHead) > len(committed)
	work.tree, err = w.undo(ctx, tree, committed)
	if err != nil {
		return work, err
	}
	work.fromBase, err = w.diff(ctx, w.Base.Head, work.tree)
	if err != nil {
		return work, err
	}
	work.Outside, work.Empty = outside(paths(work.fromBase)), len(work.fromBase) == 0
	hasBase, err := w.git.contains(ctx, work.agentHead, w.Base.Head)
	if err != nil {
		return work, err
	}
	_, notMerging := os.Lstat(filepath.Join(w.agentGitDir(), "MERGE_HEAD"))
	work.LacksBase = !hasBase && notMerging != nil
	work.Unresolved, err = w.unresolved(ctx, work.tree)
	return work, err
}

// snapshot makes a tree of the files. It starts from the agent's commit, which may hold files that are ignored.
func (w *Worktree) snapshot(ctx context.Context, work Work) (string, error) {
	start := work.agentHead
	if w.Conflict != nil && start == w.Head {
		start = w.Conflict.Tree
	}
	// A command that was killed leaves its lock.
	err := errors.Join(os.RemoveAll(filepath.Join(w.git.dir, "index.lock")), os.RemoveAll(filepath.Join(w.git.dir, "scratch.lock")))
	if err == nil {
		_, err = w.git.run(ctx, "read-tree", "--reset", start)
	}
	if err != nil {
		return "", err
	}
	own := func(paths []string) []string {
		return slices.DeleteFunc(paths, func(path string) bool { return w.isLeftover(path, work.outside) })
	}
	changed, deleted, err := w.differing(ctx)
	if err == nil {
		err = w.git.each(ctx, own(deleted), "update-index", "--force-remove", "-z", "--stdin")
	}
	if err != nil {
		return "", err
	}
	fresh, err := w.untracked(ctx)
	if err == nil {
		err = w.git.each(ctx, own(slices.Concat(changed, fresh)), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	}
	if err != nil {
		return "", err
	}
	return w.git.run(ctx, "write-tree")
}

func (w *Worktree) unresolved(ctx context.Context, tree string) ([]string, error) {
	if w.Conflict == nil {
		return nil, nil
	}
	marker := "^(<<<<<<< HEAD|>>>>>>> (" + w.Base.Head + "|(origin/)?" + regexp.QuoteMeta(w.Base.Name) + "))"
	found, err := w.git.list(ctx, slices.Concat([]string{"grep", "-I", "-l", "-z", "-E", marker, tree, "--"}, w.Conflict.Files)...)
	for i := range found {
		found[i] = strings.TrimPrefix(found[i], tree+":")
	}
	if isExitOne(err) {
		return nil, nil
	}
	return found, err
}
