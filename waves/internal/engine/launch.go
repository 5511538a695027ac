package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/store"
)

const (
	// firstResend is how long a dispatch may go unclaimed before it is taken for lost. It doubles each time.
	firstResend = 2 * time.Minute
	// unclearResend leaves a runner the time to show a dispatch whose answer was lost.
	unclearResend = 20 * time.Second
)

func (s *session) resendAfter(sent int) time.Time {
	return s.now().Add(min(firstResend<<min(sent-1, 5), s.settings().IdleTimeout))
}

// resend dispatches an unclaimed attempt again. That cannot double it: Gitea cancels the waiting
// run, and elsewhere only one of the two can claim.
func (s *session) resend(ctx context.Context, e store.Entry) error {
	err := s.move(ctx, e, "resend", "no runner has claimed the attempt", func(c *contract.Contract, _ books) error {
		a := c.Wave().Running()
		a.Sent++
		a.Resend, a.BaseCommit = s.resendAfter(a.Sent), s.baseHead(c) // nothing is built yet
		return nil
	})
	if err != nil {
		return err
	}
	return s.launchWave(ctx, e.Issue)
}

// startOver replaces an attempt whose run began just as it was sent again, and was cancelled by that.
// The fault is the bot's, so no attempt is spent.
func (s *session) startOver(ctx context.Context, e store.Entry, run forge.Run) error {
	reason := fmt.Sprintf("run %d began just as it was dispatched again, which cancelled it", run.Number)
	return s.move(ctx, e, "start over", reason, func(c *contract.Contract, _ books) error {
		if s.stop(c, reason); c.Phase == contract.Building {
			c.Enter(contract.Queued, s.now(), fmt.Sprint("attempt:", c.Wave().LastNumber()), reason)
		}
		return nil
	})
}

func (s *session) launchWave(ctx context.Context, issue int) error {
	e, err := s.find(ctx, issue)
	if err != nil || !e.Sound() || e.Contract.Wave().Running() == nil {
		return err
	}
	if a := e.Contract.Wave().Running(); a.Workflow != "" && s.postponed != nil {
		// The dispatch cancels a run that is still on the branch, and with it its token, which may be this pass's.
		if runs, _ := s.runsOn(ctx, issue, a.Workflow, a.Started); slices.ContainsFunc(runs, func(r forge.Run) bool { return r.Conclusion == "" }) {
			s.postponed[issue] = a.Number
			return nil
		}
	}
	return s.launch(ctx, e)
}

// launchPostponed is the last thing that a session does, unless a wave then turns out to be blocked.
func (s *session) launchPostponed(ctx context.Context) error {
	postponed, head := s.postponed, s.ledger.Head()
	s.postponed = nil
	var failures []error
	for issue, attempt := range postponed {
		e, err := s.find(ctx, issue)
		if err == nil && e.Sound() && e.Contract.Wave().LastNumber() == attempt {
			err = s.launchWave(ctx, issue)
		}
		failures = append(failures, forge.Wrap(err, "wave %d", issue))
	}
	if s.ledger.Head() != head {
		failures = append(failures, s.schedule(ctx), s.present(ctx, false))
	}
	return errors.Join(failures...)
}

// launch hands a recorded attempt to its worker. What cannot be mended by trying again blocks the wave.
func (s *session) launch(ctx context.Context, e store.Entry) error {
	a := e.Contract.Wave().Running()
	var err error
	switch {
	case a.Workflow != "":
		err = s.dispatch(ctx, e)
	case a.Agent != "":
	case a.Route != "", plainLogin.MatchString(a.Person):
		err = s.assign(ctx, e.Issue, a.Person)
		if a.Route == "" { // whoever dispatched it has it, assigned or not
			return nil
		}
	}
	switch refusal, refused := errors.AsType[refusedStart](err); {
	case err == nil, ctx.Err() != nil:
		return err
	case refused:
		return s.block(ctx, e, contract.Block(refusal), nil)
	case !forge.Passing(err) && !errors.Is(err, gitremote.ErrStale) && !errors.Is(err, forge.ErrUnauthorized):
		detail := fmt.Sprintf("The route %s could not start it: %s. Check the route's workflow or assignee.", markdown.Code(a.Route), markdown.Code(err.Error()))
		return s.block(ctx, e, contract.Block{Reason: contract.CannotStart, Detail: detail}, nil)
	case a.Workflow == "":
		return err
	}
	return errors.Join(err, forge.Ignore(s.move(ctx, e, "note", "the dispatch did not go through", func(c *contract.Contract, _ books) error {
		if c.Wave().Running().Resend = s.now(); errors.Is(err, forge.ErrUnclear) {
			c.Wave().Running().Resend = s.now().Add(min(unclearResend, s.settings().IdleTimeout))
		}
		return nil
	}), errMoved))
}

// refusedStart is a reason, found on the way, not to start a wave.
type refusedStart contract.Block

func (r refusedStart) Error() string { return r.Detail }

func (s *session) assign(ctx context.Context, number int, person string) error {
	issue, err := s.reread(ctx, number)
	if err != nil || slices.ContainsFunc(issue.Assignees, forge.User{Login: person}.Is) {
		return err
	}
	return s.do(ctx, "assign", voice.Subject(number), "the wave goes to "+person, func(ctx context.Context) error {
		return s.v.Repo.EditIssue(ctx, number, forge.IssueEdit{Assignees: append(issue.Assignees, person)})
	})
}

func (s *session) dispatch(ctx context.Context, e store.Entry) error {
	c, branch := e.Contract, contract.Branch(e.Issue)
	if s.baseHead(c) == "" {
		return refusedStart{Reason: contract.CannotStart, Detail: "Its base " + markdown.Code(s.base(c)) + " no longer exists. Restore it, or name another and give `/amend`."}
	}
	tip, err := s.cut(ctx, c)
	if err == nil {
		err = s.checkWorkflows(ctx, c, tip)
	}
	if err != nil {
		return err
	}
	a := c.Wave().Running()
	route, _ := s.route(a.Route)
	inputs := map[string]string{"wave": strconv.Itoa(e.Issue), "attempt": strconv.Itoa(a.Number)}
	maps.Copy(inputs, route.Inputs)
	s.mem.wake(e.Issue, a.Resend)
	return s.do(ctx, "dispatch", a.Workflow+" on "+branch, fmt.Sprintf("attempt %d, route %s", a.Number, a.Route), func(ctx context.Context) error {
		return s.v.Repo.Dispatch(ctx, a.Workflow, branch, inputs)
	})
}

// cut puts the wave's branch at the base's head, unless it holds work, and returns its tip.
func (s *session) cut(ctx context.Context, c *contract.Contract) (string, error) {
	ref, base := "refs/heads/"+contract.Branch(c.Issue()), s.baseHead(c)
	old := s.v.Refs.Targets[ref]
	if old != "" && old == s.tip(c) {
		if empty, err := s.history.Contains(ctx, base, old); err != nil || !empty || old == base {
			return old, err
		}
	}
	err := s.do(ctx, "cut branch", contract.Branch(c.Issue()), "from "+s.base(c)+" at "+forge.Short(base), func(ctx context.Context) error {
		return s.v.Git.Push(ctx, gitremote.Update{Ref: ref, Old: old, New: base}, nil)
	})
	if err == nil {
		s.v.Refs.Targets[ref] = base
	}
	return base, err
}

// checkWorkflows refuses a branch whose workflows are not the base's, since its own would run, with
// the repository's secrets. One that is merely behind is brought up to date where a pull request allows.
func (s *session) checkWorkflows(ctx context.Context, c *contract.Contract, tip string) error {
	for updated := false; ; updated = true {
		changed, err := forge.ChangedPaths(ctx, s.v.Repo, s.baseHead(c), tip)
		differing := scope.NewSet(guard.Workflows()...).Filter(changed)
		if err != nil || len(differing) == 0 {
			return err
		}
		pulls, err := s.pullsOf(ctx, c.Issue())
		if err != nil {
			return err
		}
		if pull := openPull(pulls, c.Issue()); pull.Number > 0 && !updated {
			if current, err := s.history.Contains(ctx, tip, s.baseHead(c)); err != nil {
				return err
			} else if !current {
				if moved, _ := s.updatePull(ctx, pull, tip); moved { // if it fails, the refusal says what to do
					tip = s.tip(c)
					continue
				}
			}
		}
		return refusedStart{Reason: contract.WorkflowsDiffer, Detail: fmt.Sprintf(
			"The workflow files on %s differ from those on %s (%s), and the branch's own copy would run. Make them the same, or finish the wave by hand.",
			markdown.Code(contract.Branch(c.Issue())), markdown.Code(s.base(c)), some(differing))}
	}
}
