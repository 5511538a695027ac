package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// round is where one turn of the loop looks.
type round struct {
	look   map[int]bool
	orders []decide.Order
	// follow is set where convergence has just seen the watched branches.
	follow   bool
	pollRuns bool
}

// roundResult has the replies to a round's orders, and the waves that its writes call for another look at.
type roundResult struct {
	replies []decide.Reply
	again   map[int]bool
	// reschedule asks for another round though no wave needs a look.
	reschedule bool
}

// round is the loop: observe, decide, one commit, act.
func (p *pass) round(ctx context.Context, r round) (roundResult, error) {
	news, err := p.readBranches(ctx, r.follow)
	if err != nil {
		return roundResult{}, err
	}
	decision, err := p.commit(ctx, r, news)
	if err != nil {
		return roundResult{}, err
	}
	result := roundResult{replies: decision.Replies}
	// Other repositories wait for this, so it comes before the effects.
	result.reschedule = p.syncPools(ctx, decision.Shared)
	looked := slices.Sorted(maps.Keys(decision.Looked))
	for _, issue := range looked {
		p.owe(issue, p.guard(ctx, issue))
	}
	result.again, err = p.makeEffects(ctx, decision)
	if err != nil {
		return result, err
	}
	// A landing can come together with its revert, which only the next round finds a landed wave for.
	for _, w := range decision.Update.Waves {
		if w.Before.Open() && w.After.Phase == contract.Landed && slices.ContainsFunc(news.arrivals, observe.Arrival.Reverts) {
			result.again[w.After.Issue()] = true
			return result, news.err
		}
	}
	return result, p.finishBranches(ctx, news)
}

// errLedgerMoved ends a decision whose ledger is out of date, and saves the push that would show it.
var errLedgerMoved = errors.New("the ledger has moved")

// record commits what plan returns, and never to a ledger that has been deleted or rewound since it was checked.
func (p *pass) record(ctx context.Context, plan func() (store.Update, error)) (err error) {
	const mostRestarts = 100
	for range mostRestarts {
		p.ledger.Follow()
		head := p.ledger.Head()
		err = p.ledger.Commit(ctx, func() (store.Update, error) {
			if err := p.recheckLedger(ctx, head); err != nil {
				return store.Update{}, err
			}
			return plan()
		})
		if !errors.Is(err, errLedgerMoved) {
			break
		}
	}
	if err == nil {
		p.extended()
	}
	return err
}

// recheckLedger is for a transaction that began at a head, and may have lost races since.
func (p *pass) recheckLedger(ctx context.Context, began string) error {
	head := p.ledger.Head()
	if head != began { // whoever won has seen refs that are newer than ours
		if err := p.seen.Refresh(ctx); err != nil {
			return err
		}
	}
	if head == p.whole {
		return nil
	}
	err := p.checkLedger(ctx, false)
	if err == nil && p.ledger.Head() != head {
		return errLedgerMoved
	}
	return err
}

// commit decides, and records all the decision's transitions together.
func (p *pass) commit(ctx context.Context, r round, news branchNews) (decision decide.Decision, err error) {
	var unknown map[int]error
	err = p.record(ctx, func() (store.Update, error) {
		facts, err := p.roundFacts(ctx, r, news)
		if err != nil {
			return store.Update{}, err
		}
		unknown = facts.Unknown
		decision, err = p.decide(ctx, facts)
		if err == nil {
			err = p.takeLanes(ctx, facts.Shared, decision.Shared)
		}
		return decision.Update, err
	})
	if err != nil {
		return decide.Decision{}, err
	}
	clear(p.misfires)
	for issue, next := range decision.Looked {
		p.touch(issue)
		p.seen.Memory.Wave(issue).Next = next
	}
	for _, w := range decision.Update.Waves {
		touched := p.touch(w.After.Issue())
		touched.changed, touched.admitted = true, touched.admitted || !w.Before.Exists()
	}
	for issue, err := range unknown {
		p.owe(issue, err)
	}
	return decision, nil
}

// roundFacts gathers what a decision starts from.
func (p *pass) roundFacts(ctx context.Context, r round, news branchNews) (decide.Facts, error) {
	facts, err := p.facts(ctx)
	if err != nil {
		return facts, err
	}
	facts.Orders, facts.Reverts, facts.Converged, facts.PollRuns = r.orders, news.reverts, news.converged, r.pollRuns
	facts.Tried, facts.Misfires, facts.TakesLanes = p.tried, p.misfires, p.takesLanes
	facts.Look, facts.Finished = map[int]decide.Look{}, map[int]store.Entry{}
	named := slices.Concat(slices.Collect(maps.Keys(r.look)), news.concerned)
	var waves []*contract.Contract
	for _, issue := range named {
		look := decide.Look{Commits: slices.Contains(news.concerned, issue)}
		if e, open := facts.Ledger.Entry(issue); open && e.Sound() {
			waves = append(waves, e.Contract)
			look.Base = slices.ContainsFunc(news.arrivals, func(a observe.Arrival) bool { return a.Branch == wave.Base(facts.Refs, e.Contract) })
		}
		facts.Look[issue] = look
	}
	if err := p.seen.Comments.ListFor(ctx, waves); err != nil {
		return facts, err
	}
	for _, c := range waves {
		if p.amendedUnseen(ctx, facts.Ledger, c) {
			facts.Look[c.Issue()] = decide.Look{Commits: true}
		}
	}
	for _, order := range r.orders {
		named = append(named, order.Issue)
	}
	for _, revert := range news.reverts {
		named = append(named, revert.Issue)
	}
	for _, line := range facts.Ledger.State.Lines {
		named = append(named, line.Waves()...)
	}
	for _, issue := range named {
		if facts.Ledger.IsOpen(issue) {
			continue
		}
		facts.Finished[issue], err = p.ledger.Find(ctx, issue)
		if err != nil {
			return facts, err
		}
	}
	return facts, nil
}

// amendedUnseen reports whether an amendment may have changed the verdict on commits that have already landed.
func (p *pass) amendedUnseen(ctx context.Context, ledger store.Snapshot, c *contract.Contract) bool {
	e, _ := ledger.Entry(c.Issue())
	if len(c.Wave().Amendments) == 0 || p.seen.Memory.Wave(e.Issue).File == string(e.Data) {
		return false
	}
	remembered, _ := p.seen.Guard.Remembered(ctx, c) // in doubt they are judged again
	return !remembered
}

// decide answers a decision's questions until it has none.
func (p *pass) decide(ctx context.Context, facts decide.Facts) (decide.Decision, error) {
	const mostQuestionings = 200
	for range mostQuestionings {
		decision := decide.Decide(facts)
		if setAside(&facts, decision.Err) {
			continue
		}
		if len(decision.Questions) == 0 {
			// Reports that have been posted are forgotten with the next commit, to save one of their own.
			for i, f := range decision.Update.State.Finished {
				decision.Update.State.Finished[i].Owed = f.Owed && !p.seen.Memory.Concluded(f)
			}
			return decision, decision.Err
		}
		if err := p.seen.Answer(ctx, &facts.Answers, decision.Questions); err != nil {
			return decision, err
		}
		if p.seen.LedgerMoved() {
			return decision, errLedgerMoved
		}
		p.guardLanded(ctx, &facts.Answers, decision.Questions)
	}
	return decide.Decision{}, fmt.Errorf("the decision still has questions after %d answers: %w", mostQuestionings,
		forge.ErrUnavailable)
}

// setAside takes a wave for damaged if the table has refused one of its events, so that it stops no other.
func setAside(facts *decide.Facts, err error) bool {
	refused, found := errors.AsType[*wave.RefusedError](err)
	i := slices.IndexFunc(facts.Ledger.Open, func(e store.Entry) bool { return found && e.Issue == refused.Issue && e.Sound() })
	if i < 0 {
		return false
	}
	facts.Ledger.Open = slices.Clone(facts.Ledger.Open)
	e := &facts.Ledger.Open[i]
	e.Fault = fmt.Errorf("%s: %w: %w", e.Path, ledger.ErrDamaged, refused)
	facts.Unknown[e.Issue] = e.Fault
	return true
}
