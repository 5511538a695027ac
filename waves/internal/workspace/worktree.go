package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"landfall/internal/checkout"
)

// State is all that a Worktree knows. With it, another process can go on in the same folder.
type State struct {
	// Branch is the wave's, and Base the one that it builds on.
	Branch string
	Base   Branch
	// Head is the last commit that Landfall has made or accepted.
	Head string
	// Conflict is set while a merge of the base waits for the agent.
	Conflict *Conflict
	// Draft holds the parents of Head, if that is Landfall's own commit of this attempt, which the next one replaces.
	Draft     []string
	Leftovers Leftovers
}

// Conflict is a merge that git could not finish.
type Conflict struct {
	Files []string
	// Tree is the merge as git left it, markers and all.
	Tree string
}

// Worktree is one attempt's checkout. It is not safe for concurrent use.
type Worktree struct {
	// Dir holds the files.
	Dir string
	*State
	clone *Clone
	git   git
}

// Worktree touches no file. It takes the folders "work" and "git" in root, and keeps state up to date.
func (c *Clone) Worktree(root string, state *State) *Worktree {
	w := &Worktree{Dir: filepath.Join(root, "work"), State: state, clone: c}
	w.git = c.git.with("GIT_WORK_TREE="+w.Dir, "GIT_OBJECT_DIRECTORY="+c.objects())
	w.git.dir, w.git.cwd = filepath.Join(root, "git"), w.Dir
	return w
}

func (c *Clone) objects() string { return filepath.Join(c.git.dir, "objects") }

// Checkout starts afresh at a commit.
func (w *Worktree) Checkout(ctx context.Context, commit string) error {
	*w.State = State{Branch: w.Branch, Base: w.Base, Head: commit}
	err := errors.Join(RemoveAll(w.Dir), RemoveAll(w.git.dir), os.MkdirAll(w.Dir, 0o750), os.MkdirAll(filepath.Join(w.git.dir, "refs"), 0o750))
	if err == nil {
		err = w.reset(ctx)
	}
	if err != nil {
		return fmt.Errorf("check out %s: %w", w.Branch, err)
	}
	return w.syncAgentGit(ctx)
}

// reset makes the tracked files those of Head.
func (w *Worktree) reset(ctx context.Context) error {
	err := writeFiles(w.git.dir, file{"HEAD", w.Head + "\n"})
	if err == nil {
		_, err = w.git.run(ctx, "read-tree", "--reset", "-u", w.Head)
	}
	return err
}

// Merge commits a merge. If that conflicts, it changes nothing and returns the files.
func (w *Worktree) Merge(ctx context.Context, commit, message string) ([]string, error) {
	conflicts, err := w.merge(ctx, commit, message)
	if err == nil && len(conflicts) > 0 {
		err = w.reset(ctx)
	}
	return conflicts, errors.Join(err, w.syncAgentGit(ctx))
}

// MergeBase is Merge for the base, but leaves a conflict in the files for the agent.
func (w *Worktree) MergeBase(ctx context.Context, message string) error {
	conflicts, err := w.merge(ctx, w.Base.Head, message)
	err = errors.Join(err, w.syncAgentGit(ctx))
	if err != nil || len(conflicts) == 0 {
		return err
	}
	err = writeFiles(w.agentGitDir(), file{"MERGE_HEAD", w.Base.Head + "\n"}, file{"MERGE_MSG", message})
	err = errors.Join(err, w.git.each(ctx, conflicts, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"))
	if err != nil {
		return err
	}
	w.Conflict = &Conflict{Files: conflicts}
	w.Conflict.Tree, err = w.git.run(ctx, "write-tree")
	return err
}

func (w *Worktree) merge(ctx context.Context, commit, message string) (conflicts []string, err error) {
	err = w.reset(ctx)
	if err != nil {
		return nil, err
	}
	_, failure := w.git.run(ctx, "merge", "--quiet", "--no-edit", "--no-ff", "--allow-unrelated-histories", "-m", message, commit)
	if failure == nil {
		w.Draft = nil
		w.Head, err = w.git.run(ctx, "rev-parse", "HEAD")
		return nil, err
	}
	unmerged, err := w.git.list(ctx, "ls-files", "--unmerged", "-z")
	if len(unmerged) == 0 {
		return nil, errors.Join(failure, err)
	}
	for _, entry := range unmerged {
		_, path, _ := strings.Cut(entry, "\t")
		conflicts = append(conflicts, path)
	}
	_, err = w.git.run(ctx, "merge", "--quit")
	return slices.Compact(conflicts), err
}

func (w *Worktree) agentGitDir() string { return filepath.Join(w.Dir, ".git") }

// syncAgentGit puts the agent's git folder on the branch at Head, with Landfall's index. It runs no command there.
func (w *Worktree) syncAgentGit(ctx context.Context) error {
	if info, err := os.Lstat(w.agentGitDir()); err != nil || !info.IsDir() {
		err = w.makeAgentGit(ctx)
		if err != nil {
			return err
		}
	}
	index, err := os.ReadFile(filepath.Join(w.git.dir, "index"))
	for _, name := range []string{"MERGE_HEAD", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "index.lock"} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(w.agentGitDir(), name)))
	}
	return errors.Join(err, writeFiles(w.agentGitDir(),
		file{"HEAD", "ref: refs/heads/" + w.Branch + "\n"},
		file{"refs/heads/" + w.Branch, w.Head + "\n"},
		file{"refs/heads/" + w.Base.Name, w.Base.Head + "\n"},
		file{"refs/remotes/origin/" + w.Base.Name, w.Base.Head + "\n"},
		file{"index", string(index)},
	))
}

func (w *Worktree) makeAgentGit(ctx context.Context) error {
	tags, err := w.clone.git.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags/")
	if err != nil {
		return err
	}
	config := formatConfig(w.Head) + "[remote \"origin\"]\n\turl = " + quote(w.clone.remote.URL) + "\n"
	return errors.Join(os.RemoveAll(w.agentGitDir()), os.MkdirAll(filepath.Join(w.agentGitDir(), "hooks"), 0o750), writeFiles(w.agentGitDir(),
		file{"config", config},
		file{"objects/info/alternates", w.clone.objects() + "\n"},
		file{"packed-refs", strings.TrimPrefix(tags+"\n", "\n")},
	))
}

// agentHead is the agent's HEAD, with its commits copied to the clone. If that cannot be read, only the files count.
func (w *Worktree) agentHead(ctx context.Context) string {
	// The one command that reads the agent's config. It opens neither the index nor an object, so it starts no program.
	cmd := checkout.Checkout{Dir: w.Dir}.Command(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	cmd.Env = slices.Concat(w.clone.git.env, []string{"GIT_DIR=" + w.agentGitDir(), "GIT_ALLOW_PROTOCOL=none"})
	out, err := cmd.Output()
	head := strings.TrimSpace(string(out))
	if err != nil || head == w.Head {
		return w.Head
	}
	borrowing := w.git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quote(filepath.Join(w.agentGitDir(), "objects")))
	_, err = borrowing.feed(ctx, head+"^{commit}\n^"+w.Head+"\n^"+w.Base.Head+"\n",
		"pack-objects", "--quiet", "--revs", "--non-empty", filepath.Join(w.clone.objects(), "pack", "pack"))
	if err != nil {
		return w.Head
	}
	return head
}

// quote writes a text as git's config reads one.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}
