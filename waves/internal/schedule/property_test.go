package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"landfall/waves/internal/schedule"
	"landfall/waves/internal/scope"
)

// simulation is a ledger under random events. A decision is one commit, so a crash before it, or a lost
// race, drops it whole; a crash after it leaves a started wave whose attempt fails.
type simulation struct {
	*testing.T
	*rand.Rand
	schedule.Board
	issued int
}

func (s *simulation) arrive(priority int) {
	paths := []string{"a/", "a/x.go", "a/y/", "b/", "b/*.md", "c/**/*.go", "c/z/", "d", "e", "f", "g", "h", "**/n.go", "go.mod", "reports/r"}
	s.issued++
	w := queued(s.issued)
	for range 1 + s.IntN(2) {
		w.Scope = append(w.Scope, paths[s.IntN(len(paths))])
	}
	w.Priority, w.Difficulty, w.Route = priority, []string{"", "", "hard"}[s.IntN(3)], ""
	if len(s.Routes) > 0 && s.IntN(8) == 0 {
		w.Route = s.Routes[s.IntN(len(s.Routes))].Name
	}
	if len(s.Waves) > 0 && s.IntN(8) == 0 {
		w.After = []int{s.Waves[s.IntN(len(s.Waves))].Issue}
	}
	s.Waves = append(s.Waves, w)
}

func (s *simulation) finish(issue int) {
	s.Waves = slices.DeleteFunc(s.Waves, func(w schedule.Wave) bool { return w.Issue == issue })
	for i := range s.Waves {
		if slices.Contains(s.Waves[i].After, issue) {
			s.Waves[i].After = nil
		}
	}
}

func (s *simulation) wave(issue int) *schedule.Wave {
	return &s.Waves[slices.IndexFunc(s.Waves, func(w schedule.Wave) bool { return w.Issue == issue })]
}

func (s *simulation) event() {
	if len(s.Waves) == 0 || s.IntN(3) == 0 {
		s.arrive(s.IntN(4) - 1)
		return
	}
	switch w, kind := &s.Waves[s.IntN(len(s.Waves))], s.IntN(8); {
	case kind == 0 && len(s.Routes) > 0:
		r := &s.Routes[s.IntN(len(s.Routes))]
		r.Resting, r.Back = s.IntN(3) == 0, s.IntN(3) == 0
	case kind == 1 && w.Queued:
		w.Held = !w.Held
	case kind == 2 && w.Queued:
		if start, wait := s.Claim(w.Issue); wait == nil {
			s.commit([]schedule.Start{start})
		}
	case kind == 3 && w.Locks: // the attempt fails
		w.Queued, w.Locks, w.Lane = true, false, ""
	case kind == 4 && w.Locks: // review
		w.Lane = ""
	case kind == 5 || w.Locks: // cancelled or landed
		s.finish(w.Issue)
	}
}

func (s *simulation) overlap(a, b schedule.Wave) bool {
	locks := scope.NewSet(s.Locks(a.Scope)...)
	return slices.ContainsFunc(s.Locks(b.Scope), func(lock string) bool { return len(locks.Overlapping(lock)) > 0 })
}

// commit makes the starts, and checks all that must hold of them.
func (s *simulation) commit(starts []schedule.Start) {
	for _, start := range starts {
		w := s.wave(start.Issue)
		if !w.Queued || w.Held || len(w.After) > 0 || start.Route != "" && w.Route != "" && w.Route != start.Route {
			s.Fatalf("%+v was started as %+v", w, start)
		}
		w.Queued, w.Locks, w.Lane = false, true, start.Route
	}
	for _, start := range starts {
		w, load := s.wave(start.Issue), 0
		for _, other := range s.Waves {
			if other.Lane == start.Route {
				load++
			}
			ahead := other.Queued && !other.Held && len(other.After) == 0 && other.Issue < w.Issue
			switch {
			case other.Issue == w.Issue, !other.Locks && !ahead, !s.overlap(*w, other):
			case other.Locks:
				s.Fatalf("%+v runs beside %+v", w, other)
			case w.Priority <= other.Priority || !slices.Contains(start.Passed, other.Issue):
				s.Fatalf("%+v passed %+v, with no priority or uncounted", w, other)
			}
		}
		for _, r := range s.Routes {
			if r.Name == start.Route && (load > r.Cap || r.Resting) {
				s.Fatalf("%+v has %d waves", r, load)
			}
		}
		for _, issue := range start.Passed {
			if s.wave(issue).Passed++; s.wave(issue).Passed > schedule.MaxPasses {
				s.Fatalf("%+v was passed too often", s.wave(issue))
			}
		}
	}
}

func (s *simulation) tick() {
	plan := schedule.Decide(s.Board)
	s.commit(plan.Starts)
	for _, w := range s.Waves {
		if w.Queued && plan.Waits[w.Issue].Text == "" {
			s.Fatalf("%+v is not told what it waits for", w)
		}
	}
	if again := schedule.Decide(s.Board); len(again.Starts) > 0 {
		s.Fatalf("a second decision starts %+v", again.Starts)
	}
}

func TestNoOverlapNoLaneOverItsCapNoStarvation(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &simulation{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), Board: schedule.Board{Shared: []string{"reports/"}, Solo: []string{"go.mod"}}}
			if seed%4 > 0 {
				s.Routes = []schedule.Route{{Name: "x", Tier: 1, Cap: 1 + s.IntN(3)}, {Name: "y", Tier: 1 + s.IntN(2), Cap: 1 + s.IntN(2)}}
				s.Difficulty = map[string][]string{"hard": {"y"}}
			}
			for range 120 {
				if s.event(); s.IntN(3) > 0 { // otherwise the dispatcher crashed
					s.tick()
				}
			}
			// Urgent waves now arrive faster than any land. All who were there before must still get through.
			for i := range s.Waves {
				s.Waves[i].Held = false
			}
			for i := range s.Routes {
				s.Routes[i].Resting = false
			}
			last, waiting := s.issued, len(s.Waves)
			for round := 0; len(s.Waves) > 0 && s.Waves[0].Issue <= last; round++ {
				if round > (waiting+1)*(schedule.MaxPasses+2) {
					t.Fatalf("%+v starves", s.Waves[0])
				}
				s.arrive(10 + round)
				s.arrive(10 + round)
				s.tick()
				for _, w := range slices.Clone(s.Waves) {
					if w.Locks {
						s.finish(w.Issue)
					}
				}
			}
		})
	}
}
