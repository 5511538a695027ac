package history

import (
	"context"
	"slices"

	"landfall/internal/forge"
)

// Branch is a branch on which a wave's commits count as landed.
type Branch struct {
	Name, Head string
	// Since is where it stood when the wave was admitted.
	Since string
}

// Query describes a wave.
type Query struct {
	Issue int
	// Branches starts with the wave's base.
	Branches []Branch
	// Tip is the head of the wave's own branch, or "".
	Tip string
	// TipIsWork says that Tip is known to hold the wave's work. A tip on the base's own line of history
	// may as well be a branch that nobody has committed to.
	TipIsWork bool
	// Starts are the base's commits that the wave was started on.
	Starts []string
	// Known are ids of commits that were seen to be its own.
	Known []string
	// Merged are its merged pull requests.
	Merged []forge.Pull
	// Foreign reports whether a commit that does not name the wave is another wave's.
	Foreign func(forge.Commit) bool
	// OtherTips are the heads of other waves' branches, on which this one may be stacked.
	OtherTips []string
}

// Work is a wave's own commits, oldest first.
type Work struct {
	// Pending are on its branch and have not landed.
	Pending []forge.Commit
	// Landed are on Branch.
	Landed []forge.Commit
	Branch string
	// Pull is the merged pull request that brought them, and Closer the commit that closes the issue.
	// Each may be nil.
	Pull   *forge.Pull
	Closer *forge.Commit
	// Arrival is the commit of Branch's own line that brought the last of them.
	Arrival string
	// Head is the tip of the wave's branch if the last of them came from it, and otherwise "".
	Head string
}

// Own finds a wave's commits. Of several branches it reports the first that ends the wave, else the
// first that has any.
func (h *History) Own(ctx context.Context, q Query) (Work, error) {
	ahead, err := h.Range(ctx, q.Tip, q.Branches[0].Head)
	if err != nil {
		return Work{}, err
	}
	best := Work{Pending: h.ours(q, ahead)}
	pending := best.Pending
	for _, branch := range q.Branches {
		work, err := h.on(ctx, q, branch, pending)
		switch {
		case err != nil, work.Pull != nil, work.Closer != nil:
			return work, err
		case len(best.Landed) == 0 && len(work.Landed) > 0:
			best = work
		}
	}
	return best, nil
}

// ours drops from a branch's commits its merges, and other waves' work.
func (h *History) ours(q Query, commits []forge.Commit) []forge.Commit {
	below := map[string]bool{}
	var own []forge.Commit
	for i, c := range slices.Backward(commits) {
		if below[c.SHA] || i < len(commits)-1 && slices.Contains(q.OtherTips, c.SHA) {
			for _, parent := range c.Parents {
				below[parent] = true
			}
		} else if len(c.Parents) < 2 && !h.foreign(q, c) {
			own = append(own, c)
		}
	}
	slices.Reverse(own)
	return own
}

func (h *History) names(q Query, c forge.Commit) bool {
	return slices.Contains(Named(h.parser, c.Message), q.Issue)
}

func (h *History) foreign(q Query, c forge.Commit) bool {
	return !h.names(q, c) && !slices.Contains(q.Known, c.SHA) && (len(Trailers(c.Message)) > 0 || q.Foreign(c))
}

func (h *History) on(ctx context.Context, q Query, branch Branch, pending []forge.Commit) (Work, error) {
	commits, err := h.Range(ctx, branch.Head, branch.Since)
	if err != nil {
		return Work{}, err
	}
	l := locator{History: h, commits: commits, bySHA: index(commits), own: map[string]bool{}}
	line, work, carriers := firstParents(l.bySHA, branch.Head), Work{Branch: branch.Name}, map[string]bool{}
	for _, sha := range slices.Concat(q.Known, h.fromTip(q, l.bySHA, line)) {
		l.own[sha] = true
	}
	work.Pending, err = l.missing(ctx, pending)
	if err != nil {
		return Work{}, err
	}
	for _, c := range commits {
		if Merges(c) == q.Issue {
			merged := Query{Issue: q.Issue, Tip: c.Parents[1], Starts: q.Starts, Known: q.Known, Foreign: q.Foreign}
			for _, sha := range h.fromTip(merged, l.bySHA, line) {
				l.own[sha] = true
			}
			carriers[c.SHA] = true
		} else if len(work.Pending) > 0 && squashes(c, q.Tip) {
			l.own[c.SHA], work.Pending = true, nil
		}
	}
	for _, pull := range q.Merged {
		if _, there := l.bySHA[pull.MergeSHA]; !there {
			continue
		}
		theirs, err := h.Range(ctx, pull.HeadSHA, pull.BaseSHA)
		if err != nil {
			return Work{}, err
		}
		theirs = h.ours(q, theirs)
		absent, err := l.missing(ctx, theirs)
		if err != nil {
			return Work{}, err
		}
		squashed := len(absent) == len(theirs)
		work.Pull, carriers[pull.MergeSHA], l.own[pull.MergeSHA] = &pull, !squashed, l.own[pull.MergeSHA] || squashed
	}
	undone, catchUps, newest := Undone(commits), mergesOnBranch(q, l.bySHA), ""
	for _, c := range commits {
		if !undone[c.SHA] && slices.Contains(h.parser.Parse(c.Message).Closes, q.Issue) {
			work.Closer = &c
		}
		onlyCarries := len(c.Parents) > 1 && (carriers[c.SHA] || l.own[c.Parents[1]] || c.Parents[1] == q.Tip && len(work.Landed) > 0)
		if !l.own[c.SHA] && !h.names(q, c) || onlyCarries {
			continue
		}
		newest = c.SHA
		if !catchUps[c.SHA] {
			l.own[c.SHA], work.Landed = true, append(work.Landed, c)
		}
	}
	if len(work.Landed) > 0 {
		last := work.Landed[len(work.Landed)-1]
		work.Arrival = arrival(commits, line, newest)
		if brought, err := h.brought(ctx, q, pending, len(work.Pending) == 0, last); err != nil {
			return Work{}, err
		} else if brought {
			work.Head, work.Pending = q.Tip, nil
		}
	}
	return work, nil
}

// mergesOnBranch lists the merges that were made on a wave's own branch. They may name the wave, but what they change is the base's work.
func mergesOnBranch(q Query, bySHA map[string]forge.Commit) map[string]bool {
	tips, merges := []string{q.Tip}, map[string]bool{}
	for _, pull := range q.Merged {
		tips = append(tips, pull.HeadSHA)
	}
	for _, tip := range tips {
		for c, ok := bySHA[tip]; ok && !slices.Contains(q.Starts, c.SHA); c, ok = firstParent(bySHA, c) {
			merges[c.SHA] = len(c.Parents) > 1
		}
	}
	return merges
}

// firstParents is a branch's own line of history.
func firstParents(bySHA map[string]forge.Commit, head string) map[string]bool {
	line := map[string]bool{}
	for c, ok := bySHA[head]; ok; c, ok = firstParent(bySHA, c) {
		line[c.SHA] = true
	}
	return line
}

func firstParent(bySHA map[string]forge.Commit, c forge.Commit) (forge.Commit, bool) {
	if len(c.Parents) == 0 {
		return forge.Commit{}, false
	}
	parent, ok := bySHA[c.Parents[0]]
	return parent, ok
}

// fromTip lists the commits of a wave's branch that has been merged with git. A merge commit shows
// where they begin. After a fast-forward they go back to what is known, to where the wave started,
// or to other work.
func (h *History) fromTip(q Query, bySHA map[string]forge.Commit, line map[string]bool) []string {
	forwarded := line[q.Tip]
	if forwarded && !q.TipIsWork {
		return nil
	}
	var ids []string
	for c, ok := bySHA[q.Tip]; ok; c, ok = firstParent(bySHA, c) {
		if line[c.SHA] && (!forwarded || slices.Contains(q.Known, c.SHA)) || slices.Contains(q.Starts, c.SHA) || h.foreign(q, c) {
			break
		}
		if len(c.Parents) < 2 {
			ids = append(ids, c.SHA)
		}
	}
	return ids
}

// arrival is the first commit of a branch's own line that reaches a commit.
func arrival(commits []forge.Commit, line map[string]bool, sha string) string {
	reaches := map[string]bool{sha: true}
	for _, c := range commits {
		reaches[c.SHA] = reaches[c.SHA] || slices.ContainsFunc(c.Parents, func(parent string) bool { return reaches[parent] })
		if reaches[c.SHA] && line[c.SHA] {
			return c.SHA
		}
	}
	return sha
}
