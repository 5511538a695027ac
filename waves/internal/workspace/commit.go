package workspace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"landfall/waves/internal/contract"
)

// Commit makes Head hold the work, less all that is outside the scope. The agent's own commits are kept, unless
// one of them leaves the scope. Of a merge that is not finished, only what can stand without it is committed.
func (w *Worktree) Commit(ctx context.Context, work Work, subject string) error {
	message := Message(subject, contract.OfBranch(w.Branch))
	if work.LacksBase || len(work.Unresolved) > 0 {
		return w.commitWithoutBase(ctx, work, message)
	}
	tree, err := w.undo(ctx, work.tree, among(work.fromBase, work.Outside))
	if err != nil {
		return err
	}
	head, err := w.keepAgentCommits(ctx, work)
	if err != nil {
		return err
	}
	parents := []string{head}
	if head == w.Head && w.Draft != nil && work.Changed {
		parents = w.Draft
	}
	if w.Conflict != nil {
		merged, err := w.git.contains(ctx, head, w.Base.Head)
		if err != nil {
			return err
		}
		if !merged {
			parents = append(parents, w.Base.Head)
		}
	}
	err = w.commit(ctx, tree, parents, message)
	if err != nil {
		return err
	}
	w.Conflict = nil
	_, err = w.git.run(ctx, "read-tree", "--reset", w.Head)
	return errors.Join(err, w.syncAgentGit(ctx))
}

// commit moves Head to a new commit, or to the one parent if that has the same tree.
func (w *Worktree) commit(ctx context.Context, tree string, parents []string, message string) error {
	before, err := w.git.run(ctx, "rev-parse", parents[0]+"^{tree}")
	switch {
	case err != nil:
		return err
	case before == tree && len(parents) == 1 && parents[0] == w.Head:
		return nil
	case before == tree && len(parents) == 1:
		w.Head, w.Draft = parents[0], nil
		return nil
	}
	made, err := commitTree(ctx, w.git, tree, parents, message)
	if err == nil {
		w.Head, w.Draft = made, parents
	}
	return err
}

func commitTree(ctx context.Context, g git, tree string, parents []string, message string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.feed(ctx, message, args...)
}

func (w *Worktree) commitWithoutBase(ctx context.Context, work Work, message string) error {
	if w.Conflict == nil { // the files are those of some older commit, and would undo the base's work
		return nil
	}
	fromHead, err := w.diff(ctx, w.Head, work.tree)
	if err != nil {
		return err
	}
	sinceMerge, err := w.diff(ctx, w.Conflict.Tree, work.tree)
	if err != nil {
		return err
	}
	unfit := slices.Concat(work.Unresolved, work.outside(paths(fromHead)))
	own := slices.DeleteFunc(among(fromHead, paths(sinceMerge)), func(c change) bool { return slices.Contains(unfit, c.path) })
	if len(own) == 0 {
		return nil
	}
	for i := range own {
		own[i].from = own[i].to
	}
	tree, err := w.undo(ctx, w.Head, own)
	if err != nil {
		return err
	}
	err = w.commit(ctx, tree, []string{w.Head}, message)
	w.Draft = nil
	return err
}

// agentCommit is a commit that the agent made.
type agentCommit struct {
	id, tree, name, email, date, message string
	parents                              []string
}

// keepAgentCommits returns the last of the agent's commits, copied with messages that are safe, or Head if they are to be squashed.
func (w *Worktree) keepAgentCommits(ctx context.Context, work Work) (string, error) {
	commits, err := w.agentCommits(ctx, work.agentHead)
	if err != nil {
		return "", err
	}
	for _, c := range commits {
		fits, err := w.fits(ctx, c, work.outside)
		if !fits {
			return w.Head, err
		}
	}
	head, copies := w.Head, map[string]string{}
	for _, c := range commits {
		for i, parent := range c.parents {
			c.parents[i] = cmp.Or(copies[parent], parent)
		}
		author := w.git.with("GIT_AUTHOR_NAME="+cmp.Or(c.name, authorName), "GIT_AUTHOR_EMAIL="+c.email, "GIT_AUTHOR_DATE="+c.date)
		head, err = commitTree(ctx, author, c.tree, c.parents, Message(c.message, contract.OfBranch(w.Branch)))
		if err != nil {
			return "", err
		}
		copies[c.id] = head
	}
	return head, nil
}

// agentCommits lists them parents first. It lists none if the agent has rewritten the branch, or made too many to copy.
func (w *Worktree) agentCommits(ctx context.Context, head string) ([]agentCommit, error) {
	const most, fields = 500, 7
	onTop, err := w.git.contains(ctx, head, w.Head)
	if !onTop || head == w.Head {
		return nil, err
	}
	out, err := w.git.run(ctx, "log", "-z", "--reverse", "--topo-order", "--format=%H%x00%T%x00%an%x00%ae%x00%aI%x00%P%x00%B",
		head, "^"+w.Head, "^"+w.Base.Head, "--")
	all := strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
	if err != nil || len(all)%fields != 0 || len(all) > most*fields {
		return nil, err
	}
	var commits []agentCommit
	for f := range slices.Chunk(all, fields) {
		commits = append(commits, agentCommit{
			id: f[0], tree: f[1], name: f[2], email: f[3], date: f[4], parents: strings.Fields(f[5]), message: f[6],
		})
	}
	return commits, nil
}

// fits reports whether a commit holds, beyond what Head or the base has, only the agent's work within the scope.
func (w *Worktree) fits(ctx context.Context, c agentCommit, outside Judge) (bool, error) {
	fromHead, err := w.diff(ctx, w.Head, c.tree)
	if err != nil {
		return false, err
	}
	fromBase, err := w.diff(ctx, w.Base.Head, c.tree)
	if err != nil {
		return false, err
	}
	own := paths(among(fromHead, paths(fromBase)))
	return len(outside(own)) == 0 && !slices.ContainsFunc(own, func(path string) bool { return w.isLeftover(path, outside) }), nil
}
