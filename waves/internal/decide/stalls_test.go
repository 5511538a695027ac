package decide_test

import (
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/command"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/history"
	"landfall/waves/internal/workerlog"
)

func TestARetriedWaveGivesUpItsLocksAndWaitsForAfter(t *testing.T) {
	for name, commands := range map[string][]command.Command{
		"amended, then retried": {command.Amend{}, command.Retry{}},
		"retried, then amended": {command.Hold{}, command.Retry{}, command.Amend{}, command.Hold{Lift: true}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, auto)
			retried, first := w.dispatch("a/"), w.dispatch("a/x")
			w.claim(retried)
			w.issues[retried].draft = w.issues[retried].draft.Clone()
			w.issues[retried].draft.Wave().After = []int{first}
			for _, c := range commands {
				w.must(retried, c)
			}
			w.after(3 * time.Hour) // its earlier run has timed out
			w.want(retried, "queued 1/0 after")
			w.want(first, "building 1/0")
			w.finish(first)
			w.run()
			w.run()
			w.want(retried, "building 2/0")
		})
	}
}

func TestReviewGoesOnWhileItsProvingRunHasNoRunner(t *testing.T) {
	noRunner := func(then func(w *world)) func(w *world) {
		return finished(func(w *world) {
			w.moveBase()
			w.run()
			w.want(1, "review 2/0 proof_run")
			w.after(31 * time.Minute)
			then(w)
		})
	}
	play(t, []scenario{
		{"nobody helps", auto, noRunner(func(*world) {}), "review 2/0 no_runner @ann"},
		{"the proofs pass by hand", auto, noRunner(func(w *world) { w.prove(1, forge.Success) }), "landed 2/0"},
		{"they fail by hand", auto, noRunner(func(w *world) { w.prove(1, forge.Failure) }), "building 3/1"},
		{"it is held", auto, noRunner(func(w *world) { w.must(1, command.Hold{}) }), "review 2/0 held @ann"},
	})
}

func TestAClaimThatNamesNoRunIsOfOneThatWasGoing(t *testing.T) {
	play(t, []scenario{
		{"the run had died", cloud, func(w *world) {
			w.endRun(w.startRun(1), forge.RunFailed)
			w.after(time.Minute)
			w.say(1, workerlog.Entry{Kind: workerlog.Claim})
		}, "building 1/0"},
		{"the run dies in the same second", cloud, func(w *world) {
			run := w.startRun(1)
			w.say(1, workerlog.Entry{Kind: workerlog.Claim})
			w.endRun(run, forge.RunFailed)
		}, "building 2/1"},
	})
}

// revert lands wave 1, and then undoes that in a decision that also has the orders. Its issue stays closed.
func revert(w *world, orders ...decide.Order) {
	w.finish(1)
	w.run()
	w.want(1, "landed 1/0")
	w.issues[1].work, w.issues[1].pulls = history.Work{}, nil
	undone := decide.Revert{Issue: 1, Generation: 1, Reason: "x reverts y", Closed: w.issues[1].Closed}
	w.commit(w.decide(decide.Facts{Orders: orders, Reverts: []decide.Revert{undone}}))
}

func TestARevertCountsThoughARefusedCommandComesWithIt(t *testing.T) {
	w := newWorld(t, auto)
	w.dispatch("a/")
	revert(w, decide.Order{Issue: w.open("b/"), Command: command.Dispatch{Route: "none"}, By: "ann"})
	w.want(1, "approved 1/0 dispatch @ann")
}

func TestARevertedWaveIsDispatchedOnlyOnceItsIssueIsReopened(t *testing.T) {
	w := newWorld(t, auto)
	w.dispatch("a/")
	revert(w)
	if needs := w.standings()[1].Needs(); needs == nil || !strings.Contains(needs.Do, "reopen the issue") {
		t.Errorf("it needs %+v", needs)
	}
	for _, c := range []command.Command{command.Dispatch{}, command.Dispatch{Agent: "laptop"}, command.Retry{}} {
		if err := w.give(1, c).Err; err == nil || !strings.Contains(err.Error(), "Reopen it") {
			t.Errorf("%s: %v", command.Line(c), err)
		}
		w.want(1, "approved 1/0 dispatch @ann")
	}
	w.issues[1].Open, w.issues[1].Closed = true, time.Time{}
	w.must(1, command.Dispatch{})
	w.want(1, "building 2/0")
}

func TestAReopeningThatIsStillOwedHoldsNoWaveUp(t *testing.T) {
	w := newWorld(t, auto)
	w.finish(w.dispatch("a/"))
	w.run()
	w.issues[1].work, w.issues[1].pulls = history.Work{}, nil
	w.results[decide.ReopenIssue] = decide.Result{Outcome: decide.Refused}
	w.must(1, command.Admit{})
	w.must(1, command.Dispatch{})
	w.want(1, "building 2/0")
}

func TestEachNewRequestInReviewIsMentioned(t *testing.T) {
	for name, s := range map[string]struct {
		config string
		update decide.Outcome
		// help does what was asked, too late: the base has moved again.
		help func(w *world)
		want string
	}{
		"to prove":          {"waves: {land: auto}", decide.Made, func(w *world) { w.prove(1, forge.Success) }, "proofs @ann"},
		"to update":         {"waves: {land: auto}", decide.Refused, func(w *world) { w.push(1) }, "behind @ann"},
		"to start a runner": {auto, decide.Made, func(w *world) { w.finish(1) }, "no_runner @ann"},
		"to start a worker": {served + "  land: auto\n", decide.Made, func(w *world) { w.finish(1) }, "route_unserved @ann"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, s.config)
			if s.update != decide.Made {
				w.results[decide.UpdatePull] = decide.Result{Outcome: s.update}
			}
			w.finish(w.dispatch("a/"))
			mention := func() string {
				w.after(time.Hour)
				mark, _, due := w.mention(1)
				if !due || !strings.HasSuffix(w.state(1), s.want) {
					t.Fatalf("it is %s, and a mention is due: %t", w.state(1), due)
				}
				return mark.Key
			}
			w.moveBase()
			w.run()
			first := mention()
			if again := mention(); again != first {
				t.Errorf("one request has the marks %s and %s", first, again)
			}
			s.help(w)
			w.moveBase()
			w.run()
			if mention() == first {
				t.Errorf("the mark %s is taken, so the second request is never sent", first)
			}
		})
	}
}

func TestTheDispatchesOfANightWithNoRunnerExcuseDeadRunsOnlyWhileRunsKeepComing(t *testing.T) {
	afterNight := func(then func(w *world)) func(w *world) {
		return func(w *world) {
			for range 8 {
				w.after(time.Hour)
			}
			w.must(1, command.Retry{})
			then(w)
		}
	}
	die := func(w *world, count int, pause time.Duration) {
		for range count {
			w.want(1, "building 2/0")
			w.endRun(w.startRun(1), forge.RunFailed)
			w.after(pause)
		}
	}
	play(t, []scenario{
		{"the forge has dropped them", cloud, afterNight(func(w *world) { die(w, 2, 2*time.Minute) }),
			"blocked 2/0 cannot_start @ann"},
		{"they all come", cloud, afterNight(func(w *world) {
			die(w, w.waves[1].Wave().Attempts[0].Sent, 20*time.Second)
			w.claim(1)
		}), "building 2/0"},
		{"another job takes the runner between them", cloud, afterNight(func(w *world) {
			die(w, 3, 20*time.Second)
			w.startRun(2)
			w.after(20 * time.Minute)
		}), "building 2/0"},
	})
}

func TestAPersonsSilenceEndsWithTheirPush(t *testing.T) {
	silent := func(then func(w *world)) func(w *world) {
		return func(w *world) {
			w.after(121 * time.Minute)
			w.want(1, "building 1/0 overdue @ann")
			then(w)
		}
	}
	play(t, []scenario{
		{"they push", noRoute, silent(func(w *world) { w.push(1) }), "building 1/0"},
		{"they fall silent again", noRoute, silent(func(w *world) {
			w.statuses[w.push(1)] = []forge.Status{{Context: "landfall/scope", Created: w.now}}
			w.run()
			w.after(121 * time.Minute)
		}), "building 1/0 overdue @ann"},
		{"they push past max_duration", noRoute, silent(func(w *world) {
			w.push(1)
			w.after(25 * time.Hour)
			if cause := w.standings()[1].WaitingFor(); !strings.Contains(cause, "it has run for more than") {
				w.t.Errorf("it waits for %s", cause)
			}
		}), "building 1/0 overdue @ann"},
	})
}

func TestALandingLeavesTheLaneToARunThatGoesOn(t *testing.T) {
	for name, end := range map[string]func(w *world, run int64){
		"the run ends": func(w *world, run int64) { w.endRun(run, forge.RunSucceeded) },
		"its worker finishes": func(w *world, _ int64) {
			w.say(1, workerlog.Entry{Kind: workerlog.Finish})
			w.must(1, command.Done{}) // a finished wave is looked at only when it is named
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, cloud)
			first, next := w.dispatch("a/"), w.dispatch("b/")
			run := w.claim(first)
			w.push(first)
			w.merge(first)
			w.issues[first].work.Closer = &w.issues[first].work.Landed[0]
			w.after(time.Minute)
			w.want(first, "landed 1/0")
			w.want(next, "queued 0/0 queue")
			end(w, run)
			w.run()
			w.want(next, "building 1/0")
		})
	}
}

func TestShortLimitsInARowAreToldOnceAndTriedLessOften(t *testing.T) {
	w := newWorld(t, auto)
	w.dispatch("a/")
	mentions, start := map[string]string{}, w.now
	for w.now.Sub(start) < 4*time.Hour {
		if w.waves[1].Wave().Running() != nil {
			run := w.claim(1)
			w.say(1, workerlog.Entry{Kind: workerlog.NoCapacity, Until: w.now.Add(3 * time.Minute), Notes: "the model refused with 429"})
			w.endRun(run, forge.RunFailed)
		}
		w.after(time.Minute)
		if w.now.Sub(start) < 2*time.Minute {
			w.want(1, "queued 1/0 route")
			w.has(w.standings()[1].Status(), "rests until", "Attempt 1 met a limit: `the model refused with 429`")
		}
		for _, notice := range w.standings()[1].Notices() {
			mentions[notice.Mark.Key] = notice.Text
		}
	}
	w.want(1, "queued 11/0 limit @ann") // not the 80 of one every three minutes
	if len(mentions) != 1 {
		t.Errorf("the mentions are %q", mentions)
	}
	w.told(1, "@ann", "`cloud`", "refused with 429", "login")
	w.after(30 * time.Minute)
	w.finish(1)
	w.run()
	w.want(1, "landed 12/0")
	if left := w.ledger.Routes.Throttles; len(left) > 0 {
		t.Errorf("the route still counts as throttled: %v", left)
	}
}

func TestAPersonIsToldOfTheFailureThatLastsAndNotOfTheFirst(t *testing.T) {
	w := newWorld(t, cloud)
	w.dispatch("a/")
	fail := func(pause time.Duration, failure string) {
		w.now = w.now.Add(pause)
		update, err := decide.Owe(w.ledger, map[int]string{1: failure}, w.now)
		if err != nil {
			t.Fatal(err)
		}
		w.commit(decide.Decision{Update: update})
	}
	fail(0, "502 bad gateway")
	commits := w.commits
	fail(time.Minute, "port 41001 was reset")
	fail(10*time.Minute, "port 41002 was reset")
	w.told(1, "@ann", "was reset")
	fail(time.Hour, "port 9003 was reset")
	if w.commits != commits+1 {
		t.Errorf("%d further commits, want 1", w.commits-commits)
	}
}
