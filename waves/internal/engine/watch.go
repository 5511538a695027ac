package engine

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

// nextJobGrace is how long a run may look complete before it is taken to be: on Gitea it also does
// while its next job waits for a runner.
const nextJobGrace = 5 * time.Minute

// runsOn lists the dispatched runs of a workflow on a wave's branch, newest first.
func (s *session) runsOn(ctx context.Context, issue int, workflow string, since time.Time) ([]forge.Run, error) {
	if since = since.Add(-skew); s.runsSince.IsZero() || since.Before(s.runsSince) {
		runs, err := s.v.Repo.Runs(ctx, forge.RunQuery{Since: since})
		if forge.Ignore(err, forge.ErrForbidden) != nil { // then only the timeouts tell of a dead run
			return nil, err
		}
		s.runs, s.runsSince = runs, since
	}
	return slices.DeleteFunc(slices.Clone(s.runs), func(r forge.Run) bool {
		return r.Branch != contract.Branch(issue) || r.Workflow != path.Base(workflow) || r.Event != "workflow_dispatch"
	}), nil
}

// runOf is the run that claimed an attempt, else its newest, else the zero Run. claim may be nil.
func (s *session) runOf(ctx context.Context, issue int, a *contract.Attempt, claim *word.Word) (forge.Run, error) {
	if a.Workflow == "" {
		return forge.Run{}, nil
	}
	runs, err := s.runsOn(ctx, issue, a.Workflow, a.Started)
	runs = slices.DeleteFunc(runs, func(r forge.Run) bool {
		// A run that began after a claim by hand is refused, and its end says nothing of the attempt.
		return r.Number <= a.AfterRun || claim != nil && claim.Run == word.Run{} && r.Started.After(claim.Comment.Created)
	})
	if len(runs) == 0 {
		return forge.Run{}, err
	}
	return runs[max(0, slices.IndexFunc(runs, func(r forge.Run) bool { return claim != nil && r.Number == claim.Run.Number }))], nil
}

// watch ends the running attempt if its worker, its run or the clock says so.
func (s *session) watch(ctx context.Context, e store.Entry) (again bool, err error) {
	a := e.Contract.Wave().Running()
	// The runs are read first: a run's last words come before its end.
	if _, err := s.runOf(ctx, e.Issue, a, nil); err != nil {
		return false, err
	}
	heard, err := word.Listen(ctx, s.v, e.Issue, a.Number)
	if err != nil {
		return false, err
	}
	if heard.End != nil && (heard.End.Kind != word.FailedProof || !a.ByPerson()) {
		return true, s.heed(ctx, e, heard)
	}
	began := a.Started
	if heard.Claim != nil && a.Workflow != "" {
		began = heard.Claim.Comment.Created
	}
	run, err := s.runOf(ctx, e.Issue, a, heard.Claim)
	if err != nil {
		return false, err
	}
	switch {
	case run.Conclusion == forge.RunFailed:
		return true, s.fail(ctx, e, heard, fmt.Sprintf("run %d failed", run.Number))
	case run.Conclusion == forge.RunCancelled && heard.Claim != nil && a.Sent > 1 && run.Updated.Before(a.Resend):
		return true, s.startOver(ctx, e, run)
	case run.Conclusion == forge.RunCancelled && heard.Claim != nil:
		return true, s.fail(ctx, e, heard, fmt.Sprintf("run %d was cancelled", run.Number))
	case run.Conclusion == forge.RunSucceeded || run.Conclusion == forge.RunSkipped:
		if s.passed(e.Issue, run.Updated.Add(min(nextJobGrace, s.settings().IdleTimeout))) {
			return true, s.fail(ctx, e, heard, fmt.Sprintf("run %d ended without `landfall wave finish`", run.Number))
		}
		return false, nil
	case heard.Claim == nil && run.Number > 0 && run.Started.IsZero() && run.Conclusion == "":
		return false, nil // GitHub lists a queued run, and would keep it beside a second one
	case a.Workflow != "" && heard.Claim == nil && (run.Started.IsZero() || run.Conclusion != ""):
		// No runner has come. That is nobody's failure, so the same attempt is sent again.
		if !s.passed(e.Issue, a.Resend) {
			return false, nil
		}
		return false, s.resend(ctx, e)
	case a.Workflow != "" && heard.Claim == nil:
		began = run.Started
	case a.ByPerson():
		// The label is set last, so without it the assignment may have been lost in a crash.
		if issue, err := s.issue(ctx, e.Issue); err != nil || !issue.HasLabel(contract.Building.Label()) {
			if err == nil {
				err = s.launch(ctx, e)
			}
			if err != nil {
				return false, err
			}
		}
	}
	return s.watchClock(ctx, e, heard, began)
}

// passed reports whether a time has come, and otherwise asks for a look at the wave when it does.
func (s *session) passed(issue int, at time.Time) bool {
	if s.now().Before(at) {
		s.mem.wake(issue, at)
		return false
	}
	return true
}

func (s *session) watchClock(ctx context.Context, e store.Entry, heard word.Heard, began time.Time) (bool, error) {
	limits, a := s.settings(), e.Contract.Wave().Running()
	reason := ""
	if s.passed(e.Issue, began.Add(limits.MaxDuration)) {
		reason = "it has run for more than " + span(limits.MaxDuration)
	} else if idle, err := s.idle(ctx, e.Contract, heard, began); err != nil || !idle {
		return false, err
	} else {
		reason = "there has been no sign of life for " + span(limits.IdleTimeout)
	}
	if !a.ByPerson() {
		return true, s.fail(ctx, e, heard, reason)
	}
	text := fmt.Sprintf("%sThis wave still holds its locks, and %s. Give `/done` when the work is finished, or `/cancel` to let other waves at its files.", address(a.Person), reason)
	return false, s.say(ctx, e.Issue, voice.Mark{Kind: "wave", Key: fmt.Sprint("reminder.", a.Number)}, text, reason)
}

// idle reports whether an attempt has shown no sign of life for too long. Pushes are dear to look
// up, so that is done only when nothing else keeps it alive.
func (s *session) idle(ctx context.Context, c *contract.Contract, heard word.Heard, began time.Time) (bool, error) {
	// The forge's times are cut to whole seconds.
	stale := func(sign time.Time) bool { return s.passed(c.Issue(), sign.Add(s.settings().IdleTimeout+time.Second)) }
	if !stale(began) || heard.Claim != nil && !stale(heard.Claim.Comment.Updated) {
		return false, nil
	}
	work, err := s.own(ctx, c, false)
	if err == nil {
		err = s.guardLanded(ctx, c, work)
	}
	if err != nil {
		return false, err
	}
	pushed := []string{s.tip(c)}
	if len(work.Landed) > 0 {
		pushed = append(pushed, work.Landed[len(work.Landed)-1].SHA)
	}
	for _, sha := range pushed {
		if sha == "" || slices.Contains(starts(c), sha) {
			continue
		}
		// A commit's own date can be anything. The guard's first status shows when the push was seen.
		statuses, err := s.v.Repo.Statuses(ctx, sha)
		if i := slices.IndexFunc(statuses, func(st forge.Status) bool { return st.Context == guard.Context }); err != nil || i >= 0 && !stale(statuses[i].Created) {
			return false, err
		}
	}
	return true, nil
}

// drain frees the lanes of cancelled waves whose runs have ended or timed out.
func (s *session) drain(ctx context.Context, poll bool) error {
	state, err := s.readState(ctx)
	if err != nil {
		return err
	}
	var over []store.Drain
	for _, d := range state.Draining {
		ended := !s.now().Before(d.Until)
		if !ended && poll {
			run, err := s.runOf(ctx, d.Issue, &d.Attempt, nil)
			if err != nil {
				return err
			}
			ended = run.Conclusion != ""
		}
		if ended {
			over = append(over, d)
		}
	}
	if len(over) == 0 {
		return nil
	}
	return s.transact(ctx, func(b books) error {
		for _, d := range over {
			b.state.Draining = slices.DeleteFunc(b.state.Draining, func(o store.Drain) bool { return o.Issue == d.Issue && o.Attempt.Number == d.Attempt.Number })
			b.Describe("free lane", d.Attempt.Route, "the run of the cancelled wave "+voice.Subject(d.Issue)+" is over")
		}
		return nil
	})
}
