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

// Board returns a board with the routes as they stand now, and no waves. snap may be nil.
func (s *State) Board(cfg config.Waves, snap *Snapshot, now time.Time) schedule.Board {
	if snap == nil {
		snap = &Snapshot{}
	}
	b := schedule.Board{Difficulty: map[string][]string{}, Shared: cfg.Shared, Solo: cfg.Solo}
	for _, route := range cfg.Routes {
		r := schedule.Route{Name: route.Name, Pool: poolOf(route), Tier: route.Tier, Cap: s.Cap(route)}
		if enabled := snap.Routes[r.Name].Enabled; enabled != nil {
			r.Off = !*enabled
		}
		if until := s.Pools[r.Pool].RestsUntil; until.After(now) {
			r.Resting, r.Until = true, until
		}
		heed(&r, snap.windows(r.Pool, cfg.Routes), now)
		b.Routes = append(b.Routes, r)
	}
	for level, names := range cfg.Difficulty {
		b.Difficulty[level] = reorder(names, snap.order(level))
	}
	return b
}

func poolOf(route config.Route) string { return cmp.Or(route.Pool, route.Name) }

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
