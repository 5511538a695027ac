package convergence

import (
	"context"
	"slices"

	"landfall/internal/forge"
)

// linksIssue reports whether the timeline says that the merged pull request closes the issue.
func (h *history) linksIssue(m merge) bool {
	return m.pull != 0 && slices.ContainsFunc(h.timeline, func(e forge.TimelineEvent) bool {
		return e.Kind == forge.PullWillClose && e.Pull == m.pull
	})
}

// closeAfter finds the first close since a merge, or is nil.
func (h *history) closeAfter(m merge) *closing {
	if i := slices.IndexFunc(h.closings, func(k closing) bool { return !k.at.Before(m.at) }); i >= 0 {
		return &h.closings[i]
	}
	return nil
}

// credit attributes the close that followed a pull request's merge to some of its commits.
func (h *history) credit(m merge, commits ...commit) {
	k := h.closeAfter(m)
	if !h.linksIssue(m) || k == nil || k.at.Sub(m.at) > sameMerge && !slices.ContainsFunc(commits, k.isFor) {
		return
	}
	if !k.explained() {
		k.native = commits[0]
	}
	k.brought = append(k.brought, commits...)
}

// creditTouches calls credit for each touch that came with a pull request. It makes no request.
func (h *history) creditTouches(touches []touch) {
	for _, t := range touches {
		for _, c := range append([]commit{t.commit}, t.undoes...) {
			h.credit(c.merged, c)
		}
	}
}

// creditOverruled reads the pull requests whose close a person has undone, so that copies of their commits
// do not close the issue again.
func (r *run) creditOverruled(ctx context.Context, h *history) error {
	asked := map[int]bool{0: true}
	for _, e := range h.timeline {
		if e.Kind != forge.PullWillClose || asked[e.Pull] {
			continue
		}
		asked[e.Pull] = true
		pull, err := readPull(ctx, r.view, e.Pull)
		if err != nil {
			return err
		}
		if k := h.closeAfter(pull.merge()); !pull.Merged || k == nil || k.overruledAt == 0 {
			continue
		}
		commits := []commit{{sha: pull.MergeSHA}}
		if _, err := r.fillKeys(ctx, &commits[0]); err != nil {
			return err
		}
		for _, c := range pull.own {
			commits = append(commits, commitOf(c))
		}
		h.credit(pull.merge(), commits...)
	}
	return nil
}
