package engine

import (
	"context"
	"log/slog"

	"landfall/internal/change"
	"landfall/internal/view"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/homes"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/render"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// reader is what one call reads a repository with: its view, its ledger and its observer.
type reader struct {
	engine *Engine
	view   *view.View
	ledger *store.Ledger
	seen   *observe.Observer
	watch  *observe.LedgerWatch
	homes  []*homes.Link
	// whole is the last head of the ledger that this call has found whole, or has made from one that was.
	whole string
	// loss is what its last check found, if anything.
	loss *observe.Loss
}

func (e *Engine) newReader(v *view.View, apply *change.Applier, memory *observe.Memory) *reader {
	repo := e.repository(v)
	ledger := store.Open(v, apply, e.objects, &repo.files)
	return &reader{
		engine: e, view: v, ledger: ledger, seen: observe.New(v, ledger, memory, e.now, e.opts.Secrets), watch: &repo.watch,
		homes: e.homes.Links(v, ledger, apply),
	}
}

// read starts a call that writes nothing.
func (e *Engine) read(v *view.View) *reader {
	return e.newReader(v, change.NewApplier(true, slog.New(slog.DiscardHandler)), observe.NewMemory())
}

// facts are those that cost no request beyond the ledger.
func (r *reader) facts(ctx context.Context) (decide.Facts, error) {
	ledger, err := r.ledger.Snapshot(ctx)
	if err != nil {
		return decide.Facts{}, err
	}
	shared, err := r.sharedPools(ctx)
	return decide.Facts{
		Now: r.engine.now(), Config: r.view.Config, Ledger: ledger, Shared: shared, Watched: r.view.Watched(),
		Availability: r.engine.snapshots.Snapshot(ctx), Answers: decide.NewAnswers(r.view.Refs),
	}, err
}

// checkLedger refuses a ledger that has been deleted or rewound.
func (r *reader) checkLedger(ctx context.Context, thorough bool) error {
	loss, err := r.seen.Lost(ctx, r.watch, thorough)
	r.loss = loss
	if loss != nil {
		return change.RefuseAs(command.LedgerLost, "%s", render.LedgerLost(loss.Deleted, loss.Commit))
	}
	if err == nil {
		r.whole = r.ledger.Head()
	}
	return err
}

// extended notes that the ledger's head is this call's own commit on a whole one.
func (r *reader) extended() {
	r.whole = r.ledger.Head()
	r.watch.Saw(r.whole, r.view.Refs.At)
}

// standings is the open waves as the ledger has them now, and the scheduler's view of them.
type standings struct {
	facts decide.Facts
	queue schedule.Board
	plan  schedule.Plan
}

func (r *reader) standings(ctx context.Context) (standings, error) {
	facts, err := r.facts(ctx)
	if err != nil {
		return standings{}, err
	}
	queue, questions := decide.Queue(facts)
	if len(questions) > 0 {
		if err := r.seen.Answer(ctx, &facts.Answers, questions); err != nil {
			return standings{}, err
		}
		queue, _ = decide.Queue(facts) // an issue that cannot be read counts as open
	}
	return standings{facts: facts, queue: queue, plan: decide.Plan(queue)}, nil
}

// of is where one wave stands. Every text about a wait is made from it.
func (s standings) of(e store.Entry) render.Standing {
	settings := s.facts.Config.Waves
	standing := render.Standing{
		Issue: e.Issue, Wave: e.Contract, Wait: decide.WaitOf(e, s.facts.Ledger, s.plan), Now: s.facts.Now,
		Attempts: settings.Attempts, Budget: settings.Budget, Outages: s.facts.Ledger.Routes.Outages,
		Throttles: s.facts.Ledger.Routes.Throttles,
	}
	if c := e.Contract; c != nil {
		standing.Base = wave.Base(s.facts.Refs, c)
		standing.Line = s.facts.Ledger.State.Line(standing.Base)
		if c.HoldsLocks() {
			standing.Locks = decide.Locks(settings, c)
		}
	}
	return standing
}

func (s standings) verdict(c *contract.Contract) schedule.Verdict {
	return s.queue.Classify(c.Issue(), c.Identities.Scope)
}
