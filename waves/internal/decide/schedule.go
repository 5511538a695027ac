package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// ownMachine is the route of a wave that an agent has claimed. No config can have it, so such a wave
// keeps its place in the queue and is given no lane.
const ownMachine = "(own machine)"

// Locks is what a wave locks while it holds its locks.
func Locks(settings config.Waves, c *contract.Contract) []string {
	return schedule.Board{Shared: settings.Shared, Solo: settings.Solo}.Locks(c.Identities.Scope)
}

// Queue is the scheduler's view of the ledger as it stands. It asks for the issues under After.
func Queue(f Facts) (schedule.Board, []Question) {
	b := &board{Facts: &f, out: Decision{Update: store.Update{State: f.Ledger.State}}}
	queue := b.queue(f.Ledger.Routes)
	return queue, b.out.Questions
}

func (b *board) queue(routes *governor.State) schedule.Board {
	open := b.open()
	queue := routes.Board(b.sharedPools(open, routes), b.Config.Waves, b.Availability, b.Now)
	for _, e := range open {
		if e.Contract != nil {
			queue.Waves = append(queue.Waves, b.place(e))
		}
	}
	for _, d := range b.out.Update.State.Draining {
		queue.Waves = append(queue.Waves, schedule.Wave{Issue: d.Issue, Lane: d.Attempt.Route, Cancelled: true})
	}
	return queue
}

func (b *board) place(e store.Entry) schedule.Wave {
	c, w := e.Contract, e.Contract.Wave()
	place := schedule.Wave{
		Issue: e.Issue, Scope: c.Identities.Scope, Locks: c.HoldsLocks(), Lane: c.Lane(),
		Queued:   c.Phase == contract.Queued && e.Sound(),
		QueuedAt: w.QueuedAt, Priority: w.Priority, Passed: w.Passed, Held: w.HeldFromStart(), Route: w.Route, Difficulty: w.Difficulty,
	}
	if w.Agent != "" {
		place.Route = ownMachine
	}
	if w.Planning != nil {
		place.Route = cmp.Or(b.Config.Waves.Planner, "waves.planner")
	}
	if issue, known := b.Issues[e.Issue]; known && (issue.Deleted || closedSinceAdmission(c, issue)) {
		place.Queued = false // the next look ends it
	}
	if !place.Queued || w.Planning != nil { // After holds back the work, and not its plan
		return place
	}
	for _, number := range w.After {
		issue, known := b.Issues[number]
		if !known {
			b.ask(Question{Ask: AskIssue, Issue: number})
		}
		if !known || issue.Open {
			place.After = append(place.After, number)
		}
	}
	return place
}

// Plan is the scheduler's plan, with the waves that agents have claimed, which need no lane.
func Plan(queue schedule.Board) schedule.Plan {
	queue.Waves = slices.Clone(queue.Waves)
	claims := schedule.Plan{Waits: map[int]schedule.Wait{}}
	for i, w := range queue.Waves {
		if !w.Queued || w.Route != ownMachine || len(queue.Routes) == 0 {
			continue
		}
		start, wait := queue.Claim(w.Issue)
		if wait != nil {
			claims.Waits[w.Issue] = *wait
			continue
		}
		claims.Starts = append(claims.Starts, start)
		queue.Waves[i].Queued, queue.Waves[i].Locks = false, true
	}
	plan := schedule.Decide(queue)
	maps.Copy(plan.Waits, claims.Waits)
	plan.Starts = append(claims.Starts, plan.Starts...)
	return plan
}

// schedule starts every wave that can start.
func (b *board) schedule() {
	if !slices.ContainsFunc(b.open(), func(e store.Entry) bool { return e.Sound() && e.Contract.Phase == contract.Queued }) {
		return
	}
	b.unlockWhileAfter()
	plan := Plan(b.queue(b.out.Update.Routes))
	if learned := b.learnFromHeartbeats(plan); learned != nil {
		plan = Plan(b.queue(learned))
		if len(plan.Starts) > 0 { // the samples reach the ledger only with a start
			b.out.Update.Routes = learned
		}
	}
	load, passes := map[string]int{}, map[int]int{}
	for _, e := range b.open() {
		if e.Contract != nil {
			load[e.Contract.Lane()]++
		}
	}
	for _, start := range plan.Starts {
		load[start.Route]++
	}
	room := b.sharedRoom()
	for _, start := range plan.Starts {
		if b.turn(start.Issue).startWithin(room, start.Route, load[start.Route]) {
			for _, issue := range start.Passed {
				passes[issue]++
			}
		}
	}
	for issue, count := range sortedByIssue(passes) {
		b.turn(issue).apply(wave.Overtake{Waves: count}, "a wave with a higher priority went ahead")
	}
	b.awaitTurns(plan)
}

// unlockWhileAfter takes the locks from a retried wave that has to wait for an issue, whose own wave may need them.
func (b *board) unlockWhileAfter() {
	open := func(issue int) bool { return b.Issues[issue].Open }
	for _, e := range b.open() {
		if !e.Sound() || !e.Contract.Wave().KeepsLocks || !slices.ContainsFunc(b.place(e).After, open) {
			continue
		}
		b.turn(e.Issue).apply(wave.Unlock{}, "an issue under After is open")
	}
}

func (t *turn) start(routeName string, lanes int) (started bool) {
	if budgetSpent(t) { // by an attempt that was called off, and has only now stopped
		return false
	}
	route, _ := t.route(routeName)
	_, issueKnown := t.ownIssue()
	task := contract.Build
	if t.c.Wave().Planning != nil {
		task = contract.Plan
	}
	attempt, known := t.newAttempt(task, route)
	// The base is read after the locks and issues, so that it holds the work that was waited for.
	if !t.currentRefs() || !issueKnown || !known || t.Unknown[t.issue] != nil {
		return false
	}
	if routeName != "" {
		attempt.Lanes = lanes
	}
	t.closeDrains(attempt)
	t.apply(wave.Start{Attempt: attempt}, strings.TrimSuffix(fmt.Sprintf("attempt %d, %s", attempt.Number, attempt.Builder()), ", "))
	t.next = Next{}
	t.passed(t.Now.Add(min(t.Config.Waves.IdleTimeout, t.Config.Waves.MaxDuration)))
	t.launch()
	t.out.Looked[t.issue] = t.next
	return true
}

// learnFromHeartbeats returns the routes' state with the running attempts' samples, where a wave waits
// for a lane that they could earn. It is nil if there are none.
func (b *board) learnFromHeartbeats(plan schedule.Plan) *governor.State {
	wanted := map[string]bool{}
	for _, wait := range plan.Waits {
		for _, name := range wait.Routes {
			wanted[name] = wanted[name] || wait.Kind == schedule.WaitLane
		}
	}
	var learned *governor.State
	for _, e := range b.open() {
		if !e.Sound() || e.Contract.Wave().Running() == nil {
			continue
		}
		route, _ := b.route(e.Contract.Lane())
		if !route.Learn || !wanted[route.Name] || b.out.Update.Routes.Cap(route) >= route.Lanes {
			continue
		}
		a := e.Contract.Wave().Running()
		if log, _ := b.turn(e.Issue).log(a.Number); log.Units > 0 {
			if learned == nil {
				learned = b.out.Update.Routes.Clone()
			}
			learned.Record(route, b.sample(e.Issue, a, log.Report))
		}
	}
	return learned
}
