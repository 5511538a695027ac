package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/history"
	"landfall/waves/internal/proof"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

func (s *session) route(name string) (config.Route, bool) {
	routes := s.settings().Routes
	if i := slices.IndexFunc(routes, func(r config.Route) bool { return r.Name == name }); i >= 0 {
		return routes[i], true
	}
	return config.Route{Name: name, Pool: name}, false
}

// heed turns a worker's last word into a transition.
func (s *session) heed(ctx context.Context, e store.Entry, heard word.Heard) error {
	// The word may be newer than the refs, and speaks of what was pushed before it.
	if err := s.refresh(ctx); err != nil {
		return err
	}
	switch end := heard.End; end.Kind {
	case word.Finish:
		return s.finish(ctx, e, heard)
	case word.NoCapacity:
		return s.moveSideways(ctx, e, heard)
	case word.RedBaseline:
		return s.blockOnBaseline(ctx, e, heard)
	case word.FailedProof:
		return s.fail(ctx, e, heard, "these proofs failed: "+strings.Join(end.Proofs, ", "))
	}
	return s.fail(ctx, e, heard, "the worker gave up")
}

// endAttempt closes the running attempt with what its worker said, and lets the governor learn from it.
func (s *session) endAttempt(ctx context.Context, c *contract.Contract, b books, heard word.Heard, outcome contract.Outcome, reason string) error {
	a := c.Wave().Running()
	a.Outcome, a.Reason, a.Ended, a.Units = outcome, reason, s.now(), heard.Units
	if heard.Claim != nil {
		a.Claimed = heard.Claim.Comment.Created.UTC()
	}
	if heard.End != nil {
		a.Notes = redact.Text(heard.End.Notes, s.opts.Secrets...)
		// The bot may hear of the end much later.
		if said := heard.End.Comment.Created.UTC(); said.After(a.Started) && said.Before(a.Ended) {
			a.Ended = said
		}
	}
	route, known := s.route(a.Route)
	if !known || a.Task != contract.Build {
		return nil
	}
	if outcome == contract.Succeeded {
		b.routes.Succeeded(route.Pool, a.Ended)
	}
	live, err := s.shelf.Live(ctx, b)
	b.routes.Record(route, sample(live, c.Issue(), a, heard))
	return err
}

// sample measures an attempt from its claim to its last count of units.
func sample(live []store.Entry, issue int, a *contract.Attempt, heard word.Heard) governor.Sample {
	began, lanes := a.Started, 0
	if heard.Claim != nil && a.Workflow != "" {
		began = heard.Claim.Comment.Created
	}
	for _, e := range live {
		if e.Contract != nil && lane(e.Contract) == a.Route {
			lanes++
		}
	}
	return governor.Sample{
		At: heard.Measured.UTC(), Lanes: max(lanes, a.Lanes), Units: heard.Units,
		Wall: max(heard.Measured.Sub(began), time.Second), Key: fmt.Sprint(issue, "/", a.Number),
	}
}

func (s *session) finish(ctx context.Context, e store.Entry, heard word.Heard) error {
	work, err := s.own(ctx, e.Contract, true)
	if err != nil {
		return err
	}
	return s.move(ctx, e, "review", "the worker has finished", func(c *contract.Contract, b books) error {
		builder := c.Wave().Running().Builder()
		err := s.endAttempt(ctx, c, b, heard, contract.Succeeded, "the worker finished")
		s.enterReview(c, work, "builder:"+builder, "the worker finished")
		return err
	})
}

func (s *session) enterReview(c *contract.Contract, work history.Work, evidence, note string) {
	w := c.Wave()
	w.Head, w.Commits, w.Correction = s.tip(c), history.IDs(slices.Concat(work.Landed, work.Pending)), nil
	if c.Phase != contract.Review {
		c.Enter(contract.Review, s.now(), evidence, note)
	}
}

// fail spends an attempt. The wave queues for a correction, or with no attempts left is blocked.
func (s *session) fail(ctx context.Context, e store.Entry, heard word.Heard, reason string) error {
	correction, err := s.evidence(ctx, e.Contract, reason)
	if err != nil {
		return err
	}
	if heard.End != nil {
		correction.Output = redact.Text(heard.End.Notes, s.opts.Secrets...)
	}
	return s.move(ctx, e, "fail", reason, func(c *contract.Contract, b books) (err error) {
		w := c.Wave()
		if w.Running() != nil {
			err = s.endAttempt(ctx, c, b, heard, contract.Failed, reason)
		} else if last := w.Last(); last != nil { // the work was called done, and did not hold up
			last.Outcome, last.Reason = contract.Failed, reason
		}
		if w.Spent, w.Correction = w.Spent+1, &correction; w.Spent < s.settings().Attempts {
			c.Enter(contract.Queued, s.now(), fmt.Sprint("attempt:", correction.Attempt), reason)
		} else {
			s.enterBlocked(c, contract.Block{
				Reason: contract.AttemptsSpent, Detail: fmt.Sprintf("Its attempts are spent (%d). The last one failed: %s.", w.Spent, markdown.Code(reason)),
			})
		}
		return err
	})
}

// evidence gathers what a correction attempt is told.
func (s *session) evidence(ctx context.Context, c *contract.Contract, failure string) (contract.Correction, error) {
	const mostCommits = 200
	correction := contract.Correction{Attempt: c.Wave().LastNumber(), Failure: failure}
	pulls, err := s.pullsOf(ctx, c.Issue())
	if err != nil {
		return correction, err
	}
	correction.Pull = openPull(pulls, c.Issue()).Number
	commits, err := s.history.Range(ctx, s.tip(c), s.baseHead(c))
	for _, commit := range commits[max(0, len(commits)-mostCommits):] {
		correction.Commits = append(correction.Commits, commit.SHA+" "+markdown.Clip(commit.Subject(), 200))
	}
	return correction, err
}

// moveSideways rests the route's pool and queues the wave for another, at no cost to its attempts.
func (s *session) moveSideways(ctx context.Context, e store.Entry, heard word.Heard) error {
	const reason = "the worker ran out of capacity"
	return s.move(ctx, e, "queue", reason, func(c *contract.Contract, b books) error {
		a := c.Wave().Running()
		err := s.endAttempt(ctx, c, b, heard, contract.NoCapacity, reason)
		if route, known := s.route(a.Route); known {
			b.routes.Rest(route.Pool, a.Ended, heard.End.Until)
		}
		c.Wave().Route, c.Wave().Agent = "", ""
		c.Enter(contract.Queued, s.now(), fmt.Sprint("attempt:", a.Number), reason)
		return err
	})
}

func (s *session) blockOnBaseline(ctx context.Context, e store.Entry, heard word.Heard) error {
	return s.move(ctx, e, "block", contract.BaselineFailed, func(c *contract.Contract, b books) error {
		base, proofs := c.Wave().Running().BaseCommit, heard.End.Proofs
		err := s.endAttempt(ctx, c, b, heard, contract.RedBaseline, "the base fails its proofs")
		s.enterBlocked(c, contract.Block{Reason: contract.BaselineFailed, Commit: base, Detail: fmt.Sprintf(
			"Before any work began, %s at %s failed %s.", markdown.Code(s.base(c)), markdown.Code(forge.Short(base)), markdown.Codes(proofs))})
		b.state.SetBaseline(store.Baseline{Branch: s.base(c), Commit: base, Red: true, Issue: c.Issue(), Proofs: proofs, At: s.now()})
		return err
	})
}

// watchBaseline notes that a red base has recovered, once a later attempt has proved it.
func (s *session) watchBaseline(ctx context.Context, c *contract.Contract) error {
	state, err := s.readState(ctx)
	if err != nil {
		return err
	}
	a := c.Wave().Last()
	i := slices.IndexFunc(state.Baselines, func(b store.Baseline) bool { return b.Red && b.Branch == s.base(c) })
	if a == nil || i < 0 || a.Started.Before(state.Baselines[i].At) {
		return nil
	}
	red := state.Baselines[i]
	failed, missing, err := s.proofsOn(ctx, a.BaseCommit, red.Proofs)
	if err != nil || len(failed)+len(missing) > 0 {
		return err
	}
	return s.transact(ctx, func(b books) error {
		if !slices.ContainsFunc(b.state.Baselines, func(now store.Baseline) bool { return now.Red && now.At.Equal(red.At) }) {
			return errNothing
		}
		b.state.SetBaseline(store.Baseline{Branch: red.Branch, Commit: a.BaseCommit, Issue: c.Issue(), Proofs: red.Proofs, At: s.now()})
		b.Describe("note", red.Branch, "the base passes its proofs again")
		return nil
	})
}

// proofsOn sorts out the proofs that have not passed on a commit.
func (s *session) proofsOn(ctx context.Context, sha string, names []string) (failed, missing []string, err error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	statuses, err := s.v.Repo.Statuses(ctx, sha)
	for _, name := range names {
		switch status, _ := forge.LatestStatus(statuses, proof.Context(name)); status.State {
		case forge.Success:
		case forge.Failure, forge.Errored:
			failed = append(failed, name)
		default:
			missing = append(missing, name)
		}
	}
	return failed, missing, err
}
