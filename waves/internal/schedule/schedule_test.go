package schedule_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"landfall/waves/internal/schedule"
)

func queued(issue int, paths ...string) schedule.Wave {
	return schedule.Wave{Issue: issue, Scope: paths, Queued: true, QueuedAt: time.Unix(int64(issue), 0)}
}

func building(issue int, route string, paths ...string) schedule.Wave {
	return schedule.Wave{Issue: issue, Scope: paths, Locks: true, Lane: route}
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestVerdicts(t *testing.T) {
	b := schedule.Board{Waves: []schedule.Wave{building(3, "cloud", "src/proxy/", "reports/")}, Shared: []string{"reports/"}, Solo: []string{"go.mod"}}
	for _, c := range []struct{ paths, decision, locks, says string }{
		{"docs/ docs/a.md", schedule.Solo, "docs/", "one surface"},
		{"tui/**/*.go tui/bridge/", schedule.Solo, "tui/**/*.go tui/bridge/", "one surface"},
		{"docs/ reports/x.md", schedule.Solo, "docs/", "one surface"},
		{"reports/x.md", schedule.Solo, "", "no lock"},
		{"docs/ src/proxy2/", schedule.Parallel, "docs/ src/proxy2/", "Capacity is unknown"},
		{"docs/ src/**/new.go", schedule.QueueBehind, "docs/ src/**/new.go", "wave #3 on `src/proxy/`"},
		{"go.mod docs/", schedule.QueueBehind, "**", "solo path `go.mod`"},
	} {
		v := b.Classify(0, strings.Fields(c.paths))
		if v.Decision != c.decision || strings.Join(v.LocksToTake, " ") != c.locks || !strings.Contains(v.Reason, c.says) {
			t.Errorf("%s: got %+v", c.paths, v)
		}
		if text, _ := json.Marshal(v); strings.Count(string(text), "null") != 1 {
			t.Errorf("%s: only free_lanes may be null: %s", c.paths, text)
		}
	}
	equal(t, schedule.Solo, b.Classify(3, []string{"go.mod", "src/"}).Decision)
	equal(t, []schedule.Conflict{{Issue: 3, Paths: []string{"src/proxy/"}}}, b.Conflicts(4, []string{"src"}))
	for lanes, says := range map[int]string{1: "No lanes are free", 3: "2 lanes are free"} {
		b.Routes = []schedule.Route{{Name: "cloud", Cap: lanes}, {Name: "resting", Cap: 5, Resting: true}}
		if v := b.Classify(0, []string{"a/", "b/"}); !strings.Contains(v.Reason, says) || len(v.Split) != 2 {
			t.Errorf("want %q, got %+v", says, v)
		}
	}
}

func TestEachWaveIsToldWhatItWaitsFor(t *testing.T) {
	held, after, pinned, gone := queued(2, "c/"), queued(3, "c/"), queued(8, "e/"), queued(9, "f/")
	held.Held, after.After, pinned.Route, gone.Route = true, []int{40, 30}, "local", "old"
	plan := schedule.Decide(schedule.Board{
		Waves: []schedule.Wave{
			building(1, "cloud", "a/"), held, after, queued(4, "a/x", "b/"), queued(5, "b/y"), queued(6, "c/"), queued(7, "d/"), pinned, gone,
		},
		Routes: []schedule.Route{{Name: "cloud", Cap: 2}, {Name: "local", Cap: 1, Resting: true, Until: time.Date(2026, 3, 2, 15, 0, 0, 0, time.UTC)}},
	})
	equal(t, []schedule.Start{{Issue: 6, Route: "cloud", Locks: []string{"c/"}}}, plan.Starts)
	got := map[int]string{}
	for issue, wait := range plan.Waits {
		got[issue] = string(wait.Kind) + ": " + wait.Text
	}
	equal(t, map[int]string{
		2: "held: `/hold cancel`, since it is on hold",
		3: "after: #30 and #40 to close",
		4: "locks: the locks of wave #1 on `a/`",
		5: "queue: wave #4, which is ahead in the queue and wants `b/`",
		7: "lane: a free lane: `cloud` has 2 of 2 taken and `local` rests until 2026-03-02 15:00 UTC",
		8: "route: a route: `local` rests until 2026-03-02 15:00 UTC",
		9: "route: the route `old`, which the config does not have: add it, or dispatch with another `route=`",
	}, got)
}

func TestRouteChoice(t *testing.T) {
	routes := func(b schedule.Board, difficulty string) (names []string) {
		for i := range 6 {
			w := queued(i+1, string(rune('a'+i)))
			w.Difficulty = difficulty
			b.Waves = append(b.Waves, w)
		}
		for _, start := range schedule.Decide(b).Starts {
			names = append(names, start.Route)
		}
		return names
	}
	b := schedule.Board{
		Routes:     []schedule.Route{{Name: "team", Tier: 2, Cap: 1}, {Name: "x", Tier: 1, Cap: 2}, {Name: "y", Tier: 1, Cap: 2}},
		Difficulty: map[string][]string{"hard": {"team", "y"}},
	}
	equal(t, []string{"x", "y", "x", "y", "team"}, routes(b, "unheard-of"))
	equal(t, []string{"team", "y", "y"}, routes(b, "Hard"))
	b.Routes[1].Back, b.Routes[2].Off = true, true
	equal(t, []string{"team", "x", "x"}, routes(b, ""))
	equal(t, make([]string, 6), routes(schedule.Board{}, ""))
}

func TestPriorityPassesABoundedNumberOfTimes(t *testing.T) {
	for name, b := range map[string]schedule.Board{"for its paths": {}, "for its lane": {Routes: []schedule.Route{{Name: "one", Cap: 1}}}} {
		old := queued(1, "a/")
		for round := range schedule.MaxPasses + 1 {
			urgent := queued(10+round, []string{"a/", "b/"}[len(b.Routes)])
			urgent.Priority = 1
			b.Waves = []schedule.Wave{old, urgent}
			starts, want := schedule.Decide(b).Starts, urgent.Issue
			if round == schedule.MaxPasses {
				want = old.Issue
			}
			if len(starts) != 1 || starts[0].Issue != want {
				t.Fatalf("%s, round %d: started %+v, want %d", name, round, starts, want)
			}
			old.Passed += len(starts[0].Passed)
		}
	}
}

func TestAClaimNeedsNoLaneButKeepsItsPlace(t *testing.T) {
	b := schedule.Board{
		Waves:  []schedule.Wave{building(1, "one", "a/"), queued(2, "a/", "b/"), queued(3, "b/"), queued(4, "c/")},
		Routes: []schedule.Route{{Name: "one", Cap: 1}},
	}
	if start, wait := b.Claim(4); wait != nil || start.Route != "" || !slices.Equal(start.Locks, []string{"c/"}) {
		t.Errorf("got %+v, %+v", start, wait)
	}
	for issue, ahead := range map[int]int{2: 1, 3: 2} {
		if _, wait := b.Claim(issue); wait == nil || !slices.Equal(wait.Issues, []int{ahead}) {
			t.Errorf("wave %d waits for %+v, want wave %d", issue, wait, ahead)
		}
	}
}

func TestACycleIsFoundOnlyFromItsOwnWaves(t *testing.T) {
	after := map[int][]int{1: {2}, 2: {9, 3}, 3: {1}, 4: {1}, 5: {5}}
	equal(t, []int{1, 2, 3, 1}, schedule.Cycle(1, after))
	equal(t, []int{5, 5}, schedule.Cycle(5, after))
	equal(t, nil, schedule.Cycle(4, after))
}
