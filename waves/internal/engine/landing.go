package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/history"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

// tip is the head of a wave's branch or, once that is deleted, where it stood when the work was done.
// What is left of an earlier generation's landed branch does not count.
func (s *session) tip(c *contract.Contract) string {
	tip := cmp.Or(s.v.Refs.Branch(contract.Branch(c.Issue())), c.Wave().Head)
	for _, landing := range []*contract.Landing{c.Wave().Landing, c.Wave().Previous().Landing} {
		if landing != nil && landing.Head == tip {
			return ""
		}
	}
	return tip
}

// starts lists the base's commits that a wave's attempts began on.
func starts(c *contract.Contract) []string {
	ids := []string{c.Wave().BaseCommit}
	for _, a := range c.Wave().Attempts {
		ids = append(ids, a.BaseCommit)
	}
	return ids
}

// own finds a wave's own commits. done says that its work has been called done.
func (s *session) own(ctx context.Context, c *contract.Contract, done bool) (history.Work, error) {
	w := c.Wave()
	q := history.Query{Issue: w.Issue, Tip: s.tip(c), TipIsWork: done, Starts: starts(c), Known: w.Commits}
	for _, name := range s.watched(s.base(c)) {
		// A contract from elsewhere has no base commit, and owns only what is new to the cursor.
		since := cmp.Or(w.Since(name), s.v.Refs.Targets[cursorRef(name)])
		q.Branches = append(q.Branches, history.Branch{Name: name, Head: s.v.Refs.Branch(name), Since: since})
	}
	pulls, err := s.pullsOf(ctx, w.Issue)
	if err != nil {
		return history.Work{}, err
	}
	q.Merged = slices.DeleteFunc(pulls, func(p forge.Pull) bool { return !p.Merged })
	if q.Foreign, q.OtherTips, err = s.others(ctx, w.Issue); err != nil {
		return history.Work{}, err
	}
	if !done && q.Tip != "" && !slices.Contains(q.Starts, q.Tip) {
		// The guard has seen any tip that was once ahead of the base.
		statuses, err := s.v.Repo.Statuses(ctx, q.Tip)
		if forge.Ignore(err, forge.ErrNotFound) != nil {
			return history.Work{}, err
		}
		status, _ := forge.LatestStatus(statuses, guard.Context)
		q.TipIsWork = guard.Concerns(status, w.Issue)
	}
	return s.history.Own(ctx, q)
}

// others returns a test for the commits of other waves, and the tips of their branches.
func (s *session) others(ctx context.Context, self int) (func(forge.Commit) bool, []string, error) {
	live, err := s.live(ctx)
	if err != nil {
		return nil, nil, err
	}
	state, err := s.readState(ctx)
	if err != nil {
		return nil, nil, err
	}
	var tips []string
	theirs := map[string]bool{}
	for _, e := range live {
		if e.Issue != self && e.Contract != nil {
			tips = append(tips, s.v.Refs.Branch(contract.Branch(e.Issue)))
			for _, sha := range e.Contract.Wave().Commits {
				theirs[sha] = true
			}
		}
	}
	return func(c forge.Commit) bool {
		return theirs[c.SHA] || slices.ContainsFunc(state.Finished, func(f store.Finished) bool { return f.Issue != self && f.Has(c.SHA) }) ||
			slices.ContainsFunc(s.parser.Parse(c.Message).Closes, func(issue int) bool { return isLive(live, issue) })
	}, tips, nil
}

// land ends a wave if its work has arrived or its issue is closed, and reports whether it did.
func (s *session) land(ctx context.Context, e store.Entry, closed bool, pulls []forge.Pull) (bool, error) {
	c := e.Contract
	work, err := s.own(ctx, c, c.Phase == contract.Review)
	if err == nil {
		err = s.guardLanded(ctx, c, work)
	}
	if err != nil {
		return false, err
	}
	landing := contract.Landing{At: s.now(), Branch: work.Branch, Commit: work.Arrival, Head: work.Head}
	reason := ""
	switch {
	case work.Pull != nil:
		landing.Road, landing.Pull, landing.Commit, landing.Head, landing.At = contract.ByPull, work.Pull.Number, work.Pull.MergeSHA, work.Pull.HeadSHA, work.Pull.Closed
		reason = fmt.Sprintf("pull request #%d was merged", landing.Pull)
	case work.Closer != nil:
		landing.Road, landing.Commit, reason = contract.ByCommit, cmp.Or(work.Arrival, work.Closer.SHA), forge.Short(work.Closer.SHA)+" closes its issue"
		if work.Closer.Committed.Before(landing.At) {
			landing.At = work.Closer.Committed
		}
	case len(work.Landed) == 0 && closed:
		return true, s.abandon(ctx, e, "issue:closed", "its issue was closed with nothing landed")
	case len(work.Landed) == 0:
		return false, nil
	case c.Phase == contract.Review && len(work.Pending) == 0 && !slices.ContainsFunc(pulls, awaited(c.Issue())):
		landing.Road, reason = contract.ByDone, "it is done, and its commits are all on "+work.Branch
	case closed && s.followed[work.Branch] == s.v.Refs.Branch(work.Branch):
		landing.Road, reason = contract.ByClose, "its issue was closed after its commits had landed"
	default:
		if closed { // Gitea closes on "does not fix #1" too, which convergence has yet to undo
			s.mem.wake(c.Issue(), s.now())
		}
		return false, nil
	}
	if landing.Head == "" && len(work.Landed) > 0 && landing.Commit != work.Landed[len(work.Landed)-1].SHA {
		landing.Head = work.Landed[len(work.Landed)-1].SHA
	}
	return true, s.enterLanded(ctx, e, landing, history.IDs(work.Landed), reason)
}

// awaited tests for a pull request that is still to bring a wave's work from another branch.
func awaited(issue int) func(forge.Pull) bool {
	return func(p forge.Pull) bool { return p.Open && !p.Fork && !fromBranch(p, issue) }
}

func (s *session) enterLanded(ctx context.Context, e store.Entry, landing contract.Landing, commits []string, reason string) error {
	var heard word.Heard
	if a := e.Contract.Wave().Running(); a != nil {
		var err error
		if heard, err = word.Listen(ctx, s.v, e.Issue, a.Number); err != nil {
			return err
		}
	}
	return s.move(ctx, e, "land", reason, func(c *contract.Contract, b books) error {
		if c.Wave().Running() != nil {
			outcome := contract.Stopped
			if heard.End != nil && heard.End.Kind == word.Finish {
				outcome = contract.Succeeded
			}
			if err := s.endAttempt(ctx, c, b, heard, outcome, "the wave landed"); err != nil {
				return err
			}
		}
		c.Wave().Landing, c.Wave().Commits, c.Wave().Correction = &landing, commits, nil
		c.Enter(contract.Landed, s.now(), "commit:"+landing.Commit, reason)
		return nil
	})
}

func (s *session) abandon(ctx context.Context, e store.Entry, evidence, reason string) error {
	return s.move(ctx, e, "cancel", reason, func(c *contract.Contract, b books) error {
		s.cancel(c, b, evidence, reason)
		return nil
	})
}

// cancel ends a wave. The forge cannot end its run, so that keeps its lane.
func (s *session) cancel(c *contract.Contract, b books, evidence, note string) {
	if a := c.Wave().Running(); a != nil && a.Workflow != "" && a.Task == contract.Build {
		b.state.Draining = append(b.state.Draining, store.Drain{Issue: c.Issue(), Attempt: *a, Until: s.now().Add(min(s.settings().IdleTimeout, s.settings().MaxDuration))})
	}
	s.stop(c, "the wave was cancelled")
	c.Enter(contract.Cancelled, s.now(), evidence, note)
}
