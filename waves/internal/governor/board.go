package governor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/waves/internal/schedule"
)

// The shares of a usage window, in percent, that move a pool to the back and that rest it.
const (
	nearlySpent = 80
	spent       = 100
)

// Shared is a pool that other repositories use too. Common includes this one's figures.
type Shared struct {
	Common
	Daily config.Budget
	Share schedule.Share
}

// Board returns a board with the routes as they stand now, and no waves. shared and snap may be nil.
// For a shared pool, the config's limits bound this repository's part of it.
func (s *State) Board(shared map[string]Shared, cfg config.Waves, snap *Snapshot, now time.Time) schedule.Board {
	if snap == nil {
		snap = &Snapshot{}
	}
	b := schedule.Board{Difficulty: map[string][]string{}, Shared: cfg.Shared, Solo: cfg.Solo}
	for _, route := range cfg.Routes {
		r := schedule.Route{Name: route.Name, Pool: poolOf(route), Tier: route.Tier, Cap: s.Cap(route)}
		r.PoolCap = cfg.Pools[r.Pool].Lanes
		if enabled := snap.Routes[r.Name].Enabled; enabled != nil {
			r.Off = !*enabled
		}
		if outage, out := s.Outages[r.Name]; out {
			r.Off, r.Outage = true, outage.Reason
		}
		own, windows := s.Pools[r.Pool], snap.windows(r.Pool, cfg.Routes)
		pool, isShared := shared[r.Pool]
		if isShared {
			r.Share = &pool.Share
			pool.heed(&r, pool.Daily, now)
		} else {
			windows = append(windows, s.Usage[r.Pool].Windows...)
		}
		if !isShared || !own.Assumed { // another repository may have ended an assumed rest
			rest(&r, own.RestsUntil, now)
		}
		if s.SpentOn(r.Pool, now).Reaches(cfg.Pools[r.Pool].Daily) {
			r.DaySpent = true
			rest(&r, Midnight(now), now)
		}
		heed(&r, windows, now)
		b.Routes = append(b.Routes, r)
	}
	for level, names := range cfg.Difficulty {
		b.Difficulty[level] = reorder(names, snap.order(level))
	}
	return b
}

func poolOf(route config.Route) string { return cmp.Or(route.Pool, route.Name) }

func rest(r *schedule.Route, until, now time.Time) {
	if until.After(now) {
		r.Resting, r.Until = true, later(r.Until, until)
	}
}

// heed applies usage windows. One whose reset has passed says nothing any more.
func heed(r *schedule.Route, windows []Window, now time.Time) {
	open := false
	for _, w := range windows {
		switch {
		case !w.ResetsAt.IsZero() && !w.ResetsAt.After(now):
		case w.UsedPercent >= spent:
			r.Resting, open = true, open || w.ResetsAt.IsZero()
			if w.ResetsAt.After(r.Until) {
				r.Until = w.ResetsAt.Time
			}
		case w.UsedPercent >= nearlySpent:
			r.Back = true
		}
	}
	if open {
		r.Until = time.Time{}
	}
}

// windows lists a pool's windows, with those given for any of its routes.
func (s *Snapshot) windows(pool string, routes []config.Route) []Window {
	windows := slices.Clone(s.Pools[pool].Windows)
	for _, route := range routes {
		if poolOf(route) == pool {
			windows = append(windows, s.Routes[route.Name].Windows...)
		}
	}
	return windows
}

func (s *Snapshot) order(level string) []string {
	for name, order := range s.Difficulty {
		if strings.EqualFold(name, level) {
			return order
		}
	}
	return nil
}

// reorder puts the routes that order names first. It adds none and drops none.
func reorder(names, order []string) []string {
	rank := func(name string) int {
		if i := slices.Index(order, name); i >= 0 {
			return i
		}
		return len(order)
	}
	return slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}
