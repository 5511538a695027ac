package decide_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"landfall/waves/internal/command"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/workerlog"
)

func TestWhatPeopleAreToldOfAWave(t *testing.T) {
	mention := func(w *world) string {
		_, text, _ := w.mention(1)
		return text
	}
	amended := func(w *world, number int, scope string) error {
		w.issues[number].draft = w.issues[number].draft.Clone()
		w.issues[number].draft.Identities.Scope = []string{scope}
		return w.give(number, command.Amend{}).Err
	}
	for want, s := range map[string]struct {
		config string
		tell   func(w *world) string
	}{
		"the locks of wave #1 on `a/`": {noRoute, func(w *world) string {
			number := w.dispatch("a/")
			return w.standings()[number].WaitingFor()
		}},
		"overlaps the locks of wave #1 on `a/`": {noRoute, func(w *world) string { return fmt.Sprint(amended(w, w.dispatch("b/"), "a/")) }},
		"no route `nope`":                       {cloud, func(w *world) string { return fmt.Sprint(w.give(w.open("b/"), command.Dispatch{Route: "nope"}).Err) }},
		"@ann This wave still holds its locks": {noRoute, func(w *world) string {
			w.after(3 * time.Hour)
			return mention(w)
		}},
		"more than 1h": {cloud + "  max_duration: 1h\n", func(w *world) string {
			w.claim(1)
			w.after(61 * time.Minute)
			return w.waves[1].Wave().Attempts[0].Reason
		}},
	} {
		w := newWorld(t, s.config)
		w.dispatch("a/")
		if got := s.tell(w); !strings.Contains(got, want) {
			t.Errorf("%q is not in: %s", want, got)
		}
	}
}

func TestWhatWasRefusedOrRestedIsTakenUpAgain(t *testing.T) {
	const pooled = "waves:\n  routes:\n  - {name: large, workflow: wave.yml, tier: 1, pool: vendor}\n" +
		"  - {name: small, workflow: wave.yml, tier: 2, pool: vendor}\n  - {name: team, assignee: bo, tier: 3}\n"
	play(t, []scenario{
		{"a pull request is opened at the second try", cloud, finished(func(w *world) {
			w.results[decide.OpenPull] = decide.Result{Outcome: decide.Refused, Detail: "no"}
			w.run()
			clear(w.results)
			w.after(time.Minute)
			if len(w.issues[1].pulls) != 1 {
				w.t.Errorf("its pull requests are %+v", w.issues[1].pulls)
			}
		}), "review 1/0 merge @ann"},
		{"a rest sends the wave past its pool", pooled, func(w *world) {
			says(workerlog.NoCapacity)(w)
			w.run()
			if a := w.waves[1].Wave().Attempts; a[0].Route != "large" || a[1].Route != "team" || a[1].Person != "bo" {
				w.t.Errorf("the attempts are %+v", a)
			}
		}, "building 2/0"},
		{"a hold is lifted, and the locks come free", noRoute, func(w *world) {
			next := w.dispatch("a/")
			w.must(next, command.Hold{})
			w.must(next, command.Hold{Lift: true})
			w.must(1, command.Cancel{})
			w.want(next, "building 1/0")
		}, "cancelled 1/0"},
	})
}
