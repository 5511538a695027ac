package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/internal/voice"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/history"
)

// followReverts starts a new generation of each wave whose landing has been reverted.
func (s *session) followReverts(ctx context.Context, arrivals []arrival) error {
	for _, a := range arrivals {
		undone := history.Undone(a.commits)
		for _, revert := range a.commits {
			for _, target := range references.Reverted(revert.Message) {
				if undone[revert.SHA] {
					continue
				}
				if err := s.followRevert(ctx, a.branch, revert, target); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *session) followRevert(ctx context.Context, branch string, revert forge.Commit, target string) error {
	reverted, err := s.v.Repo.Commit(ctx, target)
	if err != nil {
		return forge.Ignore(err, forge.ErrNotFound)
	}
	state, err := s.readState(ctx)
	if err != nil {
		return err
	}
	// A wave that has dropped out of the state is still found if the commit names it.
	suspects := history.Named(s.parser, reverted.Message)
	for _, f := range state.Finished {
		if f.Has(reverted.SHA) && !slices.Contains(suspects, f.Issue) {
			suspects = append(suspects, f.Issue)
		}
	}
	for _, issue := range suspects {
		err := errMoved
		for tries := 0; tries < maxSteps && errors.Is(err, errMoved); tries++ {
			err = s.restart(ctx, issue, branch, revert, reverted)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) restart(ctx context.Context, number int, branch string, revert, reverted forge.Commit) error {
	e, err := s.find(ctx, number)
	if err != nil || !e.Sound() || e.Contract.Phase != contract.Landed || e.Contract.Wave().Landing == nil {
		return err
	}
	w := e.Contract.Wave()
	// Reverting one commit of several is a correction, unless that one landed the wave.
	own := slices.Index(w.Commits, reverted.SHA)
	landed := reverted.SHA == w.Landing.Commit || own >= 0 && (own == len(w.Commits)-1 || slices.Contains(s.parser.Parse(reverted.Message).Closes, number))
	if !landed || w.Landing.Branch != branch {
		return nil
	}
	issue, err := s.reread(ctx, number)
	if err != nil {
		return forge.Ignore(err, forge.ErrNotFound)
	}
	reason := forge.Short(revert.SHA) + " reverts its landing, " + forge.Short(reverted.SHA)
	if s.v.Config.Converge.ReopenOnRevert {
		if issue, err = s.reopen(ctx, issue, reason); err != nil {
			return err
		}
	}
	return s.move(ctx, e, "admit", reason, func(c *contract.Contract, _ books) error {
		next := admission.Redraft(c, s.baseHead(c), s.now())
		admission.Approve(next, c, w.Approver, reason, s.now())
		next.Wave().Heads = s.otherHeads(next)
		next.Wave().Earlier[len(next.Wave().Earlier)-1].Closed = issue.Closed
		*c = *next
		return nil
	})
}

// reopen returns the issue as it then is.
func (s *session) reopen(ctx context.Context, issue forge.Issue, reason string) (forge.Issue, error) {
	if issue.Open {
		return issue, nil
	}
	err := s.do(ctx, "reopen", voice.Subject(issue.Number), reason, func(ctx context.Context) error {
		seen, err := s.v.Repo.Timeline(ctx, issue.Number)
		if err != nil {
			return err
		}
		return forge.SetOpen(ctx, s.v.Repo, issue.Number, true, seen)
	})
	if err == nil {
		issue.Open, issue.Closed = true, time.Time{}
		s.mem.issues[issue.Number] = issue
	}
	return issue, err
}

// otherHeads records where the watched branches beside a wave's base stand.
func (s *session) otherHeads(c *contract.Contract) []contract.Head {
	var heads []contract.Head
	for _, branch := range s.watched(s.base(c))[1:] {
		heads = append(heads, contract.Head{Branch: branch, Commit: s.v.Refs.Branch(branch)})
	}
	return heads
}
