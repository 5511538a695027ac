package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"landfall/waves/internal/schedule"
	"landfall/waves/internal/scope"
)

// night is a ledger under random events. A decision is one commit, so a crash before it, or a lost
// race, drops it whole; a crash after it leaves a started wave whose attempt fails.
type night struct {
	*testing.T
	*rand.Rand
	schedule.Board
	issued int
}

func (n *night) arrive(priority int) {
	paths := []string{"a/", "a/x.go", "a/y/", "b/", "b/*.md", "c/**/*.go", "c/z/", "d", "e", "f", "g", "h", "**/n.go", "go.mod", "reports/r"}
	n.issued++
	w := queued(n.issued)
	for range 1 + n.IntN(2) {
		w.Scope = append(w.Scope, paths[n.IntN(len(paths))])
	}
	w.Priority, w.Difficulty, w.Route = priority, []string{"", "", "hard"}[n.IntN(3)], ""
	if len(n.Routes) > 0 && n.IntN(8) == 0 {
		w.Route = n.Routes[n.IntN(len(n.Routes))].Name
	}
	if len(n.Waves) > 0 && n.IntN(8) == 0 {
		w.After = []int{n.Waves[n.IntN(len(n.Waves))].Issue}
	}
	n.Waves = append(n.Waves, w)
}

func (n *night) finish(issue int) {
	n.Waves = slices.DeleteFunc(n.Waves, func(w schedule.Wave) bool { return w.Issue == issue })
	for i := range n.Waves {
		if slices.Contains(n.Waves[i].After, issue) {
			n.Waves[i].After = nil
		}
	}
}

func (n *night) wave(issue int) *schedule.Wave {
	return &n.Waves[slices.IndexFunc(n.Waves, func(w schedule.Wave) bool { return w.Issue == issue })]
}

func (n *night) event() {
	if len(n.Waves) == 0 || n.IntN(3) == 0 {
		n.arrive(n.IntN(4) - 1)
		return
	}
	switch w, kind := &n.Waves[n.IntN(len(n.Waves))], n.IntN(8); {
	case kind == 0 && len(n.Routes) > 0:
		r := &n.Routes[n.IntN(len(n.Routes))]
		r.Resting, r.Back = n.IntN(3) == 0, n.IntN(3) == 0
	case kind == 1 && w.Queued:
		w.Held = !w.Held
	case kind == 2 && w.Queued:
		if start, wait := n.Claim(w.Issue); wait == nil {
			n.commit([]schedule.Start{start})
		}
	case kind == 3 && w.Locks: // the attempt fails
		w.Queued, w.Locks, w.Lane = true, false, ""
	case kind == 4 && w.Locks: // review
		w.Lane = ""
	case kind == 5 || w.Locks: // cancelled or landed
		n.finish(w.Issue)
	}
}

func (n *night) overlap(a, b schedule.Wave) bool {
	locks := scope.NewSet(n.Locks(a.Scope)...)
	return slices.ContainsFunc(n.Locks(b.Scope), func(lock string) bool { return len(locks.Overlapping(lock)) > 0 })
}

// commit makes the starts, and checks all that must hold of them.
func (n *night) commit(starts []schedule.Start) {
	for _, start := range starts {
		w := n.wave(start.Issue)
		if !w.Queued || w.Held || len(w.After) > 0 || start.Route != "" && w.Route != "" && w.Route != start.Route {
			n.Fatalf("%+v was started as %+v", w, start)
		}
		w.Queued, w.Locks, w.Lane = false, true, start.Route
	}
	for _, start := range starts {
		w, load := n.wave(start.Issue), 0
		for _, other := range n.Waves {
			if other.Lane == start.Route {
				load++
			}
			ahead := other.Queued && !other.Held && len(other.After) == 0 && other.Issue < w.Issue
			switch {
			case other.Issue == w.Issue, !other.Locks && !ahead, !n.overlap(*w, other):
			case other.Locks:
				n.Fatalf("%+v runs beside %+v", w, other)
			case w.Priority <= other.Priority || !slices.Contains(start.Passed, other.Issue):
				n.Fatalf("%+v passed %+v, with no priority or uncounted", w, other)
			}
		}
		for _, r := range n.Routes {
			if r.Name == start.Route && (load > r.Cap || r.Resting) {
				n.Fatalf("%+v has %d waves", r, load)
			}
		}
		for _, issue := range start.Passed {
			if n.wave(issue).Passed++; n.wave(issue).Passed > schedule.MaxPasses {
				n.Fatalf("%+v was passed too often", n.wave(issue))
			}
		}
	}
}

func (n *night) tick() {
	plan := schedule.Decide(n.Board)
	n.commit(plan.Starts)
	for _, w := range n.Waves {
		if w.Queued && plan.Waits[w.Issue].Text == "" {
			n.Fatalf("%+v is not told what it waits for", w)
		}
	}
	if again := schedule.Decide(n.Board); len(again.Starts) > 0 {
		n.Fatalf("a second decision starts %+v", again.Starts)
	}
}

func TestNoOverlapNoLaneOverItsCapNoStarvation(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			n := &night{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), Board: schedule.Board{Shared: []string{"reports/"}, Solo: []string{"go.mod"}}}
			if seed%4 > 0 {
				n.Routes = []schedule.Route{{Name: "x", Tier: 1, Cap: 1 + n.IntN(3)}, {Name: "y", Tier: 1 + n.IntN(2), Cap: 1 + n.IntN(2)}}
				n.Difficulty = map[string][]string{"hard": {"y"}}
			}
			for range 120 {
				if n.event(); n.IntN(3) > 0 { // otherwise the dispatcher crashed
					n.tick()
				}
			}
			// Urgent waves now arrive faster than any land. All who were there before must still get through.
			for i := range n.Waves {
				n.Waves[i].Held = false
			}
			for i := range n.Routes {
				n.Routes[i].Resting = false
			}
			last, waiting := n.issued, len(n.Waves)
			for round := 0; len(n.Waves) > 0 && n.Waves[0].Issue <= last; round++ {
				if round > (waiting+1)*(schedule.MaxPasses+2) {
					t.Fatalf("%+v starves", n.Waves[0])
				}
				n.arrive(10 + round)
				n.arrive(10 + round)
				n.tick()
				for _, w := range slices.Clone(n.Waves) {
					if w.Locks {
						n.finish(w.Issue)
					}
				}
			}
		})
	}
}

// crowded has forty waves under way and the rest queued, on folders, files and globs that often overlap.
func crowded(size int) schedule.Board {
	random := rand.New(rand.NewPCG(7, 8))
	b := schedule.Board{
		Routes: []schedule.Route{{Name: "cloud", Tier: 1, Cap: 48}, {Name: "local", Tier: 2, Cap: 4}},
		Shared: []string{"reports/"}, Solo: []string{"go.mod"},
	}
	for i := range size {
		if i < 40 {
			b.Waves = append(b.Waves, building(i+1, "cloud", fmt.Sprintf("src/p%d/", i)))
			continue
		}
		w := queued(i+1, fmt.Sprintf("src/p%d/", random.IntN(size/2)), fmt.Sprintf("docs/%d.md", random.IntN(size)), fmt.Sprintf("tui/t%d/**/*.go", random.IntN(size/2)))
		if random.IntN(20) == 0 {
			w.Priority = 1
		}
		b.Waves = append(b.Waves, w)
	}
	random.Shuffle(size, func(i, j int) { b.Waves[i], b.Waves[j] = b.Waves[j], b.Waves[i] })
	return b
}

// BenchmarkDecision reports the median time of a decision over 1,000 and over 10,000 open waves.
func BenchmarkDecision(b *testing.B) {
	each := func(board schedule.Board, times int) float64 {
		start := time.Now()
		for range times {
			if plan := schedule.Decide(board); len(plan.Starts) != 12 || len(plan.Waits) != len(board.Waves)-52 {
				b.Fatalf("%d start and %d wait", len(plan.Starts), len(plan.Waits))
			}
		}
		return time.Since(start).Seconds() * 1000 / float64(times)
	}
	few, many := crowded(1000), crowded(10_000)
	for b.Loop() {
		// Ten small decisions take turns with a large one, so that both meet the collector and the same machine.
		var small, large []float64
		for range 15 {
			small, large = append(small, each(few, 10)), append(large, each(many, 1))
		}
		slices.Sort(small)
		slices.Sort(large)
		b.ReportMetric(small[7], "ms/1000-waves")
		b.ReportMetric(large[7], "ms/10000-waves")
		b.ReportMetric(large[7]/small[7], "ratio")
	}
}
