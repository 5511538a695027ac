package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
)

// maxNeighbours is how many of the waves that ran beside one have their files compared with it.
const maxNeighbours = 100

func (r Reporter) timeOf(c *contract.Contract) Time {
	spent := map[contract.Phase]float64{}
	for i := 1; i < len(c.Checkpoints); i++ {
		spent[c.Checkpoints[i-1].Phase] += seconds(c.Checkpoints[i-1].At, c.Checkpoints[i].At)
	}
	t := Time{
		QueuedSeconds: spent[contract.Queued], BuildingSeconds: spent[contract.Building], ReviewSeconds: spent[contract.Review],
		BlockedSeconds: spent[contract.Blocked], Since: c.Since().At, Attempts: []Attempt{}, Routes: []string{},
	}
	var units, measured float64
	for _, a := range c.Wave().Attempts {
		// An attempt's own time starts when a worker claims it: before that it waited for a runner.
		start := a.Started
		if a.Claimed.After(start) {
			start = a.Claimed
		}
		took := seconds(start, a.Ended)
		t.Attempts = append(t.Attempts, Attempt{
			Number: a.Number, Task: a.Task, Route: a.Route, Worker: r.clean(workerOf(a)), Outcome: a.Outcome, Reason: r.clean(a.Reason),
			Seconds: took, Units: a.Units, Throughput: rate(a.Units, took), Spend: a.Spend,
		})
		if rate(a.Units, took) != nil {
			units, measured = units+a.Units, measured+took
		}
		if a.Route != "" && !slices.Contains(t.Routes, a.Route) {
			t.Routes = append(t.Routes, a.Route)
		}
	}
	t.Throughput = rate(units, measured)
	return t
}

func seconds(from, to time.Time) float64 { return max(0, to.Sub(from).Seconds()) }

func rate(units, seconds float64) *float64 {
	const absurd = 1e18
	if units <= 0 || seconds <= 0 || units > absurd {
		return nil
	}
	return new(units / seconds)
}

// span is a time during which a wave ran. to is zero while it lasts.
type span struct{ from, to time.Time }

// spans lists when a wave held its locks. One that is worked on with no dispatch runs from its admission.
func spans(c *contract.Contract) []span {
	var list []span
	running := false
	for _, point := range c.Checkpoints {
		if holds := point.Phase.HoldsLocks(); holds && !running {
			list = append(list, span{from: point.At})
		} else if !holds && running {
			list[len(list)-1].to = point.At
		}
		running = point.Phase.HoldsLocks()
	}
	switch {
	case len(list) == 0 && c.Phase == contract.Landed:
		return []span{{c.Wave().AdmittedAt, c.Since().At}}
	case c.Phase == contract.Approved:
		return []span{{from: c.Wave().AdmittedAt}}
	}
	return list
}

func (s span) meets(t span) bool {
	return (t.to.IsZero() || s.from.Before(t.to)) && (s.to.IsZero() || t.from.Before(s.to))
}

// beside reports whether two waves ever ran at once.
func beside(a, b *contract.Contract) bool {
	return slices.ContainsFunc(spans(a), func(s span) bool { return slices.ContainsFunc(spans(b), s.meets) })
}

func (r Reporter) neighbours(ctx context.Context, c *contract.Contract, own work) ([]Neighbour, error) {
	list, ran := []Neighbour{}, spans(c)
	if len(ran) == 0 || c.Phase == contract.Approved && len(own.commits) == 0 {
		return list, nil
	}
	others, err := r.wavesSince(ctx, ran[0].from, ran[len(ran)-1].to)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(e store.Entry) bool { return e.Issue == c.Issue() || e.Contract == nil || !beside(c, e.Contract) })
	// A wave that is only approved has run if it has commits. Those come last, since most have none.
	undispatched := func(e store.Entry) bool { return e.Contract.Phase == contract.Approved }
	dispatched := slices.DeleteFunc(slices.Clone(others), undispatched)
	others = slices.Concat(dispatched, slices.DeleteFunc(others, func(e store.Entry) bool { return !undispatched(e) }))
	touched := own.touches()
	for i, e := range others {
		var theirs work
		if i < maxNeighbours {
			theirs, err = r.work(ctx, e.Contract)
			if err != nil {
				return nil, err
			}
		}
		if undispatched(e) && len(theirs.commits) == 0 {
			continue
		}
		both := slices.DeleteFunc(slices.Sorted(maps.Keys(theirs.touches())), func(path string) bool { return touched[path] == 0 })
		list = append(list, Neighbour{Issue: e.Issue, Title: r.clean(e.Contract.Wave().Title), Both: r.cleanAll(both), Compared: i < maxNeighbours})
	}
	slices.SortFunc(list, func(a, b Neighbour) int { return a.Issue - b.Issue })
	return list, nil
}

// wavesSince returns the open waves and those of store.FinishedSince, by rising number.
func (r Reporter) wavesSince(ctx context.Context, from, until time.Time) ([]store.Entry, error) {
	entries, err := store.Live(ctx, r.Ledger)
	if err != nil {
		return nil, err
	}
	finished, err := store.FinishedSince(ctx, r.Ledger, from, until)
	entries = append(entries, finished...)
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return a.Issue - b.Issue })
	return slices.CompactFunc(entries, func(a, b store.Entry) bool { return a.Issue == b.Issue }), err
}
