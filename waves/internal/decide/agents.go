package decide

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

const (
	// unservedAfter is how long an attempt may wait for `landfall worker` before a person is told.
	unservedAfter = 10 * time.Minute
	// workerStops is how long a worker keeps its lane after its attempt was called off, unless it says that it has stopped.
	workerStops = time.Minute
)

// watchUnserved follows an attempt until a worker claims it. It stands for as long as that takes, so a worker that starts finds it.
func (t *turn) watchUnserved(a *contract.Attempt, log Log) {
	if route, _ := t.route(a.Route); !route.ByWorker() {
		if t.trusts(log) {
			t.handBack(ending{outcome: contract.Stopped, reason: "no worker serves its route any more"}, true)
		}
		return
	}
	if t.passed(a.Started.Add(unservedAfter)) {
		t.wait(contract.Wait{Kind: contract.ForIdleRoute, Who: responsible(t.c), Detail: a.Route})
	}
}

// withdrawRoute takes a route out of service whose agent cannot start, and lets the wave take another.
func (t *turn) withdrawRoute(log workerlog.Report) {
	a := t.c.Wave().Running()
	reason := markdown.Clip(markdown.Line(log.End.Notes), 500)
	t.out.Update.Routes.Withdraw(a.Route, governor.Outage{Reason: reason, Since: t.Now, Issue: t.issue, Attempt: a.Number})
	t.handBack(ending{outcome: contract.Unusable, reason: "its route's agent cannot start", log: log}, true)
}

// restoreRoutes puts back in service the routes whose workers have said that they are ready.
func (b *board) restoreRoutes() {
	outages := b.out.Update.Routes.Outages
	for _, route := range slices.Sorted(maps.Keys(outages)) {
		outage := outages[route]
		if _, news := b.Look[outage.Issue]; !news || b.turn(outage.Issue).c == nil {
			continue
		}
		if b.turn(outage.Issue).logIfReadable(outage.Attempt).Ready {
			b.restoreRoute(route, "its worker is ready again")
		}
	}
}

func (b *board) restoreRoute(route, reason string) {
	delete(b.out.Update.Routes.Outages, route)
	b.step("restore route", route, reason)
}

// stopped reports whether the agent of an attempt that was called off has said so. It takes in what that has spent since.
func (b *board) stopped(d store.Drain) bool {
	_, news := b.Look[d.Issue]
	if !news || !b.byAgent(&d.Attempt) || b.turn(d.Issue).c == nil {
		return false
	}
	t := b.turn(d.Issue)
	log := t.logIfReadable(d.Attempt.Number)
	if log.End == nil {
		return false
	}
	route, _ := b.route(d.Attempt.Route)
	more := log.Spend.Beyond(d.Attempt.Spend)
	b.out.Update.Routes.Use(route.Pool, b.Now, more, log.Windows)
	if !more.IsZero() && t.sound() {
		t.apply(wave.Account{Attempt: d.Attempt.Number, Spend: log.Spend}, "")
	}
	return true
}

// budgetSpent blocks a wave that would start an attempt with nothing left to spend.
func budgetSpent(t *turn) bool {
	w := t.c.Wave()
	if t.c.Phase != contract.Queued || !w.Spend().Reaches(w.Allowed(t.Config.Waves.Budget)) {
		return false
	}
	t.blockOnBudget()
	return true
}

func (t *turn) blockOnBudget() {
	detail := fmt.Sprintf("It has spent %s, and its budget is %s.", markdown.Code(t.c.Wave().Spend().String()), markdown.Code(t.budget()))
	t.apply(wave.Block{Block: contract.Block{Reason: contract.BudgetSpent, Detail: detail}}, contract.BudgetSpent)
}

// budget words what the wave may spend.
func (t *turn) budget() string {
	return contract.Limit(t.c.Wave().Allowed(t.Config.Waves.Budget)).String()
}
