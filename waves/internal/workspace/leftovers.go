package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Leftovers are the files that setup or a proof has written, by path. They are not the agent's work.
type Leftovers map[string]Leftover

// Leftover is one such file.
type Leftover struct {
	// Stamp tells whether the file has been written since. It is "" for a proof's, which is removed at once.
	Stamp   string
	Tracked bool
}

func (w *Worktree) stamp(path string) string {
	info, err := os.Lstat(filepath.Join(w.Dir, path))
	if err != nil {
		return "gone"
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

// isLeftover also holds for an untracked one that was written again outside the scope, as by the agent's own run of the tests.
func (w *Worktree) isLeftover(path string, outside Judge) bool {
	left, found := w.Leftovers[path]
	return found && (left.Stamp == w.stamp(path) || !left.Tracked && len(outside([]string{path})) > 0)
}

// differing lists the tracked files that differ from the index. Unlike `git status`, it starts no git in a submodule.
func (w *Worktree) differing(ctx context.Context) (changed, deleted []string, err error) {
	_, err = w.git.run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
	if err != nil {
		return nil, nil, err
	}
	fields, err := w.git.list(ctx, "diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
	for pair := range slices.Chunk(fields, 2) {
		if pair[0] == "D" {
			deleted = append(deleted, pair[1])
		} else {
			changed = append(changed, pair[1])
		}
	}
	return changed, deleted, err
}

// untracked leaves out what is ignored, and other repositories.
func (w *Worktree) untracked(ctx context.Context) ([]string, error) {
	paths, err := w.git.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") }), err
}

// written calls visit for each file that differs from the index.
func (w *Worktree) written(ctx context.Context, visit func(path string, tracked bool)) error {
	changed, deleted, err := w.differing(ctx)
	if err != nil {
		return err
	}
	fresh, err := w.untracked(ctx)
	if w.Leftovers == nil {
		w.Leftovers = Leftovers{}
	}
	for _, path := range slices.Concat(changed, deleted) {
		visit(path, true)
	}
	for _, path := range fresh {
		visit(path, false)
	}
	return err
}

// KeepLeftovers follows setup. What that wrote stays in place, and out of the commits.
func (w *Worktree) KeepLeftovers(ctx context.Context) error {
	err := w.written(ctx, func(path string, tracked bool) { w.Leftovers[path] = Leftover{Stamp: w.stamp(path), Tracked: tracked} })
	if err != nil {
		return err
	}
	// The agent's own `git add` is to pass them over too.
	paths, err := w.git.list(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	var exclude strings.Builder
	for _, path := range paths {
		exclude.WriteString("/" + escape.Replace(path) + "\n")
	}
	return errors.Join(err, writeFiles(w.agentGitDir(), file{"info/exclude", exclude.String()}))
}

// Tidy follows the proofs, and undoes what they wrote.
func (w *Worktree) Tidy(ctx context.Context) error {
	var restore []string
	var failures []error
	err := w.written(ctx, func(path string, tracked bool) {
		switch {
		case w.Leftovers[path].Stamp != "":
			w.Leftovers[path] = Leftover{Stamp: w.stamp(path), Tracked: tracked}
		case tracked:
			restore = append(restore, path)
		default:
			w.Leftovers[path] = Leftover{}
			failures = append(failures, os.Remove(filepath.Join(w.Dir, path)))
		}
	})
	failures = append(failures, err, w.git.each(ctx, restore, "checkout-index", "--force", "--index", "-z", "--stdin"), w.syncAgentGit(ctx))
	return errors.Join(failures...)
}
