package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
)

// maxSteps bounds the transitions, and the lost races, of one look at one wave.
const maxSteps = 12

// tend moves one wave as far as the facts allow. arrived says that commits of its own may have landed.
func (s *session) tend(ctx context.Context, issue int, arrived bool) error {
	delete(s.mem.polled, issue)
	delete(s.mem.behind, issue)
	for range maxSteps {
		e, err := s.find(ctx, issue)
		switch {
		case err != nil:
			return err
		case !e.Exists():
			return s.guardUnadmitted(ctx, issue)
		case !e.Open():
			return s.settle(ctx, e)
		}
		s.changed[issue] = true
		again, err := s.step(ctx, e, arrived)
		if err != nil && !errors.Is(err, errMoved) {
			return err
		}
		if !again && err == nil {
			s.mem.tended[issue] = string(e.Data)
			return nil
		}
	}
	s.mem.wake(issue, s.now())
	return nil
}

// step makes at most one transition, and reports whether the wave is to be looked at again.
func (s *session) step(ctx context.Context, e store.Entry, arrived bool) (again bool, err error) {
	c := e.Contract
	if c == nil {
		return false, nil
	}
	closed, err := s.closed(ctx, c)
	if errors.Is(err, forge.ErrNotFound) {
		return s.orphan(ctx, e)
	} else if err != nil {
		return false, err
	}
	pulls, err := s.pullsOf(ctx, e.Issue)
	if err != nil {
		return false, err
	}
	verdict, err := s.guardWave(ctx, c, pulls)
	if err != nil || e.Fault != nil {
		return false, err
	}
	// An amendment may change the verdict on commits that have already landed.
	amended := len(c.Wave().Amendments) > 0 && s.mem.tended[e.Issue] != string(e.Data)
	if arrived || amended || closed || c.Phase == contract.Review || slices.ContainsFunc(pulls, func(p forge.Pull) bool { return p.Merged }) {
		if ended, err := s.land(ctx, e, closed, pulls); ended || err != nil || closed {
			return ended, err
		}
	}
	if dropped := droppedPull(c, pulls); dropped > 0 {
		return true, s.blockOnPull(ctx, e, dropped)
	}
	if err := s.watchBaseline(ctx, c); err != nil {
		return false, err
	}
	if block := c.Wave().Block; c.Phase == contract.Blocked && block != nil && block.Reason == contract.BaselineFailed && block.Commit != s.baseHead(c) {
		return true, s.move(ctx, e, "queue", "the base has moved", func(c *contract.Contract, _ books) error {
			c.Enter(contract.Queued, s.now(), "commit:"+s.baseHead(c), "the base has moved")
			return nil
		})
	}
	if c.Wave().Running() != nil {
		if again, err := s.watch(ctx, e); again || err != nil {
			return again, err
		}
	}
	if c.Phase == contract.Review {
		return s.review(ctx, e, pulls, verdict)
	}
	return false, nil
}

// closed reports whether a wave's issue has been closed since this generation began. If so the refs
// are read again, since they must be no older than the close to show what caused it.
func (s *session) closed(ctx context.Context, c *contract.Contract) (bool, error) {
	isClosed := func(issue forge.Issue) bool { return !issue.Open && !issue.Closed.Equal(c.Wave().Previous().Closed) }
	issue, err := s.issue(ctx, c.Issue())
	if err != nil || !isClosed(issue) {
		return false, err
	}
	if issue, err = s.reread(ctx, c.Issue()); err != nil || !isClosed(issue) {
		return false, err
	}
	return true, s.refresh(ctx)
}

// droppedPull returns the pull request from the wave's branch that was closed unmerged while the wave
// held its locks, and that no other has replaced, or 0.
func droppedPull(c *contract.Contract, pulls []forge.Pull) int {
	if !c.Phase.HoldsLocks() || openPull(pulls, c.Issue()).Number > 0 {
		return 0
	}
	held := c.Since().At
	for _, checkpoint := range slices.Backward(c.Checkpoints) {
		if !checkpoint.Phase.HoldsLocks() {
			break
		}
		held = checkpoint.At
	}
	for _, p := range pulls {
		if fromBranch(p, c.Issue()) && !p.Merged && p.Closed.Unix() >= held.Unix() && !slices.Contains(c.Wave().Dropped, p.Number) {
			return p.Number
		}
	}
	return 0
}

func (s *session) blockOnPull(ctx context.Context, e store.Entry, number int) error {
	return s.block(ctx, e, contract.Block{Reason: contract.PullClosed, Detail: fmt.Sprintf("Its pull request #%d was closed without being merged.", number)},
		func(w *contract.Wave) { w.Dropped = append(w.Dropped, number) })
}

// block stops a wave until a maintainer acts. edit may be nil.
func (s *session) block(ctx context.Context, e store.Entry, block contract.Block, edit func(*contract.Wave)) error {
	return s.move(ctx, e, "block", block.Reason, func(c *contract.Contract, _ books) error {
		s.stop(c, "the wave was blocked")
		s.enterBlocked(c, block)
		if edit != nil {
			edit(c.Wave())
		}
		return nil
	})
}

func (s *session) enterBlocked(c *contract.Contract, block contract.Block) {
	c.Enter(contract.Blocked, s.now(), block.Reason, markdown.Line(block.Detail))
	c.Wave().Block = &block
}

// stop ends the running attempt, if there is one, through no fault of its own.
func (s *session) stop(c *contract.Contract, reason string) {
	if a := c.Wave().Running(); a != nil {
		a.Outcome, a.Reason, a.Ended = contract.Stopped, reason, s.now()
	}
}
