package schedule

import (
	"cmp"
	"slices"
	"strings"
)

// lanes follows the routes' load through one decision.
type lanes struct {
	routes     []Route
	difficulty map[string][]Route
	load       map[string]int
	// cancelled holds the waves whose runs still take a lane of each route.
	cancelled map[string][]int
	// shareCap is the load that each shared pool may come to in this repository.
	shareCap map[string]int
}

func newLanes(b Board) *lanes {
	l := &lanes{routes: b.Routes, difficulty: map[string][]Route{}, load: map[string]int{}, cancelled: map[string][]int{}}
	for level, names := range b.Difficulty {
		level = strings.ToLower(level)
		for _, name := range names {
			l.difficulty[level] = append(l.difficulty[level], l.named(name)...)
		}
	}
	for _, w := range b.Waves {
		if w.Cancelled && slices.Contains(l.cancelled[w.Lane], w.Issue) {
			continue
		}
		l.load[w.Lane]++
		if w.Cancelled {
			l.cancelled[w.Lane] = append(l.cancelled[w.Lane], w.Issue)
		}
	}
	l.shareCap = map[string]int{}
	for _, r := range b.Routes {
		if r.Share != nil {
			l.shareCap[r.Pool] = l.poolLoad(r.Pool) + r.Share.Free
		}
	}
	return l
}

func (l *lanes) unlimited() bool { return len(l.routes) == 0 }

// named returns the route of that name, or none.
func (l *lanes) named(name string) []Route {
	if i := slices.IndexFunc(l.routes, func(r Route) bool { return r.Name == name }); i >= 0 {
		return l.routes[i : i+1]
	}
	return nil
}

// candidates lists the routes that a wave may take. If listed is set, their order is the preference.
func (l *lanes) candidates(w Wave) (routes []Route, listed bool) {
	if w.Route != "" {
		return l.named(w.Route), true
	}
	if list := l.difficulty[strings.ToLower(w.Difficulty)]; len(list) > 0 {
		return list, true
	}
	return l.routes, false
}

func (l *lanes) serves(route string, w Wave) bool {
	routes, _ := l.candidates(w)
	return slices.ContainsFunc(routes, func(r Route) bool { return r.Name == route })
}

func (l *lanes) free(r Route) int {
	if r.Share == nil {
		return l.freeHere(r)
	}
	return max(0, min(l.freeHere(r), l.shareCap[r.Pool]-l.poolLoad(r.Pool)))
}

// lacksShare reports whether only other repositories keep a route from taking a wave.
func (l *lanes) lacksShare(r Route) bool { return l.freeHere(r) > 0 && l.free(r) == 0 }

// freeHere heeds only this repository's limits.
func (l *lanes) freeHere(r Route) int {
	if r.Off || r.Resting {
		return 0
	}
	free := r.Cap - l.load[r.Name]
	if r.PoolCap > 0 {
		free = min(free, r.PoolCap-l.poolLoad(r.Pool))
	}
	return max(0, free)
}

func (l *lanes) poolLoad(pool string) int {
	load := 0
	for _, r := range l.routes {
		if r.Pool == pool {
			load += l.load[r.Name]
		}
	}
	return load
}

// freeFor also lets a wave back into the lane that its own earlier run takes. That run has been called off, and
// stops once it hears so.
func (l *lanes) freeFor(r Route, w Wave) bool {
	if slices.Contains(l.cancelled[r.Name], w.Issue) {
		r.Cap++
		if r.PoolCap > 0 {
			r.PoolCap++
		}
	}
	return l.free(r) > 0
}

func (l *lanes) full() bool {
	return !l.unlimited() && !slices.ContainsFunc(l.routes, func(r Route) bool { return l.free(r) > 0 })
}

// pick returns the best route with a free lane, or "".
func (l *lanes) pick(w Wave) string {
	routes, listed := l.candidates(w)
	var best Route
	for _, r := range routes {
		if l.freeFor(r, w) && (best.Name == "" || l.better(r, best, listed)) {
			best = r
		}
	}
	return best.Name
}

// better weighs load as the share of a route's lanes that is taken.
func (l *lanes) better(a, b Route, listed bool) bool {
	if a.Back != b.Back {
		return b.Back
	}
	return !listed && cmp.Or(cmp.Compare(a.Tier, b.Tier), cmp.Compare(l.load[a.Name]*b.Cap, l.load[b.Name]*a.Cap)) < 0
}
