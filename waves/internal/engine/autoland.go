package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

// The bounds on the pause between two looks at a wave that waits to be merged.
const (
	shortestPoll = 2 * time.Second
	longestPoll  = 10 * time.Minute
)

// poll keeps an eye on what no sweep shows, such as a commit status or a branch's protection. A look
// is dear, so with no event it comes the more seldom the longer the wave has waited.
func (s *session) poll(c *contract.Contract) {
	s.mem.polled[c.Issue()] = true
	s.mem.wake(c.Issue(), s.now().Add(min(max(s.now().Sub(c.Since().At)/2, shortestPoll), longestPoll)))
}

func beingProved(e store.Entry) bool {
	return e.Sound() && e.Contract.Phase == contract.Review && e.Contract.Wave().Running() != nil
}

// autoLand merges a head that contains the base's tip and has passed every proof, or works towards one.
func (s *session) autoLand(ctx context.Context, work candidate) (bool, error) {
	c := work.Contract
	current, err := s.history.Contains(ctx, work.head, s.baseHead(c))
	if err != nil {
		return false, err
	}
	if current && len(work.unproved) == 0 {
		return s.merge(ctx, work)
	}
	if a := c.Wave().Running(); a != nil {
		return s.wait(work.Entry, "attempt %d to run the proofs", a.Number)
	}
	if current {
		return s.prove(ctx, work, "the proofs "+markdown.Codes(work.unproved)+" to pass on "+markdown.Code(forge.Short(work.head))+": run `landfall wave prove` there")
	}
	// Each landing puts the others behind again, so they are brought up to date one at a time.
	live, err := s.live(ctx)
	if err != nil {
		return false, err
	}
	for _, other := range live {
		if beingProved(other) && s.base(other.Contract) == s.base(c) {
			s.mem.behind[work.Issue] = other.Issue
			return s.wait(work.Entry, "wave #%d, which is being proved to land first", other.Issue)
		}
	}
	update := markdown.Code(s.base(c)) + " to be merged into its branch"
	if work.pull.Number == 0 {
		return s.prove(ctx, work, update)
	}
	moved, err := s.updatePull(ctx, work.pull, work.head)
	switch {
	case errors.Is(err, forge.ErrConflict):
		return true, s.fail(ctx, work.Entry, word.Heard{}, "its branch conflicts with "+s.base(c)+": merge that into it")
	case errors.Is(err, forge.ErrForbidden): // as it is to Gitea's job token
		return s.prove(ctx, work, update)
	case err == nil && !moved:
		return s.wait(work.Entry, "%s", update)
	}
	return moved, err
}

// updatePull merges the base into a pull request's branch, and reports whether that has left head.
func (s *session) updatePull(ctx context.Context, pull forge.Pull, head string) (bool, error) {
	err := s.do(ctx, "update pull request", voice.Subject(pull.Number), "it is behind "+pull.Base, func(ctx context.Context) error {
		return s.v.Repo.UpdatePull(ctx, pull.Number)
	})
	if refreshErr := s.refresh(ctx); refreshErr != nil {
		return false, refreshErr
	}
	if s.v.Refs.Branch(pull.Head) != head { // by this request, or by a racer's
		return true, nil
	}
	return false, err
}

// prove starts a run that only merges the base and runs the proofs. With no workflow, the wave waits for otherwise.
func (s *session) prove(ctx context.Context, work candidate, otherwise string) (bool, error) {
	c, routes := work.Contract, s.settings().Routes
	if last := c.Wave().Last(); last != nil {
		if last.Task == contract.Prove && last.Outcome == contract.Succeeded && last.Head == work.head && last.BaseCommit == s.baseHead(c) {
			return true, s.fail(ctx, work.Entry, word.Heard{}, "the run that was to merge the base and run the proofs did not")
		}
		route, _ := s.route(last.Route)
		routes = append([]config.Route{route}, routes...)
	}
	i := slices.IndexFunc(routes, func(r config.Route) bool { return r.Workflow != "" })
	if i < 0 {
		return s.wait(work.Entry, "%s", otherwise)
	}
	attempt, err := s.newAttempt(ctx, c, contract.Prove, routes[i])
	if err != nil {
		return false, err
	}
	attempt.Head = work.head
	err = s.move(ctx, work.Entry, "prove", forge.Short(work.head)+" must be proved before it lands", func(c *contract.Contract, _ books) error {
		c.Wave().Attempts = append(c.Wave().Attempts, attempt)
		return nil
	})
	if err != nil {
		return false, err
	}
	return true, s.launchWave(ctx, work.Issue)
}

// merge lands a proved head: by its pull request, or else by a push, which protection binds as well.
func (s *session) merge(ctx context.Context, work candidate) (bool, error) {
	base, tip := s.base(work.Contract), s.baseHead(work.Contract)
	if err := s.refresh(ctx); err != nil {
		return false, err
	}
	if now, err := s.find(ctx, work.Issue); err != nil || !slices.Equal(now.Data, work.Data) || s.v.Refs.Branch(base) != tip || s.tip(work.Contract) != work.head {
		return true, err
	}
	me, err := s.v.Voice.Me(ctx)
	if err != nil {
		return false, err
	}
	err = s.do(ctx, "merge", contract.Branch(work.Issue), "its scope and every proof pass on "+forge.Short(work.head), func(ctx context.Context) error {
		if work.pull.Number > 0 {
			// Gitea's job token passes a pull request's checks, and is then refused the merge's own push.
			err := s.v.Repo.MergePull(ctx, work.pull.Number, work.head)
			if !errors.Is(err, forge.ErrConflict) || !me.Actions || s.v.Repo.Links().Kind == forge.GitHub {
				return err
			}
		}
		return s.v.Git.Push(ctx, gitremote.Update{Ref: "refs/heads/" + base, Old: tip, New: work.head}, nil)
	})
	refusals := []error{forge.ErrBlocked, forge.ErrForbidden, forge.ErrConflict, gitremote.ErrRefused, gitremote.ErrStale}
	refused := slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) })
	if err != nil && !refused {
		return false, err
	}
	if err := s.refresh(ctx); err != nil {
		return false, err
	}
	moved := s.v.Refs.Branch(base) != tip // by this merge, or by one that beat it
	if refused && !moved {
		return s.wait(work.Entry, "the forge to allow its merge into %s, which it refuses: %s", markdown.Code(base), markdown.Code(err.Error()))
	}
	s.merged = s.merged || moved
	return moved, nil
}
