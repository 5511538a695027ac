package decide

import (
	"maps"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/share"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// SharedLanes is what a decision needs of the shared pools. Its Starts must be recorded before its commit is made.
type SharedLanes struct {
	share.Request
	// PutOff says that more waves can start once this commit has freed their lanes.
	PutOff bool
}

// sharedPools is how each shared pool stands once the events so far are committed.
func (b *board) sharedPools(open []store.Entry, routes *governor.State) map[string]governor.Shared {
	shared := map[string]governor.Shared{}
	for _, v := range b.Shared {
		maps.Copy(shared, v.Shared(store.Snapshot{Open: open, State: b.out.Update.State, Routes: routes}, b.Config.Waves))
	}
	return shared
}

// sharedRoom is how many lanes of each shared pool can be recorded before this commit. Only the bot's pass records any.
func (b *board) sharedRoom() map[string]int {
	room := map[string]int{}
	for _, v := range b.Shared {
		for name, pool := range v.Shared(b.Ledger, b.Config.Waves) {
			room[name] = 0
			if b.TakesLanes {
				room[name] = pool.Share.Free
			}
		}
	}
	return room
}

// startWithin starts a wave, unless its pool is shared and has no room left.
func (t *turn) startWithin(room map[string]int, routeName string, lanes int) (started bool) {
	route, _ := t.route(routeName)
	left, shared := room[route.Pool]
	needs := &t.out.Shared
	switch {
	case !shared:
		return t.start(routeName, lanes)
	case left == 0:
		needs.PutOff, needs.Wants = true, append(needs.Wants, route.Pool)
		return false
	case !t.start(routeName, lanes):
		return false
	}
	room[route.Pool]--
	needs.Starts = append(needs.Starts, share.Attempt{Pool: route.Pool, Issue: t.issue, Number: t.c.Wave().LastNumber()})
	return true
}

// awaitTurns asks for a turn for the waves that lack one. Where the bot cannot even ask, that goes into their
// files, since no other reader could find it out.
func (b *board) awaitTurns(plan schedule.Plan) {
	if !b.TakesLanes {
		return
	}
	for issue, wait := range sortedByIssue(plan.Waits) {
		for _, pool := range wait.Pools {
			if !slices.Contains(b.out.Shared.Wants, pool) {
				b.out.Shared.Wants = append(b.out.Shared.Wants, pool)
			}
		}
		t := b.turn(issue)
		owed := t.c.Wave().Owed
		told := owed != nil && owed.Kind == contract.ForSharedLedger
		switch inLine, fault := b.standingIn(wait.Pools); {
		case fault != nil && !forge.Passing(fault) && !told:
			finding := contract.Wait{Kind: contract.ForSharedLedger, Who: responsible(t.c), Detail: markdown.Clip(markdown.Line(fault.Error()), 500)}
			t.apply(wave.Owe{For: &finding}, "no shared lane can be recorded")
		case fault == nil && told && inLine:
			t.apply(wave.Owe{}, "it no longer lacks the ledger of a shared pool")
		}
	}
}

// standingIn reports whether the repository is on record as waiting for all of some pools, and what keeps it from writing there.
func (b *board) standingIn(pools []string) (inLine bool, fault error) {
	inLine = true
	for _, v := range b.Shared {
		for _, name := range v.Pools.Names() {
			if !slices.Contains(pools, name) {
				continue
			}
			if v.Fault != nil {
				return false, v.Fault
			}
			inLine = inLine && slices.Contains(v.Pools.State.Pools[name].Waiting(), v.Own.Repo)
		}
	}
	return inLine, nil
}

// sharedWait is up to the pool's other waves, until none of those has moved for longer than an attempt may last.
func sharedWait(c *contract.Contract, queued schedule.Wait) contract.Wait {
	wait := contract.Wait{Kind: contract.ForSharedLane, Who: responsible(c), Detail: queued.Text}
	for _, pool := range queued.Shares {
		if pool.Overdue.After(wait.Until) {
			wait.Until = pool.Overdue
		}
	}
	return wait
}
