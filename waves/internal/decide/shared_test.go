package decide_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/share"
	"landfall/waves/internal/workerlog"
)

const sharing = "waves:\n  planner: opus\n  routes: [{name: opus, agent: claude, pool: vendor, lanes: 3}"

// shares is the pool "vendor" with one lane, which another repository may have.
func (w *world) shares(taken bool, fault error) []share.View {
	pools := share.Open(&share.State{}, map[string]config.Pool{"vendor": {Lanes: 1}}, w.now)
	if taken {
		pools.Sync(share.Report{Repo: "acme/other", Running: []share.Attempt{{Pool: "vendor", Issue: 7, Number: 1, Started: w.now}}})
	}
	return []share.View{{Home: "acme/config", Pools: pools, Own: share.Report{Repo: "acme/app"}, Fault: fault}}
}

// queueBeside dispatches a wave while a shared pool is in view.
func (w *world) queueBeside(shared []share.View, scope string) {
	order := decide.Order{Issue: w.open(scope), Command: command.Dispatch{}, By: "ann"}
	w.commit(w.decide(decide.Facts{Orders: []decide.Order{order}, Shared: shared}))
}

func (w *world) waitBeside(shared []share.View, number int) contract.Wait {
	queue, _ := decide.Queue(decide.Facts{Now: w.now, Config: w.config, Ledger: w.ledger, Shared: shared})
	e, _ := w.ledger.Entry(number)
	return decide.WaitOf(e, w.ledger, decide.Plan(queue))
}

func TestAWaveOnASharedPool(t *testing.T) {
	const second = ", {name: other, agent: codex, tier: 2}"
	for name, c := range map[string]struct {
		routes      string
		taken, plan bool
		fault       error
		route       string
		wait        contract.WaitKind
		wants       bool
	}{
		"a free lane":                        {route: "opus"},
		"a free lane, before a higher tier":  {routes: second, route: "opus"},
		"a plan takes a lane too":            {plan: true, route: "opus"},
		"no free lane":                       {taken: true, wait: contract.ForSharedLane, wants: true},
		"no free lane for a plan":            {taken: true, plan: true, wait: contract.ForSharedLane, wants: true},
		"no free lane, and another route":    {routes: second, taken: true, route: "other"},
		"a ledger that cannot be written":    {fault: errors.New("no right"), wait: contract.ForSharedLedger, wants: true},
		"a ledger that is down for a moment": {fault: forge.ErrUnavailable, wait: contract.ForSharedLane, wants: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sharing+c.routes+"]\n")
			w.queueBeside(w.shares(false, nil), "src/")
			if w.waves[1].Phase != contract.Queued {
				t.Fatal("a command has started a wave with no lane on record")
			}
			if c.plan {
				w.waves[1].Wave().Planning = &contract.Planning{}
			}
			shared := w.shares(c.taken, c.fault)
			d := w.decide(decide.Facts{Shared: shared, TakesLanes: true})
			w.commit(d)
			wait := w.waitBeside(shared, 1)
			got := fmt.Sprint(w.waves[1].Lane(), len(d.Shared.Starts), slices.Contains(d.Shared.Wants, "vendor"), wait.Kind)
			starts := 0
			if c.route == "opus" {
				starts = 1
			}
			if want := fmt.Sprint(c.route, starts, c.wants, c.wait); got != want {
				t.Errorf("its route, lanes, want and wait are %q, want %q", got, want)
			}
			if c.wait != "" && (wait.Who == "" || wait.NeedsPerson(w.now) != (c.wait == contract.ForSharedLedger)) {
				t.Errorf("the wait has the wrong owner: %+v", wait)
			}
			if again := w.decide(decide.Facts{Shared: shared, TakesLanes: true}); len(again.Update.Steps) > 0 {
				t.Errorf("a second pass would %v", again.Update.Steps)
			}
		})
	}
}

func TestASharedLaneIsTakenAgainOnlyAfterTheCommitThatFreesIt(t *testing.T) {
	w := newWorld(t, sharing+", {name: other, agent: codex, tier: 2}]\n")
	pass := func() decide.SharedLanes {
		d := w.decide(decide.Facts{Shared: w.shares(false, nil), TakesLanes: true})
		w.commit(d)
		return d.Shared
	}
	w.queueBeside(w.shares(false, nil), "src/")
	pass()
	w.say(1, workerlog.Entry{Kind: workerlog.Claim})
	w.say(1, workerlog.Entry{Kind: workerlog.HandBack})
	if needs := pass(); !needs.PutOff || len(needs.Starts) > 0 || w.waves[1].Phase != contract.Queued {
		t.Fatalf("the wave is %s, and the pass needs %+v", w.waves[1].Phase, needs)
	}
	if needs := pass(); len(needs.Starts) != 1 || needs.Starts[0].Number != 2 || w.waves[1].Lane() != "opus" {
		t.Errorf("the wave is on %q, and the pass needs %+v", w.waves[1].Lane(), needs)
	}
}
