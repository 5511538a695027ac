package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/internal/view"
	"landfall/waves/internal/act"
	"landfall/waves/internal/command"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/render"
	"landfall/waves/internal/store"
)

// maxRounds bounds how often one pass goes round after its own writes.
const maxRounds = 50

// Outcome is what a pass has to tell beside its changes. It is valid beside an error.
type Outcome struct {
	// Baselines holds the last that was heard of each base whose proofs have failed.
	Baselines []store.Baseline
	// Warnings are for the operator.
	Warnings []string
}

// Pass brings every wave up to date with the forge, and starts those that can start. Events only
// say where to look first. A wave that fails stops no other, and a second pass changes nothing.
func (e *Engine) Pass(ctx context.Context, v *view.View, apply *change.Applier, events ...forge.Event) (Outcome, error) {
	if v.Head() == "" {
		return Outcome{}, nil
	}
	if len(events) == 0 {
		events = []forge.Event{{Kind: forge.EventTick}}
	}
	repo := e.repository(v)
	repo.mu.Lock()
	defer repo.mu.Unlock()
	p := e.newPass(v, apply, repo.memory)
	p.takesLanes = true
	err := p.follow(ctx, events)
	var outcome Outcome
	if refusal, lost := errors.AsType[*change.Refusal](err); lost && refusal.Code == command.LedgerLost {
		outcome.Warnings, err = []string{markdown.Line(render.Plain(refusal.Text))}, nil
		if p.loss != nil && !p.loss.Deleted && p.loss.Commit != v.Refs.Targets[observe.LostRef] {
			err = p.write.RecordLoss(ctx, p.loss.Commit)
		}
	} else if err == nil {
		err = p.write.ForgetLoss(ctx) // the branch may have been pushed again by hand
	}
	warnings, poolErr := p.poolFaults()
	outcome.Warnings, err = append(outcome.Warnings, warnings...), errors.Join(err, poolErr)
	if p.seen.Runs.Refused != nil {
		outcome.Warnings = append(outcome.Warnings,
			fmt.Sprintf("only a timeout can show that a wave's run has died: %v", p.seen.Runs.Refused))
	}
	ledger, readErr := p.ledger.Snapshot(ctx)
	if readErr != nil {
		return outcome, errors.Join(err, readErr)
	}
	repo.memory.Trim(ledger, e.now())
	outcome.Baselines = ledger.State.Baselines
	outcome.Warnings = append(outcome.Warnings, faults(ledger)...)
	for _, route := range v.Config.Waves.Routes {
		if outage, out := ledger.Routes.Outages[route.Name]; out {
			outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("the route %s is out of service: %s", route.Name, outage.Reason))
		}
	}
	return outcome, err
}

// faults names the ledger's files that are damaged or too new.
func faults(ledger store.Snapshot) []string {
	all := []error{ledger.State.Fault, ledger.Routes.Fault}
	for _, e := range ledger.Open {
		all = append(all, e.Fault)
	}
	texts := []string{}
	for _, fault := range all {
		if fault != nil {
			texts = append(texts, fault.Error())
		}
	}
	return texts
}

// pass is one run of the loop, for events or for commands.
type pass struct {
	*reader
	apply *change.Applier
	write *act.Writer

	// tried holds the effects that have been made, and misfires the failed launches that have yet to be decided on.
	tried    map[decide.EffectID]decide.Result
	misfires map[int]decide.Result
	// postponed holds the dispatches that are to be made last.
	postponed []decide.Effect
	touched   map[int]*progress
	// takesLanes is set in the bot's own pass, which alone writes to the shared pools.
	takesLanes   bool
	poolWarnings []string
	poolErr      error
}

// progress is what a pass has done with one wave.
type progress struct {
	// changed says that its file was rewritten, and admitted that it had none before.
	changed, admitted bool
	// looked and concluded are its file as it was when it was last decided on, and when its end was shown.
	looked, concluded string
	// checked is the guard's fingerprint, if all its verdicts have passed.
	checked string
	// err is why some of its work is still owed.
	err error
}

func (e *Engine) newPass(v *view.View, apply *change.Applier, memory *observe.Memory) *pass {
	r := e.newReader(v, apply, memory)
	return &pass{
		reader: r, apply: apply, write: act.New(v, apply, r.seen, e.opts.Secrets),
		tried: map[decide.EffectID]decide.Result{}, misfires: map[int]decide.Result{}, touched: map[int]*progress{},
	}
}

func (p *pass) touch(issue int) *progress {
	if p.touched[issue] == nil {
		p.touched[issue] = &progress{}
	}
	return p.touched[issue]
}

// owe notes that some of a wave's work has failed, and has the next pass look at it again.
func (p *pass) owe(issue int, err error) {
	if err != nil {
		p.touch(issue).err = errors.Join(p.touch(issue).err, err)
		p.seen.Memory.Wake(issue, p.engine.now())
	}
}

// follow is a pass for events.
func (p *pass) follow(ctx context.Context, events []forge.Event) error {
	agenda, err := p.seen.Sweep(ctx, events)
	if err != nil {
		return err
	}
	if err := p.checkLedger(ctx, len(agenda.Ready) > 0); err != nil {
		return err
	}
	for issue := range agenda.Look {
		p.seen.Memory.Wake(issue, p.engine.now()) // until it has been looked at
	}
	labelled, readErr := p.readLabels(ctx, agenda.Ready)
	first := round{look: agenda.Look, follow: agenda.Follow, pollRuns: agenda.PollRuns, orders: ordersOf(labelled)}
	var replies []decide.Reply
	if p.ledger.Head() != "" || len(first.look)+len(first.orders)+len(p.view.Cursors.Names(observe.Cursors)) > 0 {
		p.auditPools(ctx)
		replies, err = p.run(ctx, first, true)
	}
	labelErr := errors.Join(readErr, p.answerLabels(ctx, labelled, replies))
	if labelErr == nil { // or the next sweep would not show the label again
		p.seen.Memory.Swept(agenda)
	}
	return errors.Join(err, labelErr)
}

// run goes round until nothing more follows from its own writes, and then shows the result. wide also
// shows the queued waves whose waits have changed. The replies are nil unless the orders' commit was made.
func (p *pass) run(ctx context.Context, first round, wide bool) ([]decide.Reply, error) {
	replies, err := p.rounds(ctx, first)
	failures := []error{err, p.recordOwed(ctx, err == nil)}
	for {
		failures = append(failures, p.show(ctx, wide))
		if len(p.postponed) == 0 {
			break
		}
		// A dispatch can cancel the run whose token this pass has, so nothing follows one unless it fails.
		launches := p.postponed
		p.postponed = nil
		p.launch(ctx, launches)
		if len(p.misfires) == 0 {
			break
		}
		_, err := p.rounds(ctx, round{look: map[int]bool{}})
		failures = append(failures, err)
	}
	for _, issue := range slices.Sorted(maps.Keys(p.touched)) {
		if err := p.touched[issue].err; err != nil {
			failures = append(failures, fmt.Errorf("wave %d: %w", issue, err))
		}
	}
	return replies, errors.Join(failures...)
}

// recordOwed puts on the ledger which waves' work has failed. Only a complete pass shows whose no longer does.
func (p *pass) recordOwed(ctx context.Context, complete bool) error {
	failures := map[int]string{}
	for issue, touched := range p.touched {
		if touched.err != nil {
			failures[issue] = markdown.Clip(markdown.Line(redact.Text(touched.err.Error(), p.engine.opts.Secrets...)), 500)
		} else if complete && touched.looked != "" {
			failures[issue] = ""
		}
	}
	plan := func() (store.Update, error) {
		ledger, err := p.ledger.Snapshot(ctx)
		if err != nil {
			return store.Update{}, err
		}
		return decide.Owe(ledger, failures, p.engine.now())
	}
	update, err := plan()
	if err != nil || len(update.Waves) == 0 {
		return err
	}
	for _, w := range update.Waves {
		p.touch(w.After.Issue()).changed = true
	}
	return p.record(ctx, plan)
}

func (p *pass) rounds(ctx context.Context, next round) (replies []decide.Reply, err error) {
	var failures []error
	for i := range maxRounds {
		result, err := p.round(ctx, next)
		failures = append(failures, err)
		if i == 0 {
			replies = result.replies
		}
		if len(result.again) == 0 && !result.reschedule {
			break
		}
		p.seen.Runs.Expire()
		next = round{look: result.again, follow: next.follow}
	}
	return replies, errors.Join(failures...)
}
