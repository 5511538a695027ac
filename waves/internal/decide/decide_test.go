package decide_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/history"
	"landfall/waves/internal/workerlog"
)

// scenario is what happens to wave 1 once it has been dispatched, and the state that it is then in.
type scenario struct {
	name, config string
	play         func(w *world)
	want         string
}

// play also checks that a second pass finds nothing to record.
func play(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			w := newWorld(t, s.config)
			w.dispatch("a/")
			s.play(w)
			w.run()
			w.want(1, s.want)
			commits := w.commits
			w.run()
			if w.commits != commits {
				t.Errorf("a second pass wrote the ledger, and left %q", w.state(1))
			}
		})
	}
}

func says(kind workerlog.Kind) func(w *world) {
	return func(w *world) {
		w.claim(1)
		w.say(1, workerlog.Entry{Kind: kind, Proofs: []string{"unit"}})
	}
}

func runEnds(how forge.Conclusion, wait time.Duration) func(w *world) {
	return func(w *world) {
		w.endRun(w.claim(1), how)
		w.after(wait)
	}
}

func TestHowAnAttemptEnds(t *testing.T) {
	play(t, []scenario{
		{"it works", cloud, func(w *world) { w.claim(1) }, "building 1/0"},
		{"it finishes", cloud, func(w *world) { w.finish(1) }, "review 1/0 merge @ann"},
		{"it gives up", cloud, says(workerlog.Fail), "building 2/1"},
		{"a proof fails", cloud, says(workerlog.FailedProof), "building 2/1"},
		{"a person's proof fails", noRoute, says(workerlog.FailedProof), "building 1/0"},
		{"its last attempt fails", cloud + "  attempts: 1\n", says(workerlog.Fail), "blocked 1/1 attempts_spent @ann"},
		{"it runs out of capacity", cloud, says(workerlog.NoCapacity), "queued 1/0 route"},
		{"the rest that it names is over", cloud, func(w *world) {
			w.say(1, workerlog.Entry{Kind: workerlog.NoCapacity, Until: w.now.Add(time.Hour)})
			w.after(50 * time.Minute)
			w.want(1, "queued 1/0 route")
			w.after(11 * time.Minute)
		}, "building 2/0"},
		{"the base is red", cloud, says(workerlog.RedBaseline), "blocked 1/0 baseline_proof_failed @ann"},
		{"the red base moves", cloud, func(w *world) {
			says(workerlog.RedBaseline)(w)
			w.run()
			w.moveBase()
		}, "building 2/0"},
		{"its run fails", cloud, runEnds(forge.RunFailed, 0), "building 2/1"},
		{"its run is cancelled", cloud, runEnds(forge.RunCancelled, 0), "building 2/1"},
		{"its run may be between two jobs", cloud, runEnds(forge.RunSucceeded, 4*time.Minute), "building 1/0"},
		{"its run ends in silence", cloud, runEnds(forge.RunSucceeded, 6*time.Minute), "building 2/1"},
		{"it is silent for too long", cloud, func(w *world) {
			w.claim(1)
			w.after(119 * time.Minute)
			w.want(1, "building 1/0")
			w.after(2 * time.Minute)
		}, "building 2/1"},
		{"a heartbeat keeps it alive", cloud, func(w *world) {
			w.claim(1)
			w.issues[1].logs[1].Claim.Comment.Updated = w.now.Add(2 * time.Hour)
			w.after(3 * time.Hour)
		}, "building 1/0"},
		{"a push keeps it alive", cloud, func(w *world) {
			w.claim(1)
			w.statuses[w.push(1)] = []forge.Status{{Context: "landfall/scope", Created: w.now.Add(2 * time.Hour)}}
			w.after(3 * time.Hour)
		}, "building 1/0"},
		{"nothing keeps it alive past max_duration", cloud, func(w *world) {
			w.claim(1)
			w.issues[1].logs[1].Claim.Comment.Updated = w.now.Add(24 * time.Hour)
			w.after(25 * time.Hour)
		}, "building 2/1"},
		{"a person is only reminded", noRoute, func(w *world) { w.after(25 * time.Hour) }, "building 1/0 overdue @ann"},
		{"an agent that was handed it is timed out", noRoute, func(w *world) {
			w.must(1, command.Dispatch{Agent: "laptop"})
			w.after(3 * time.Hour)
		}, "building 2/1"},
		{"nothing can be read", cloud, func(w *world) {
			w.endRun(w.claim(1), forge.RunFailed)
			w.issues[1].broken = forge.ErrForbidden
			w.after(30 * time.Hour)
		}, "building 1/0"},
	})
}

func TestOnlyTheRunThatClaimedAnAttemptCanSpendIt(t *testing.T) {
	resent := func(w *world) {
		w.after(3 * time.Minute)
		if !w.made(decide.Launch) {
			w.t.Fatal("it was not sent again")
		}
	}
	play(t, []scenario{
		{"a twin is refused its claim", cloud, func(w *world) {
			resent(w)
			w.claim(1)
			w.endRun(w.startRun(1), forge.RunFailed)
		}, "building 1/0"},
		{"a twin fails while the other has yet to claim", cloud, func(w *world) {
			resent(w)
			w.endRun(w.startRun(1), forge.RunFailed)
			w.startRun(1)
		}, "building 1/0"},
		{"the twin of the attempt before comes late", cloud, func(w *world) {
			resent(w)
			runEnds(forge.RunFailed, 0)(w)
			w.endRun(w.startRun(1), forge.RunFailed)
		}, "building 2/1"},
		{"the run of a retried attempt comes late", cloud, func(w *world) {
			w.must(1, command.Retry{})
			w.endRun(w.startRun(1), forge.RunFailed)
		}, "building 2/0"},
		{"the run of the generation before comes late", cloud, func(w *world) {
			w.must(1, command.Cancel{})
			w.must(1, command.Dispatch{})
			w.endRun(w.startRun(1), forge.RunFailed)
		}, "building 2/0"},
		{"a run's title names another attempt", cloud, func(w *world) {
			run := w.startRun(1)
			w.listed(run).Title = "Wave 1, attempt 7"
			w.endRun(run, forge.RunFailed)
		}, "building 1/0"},
		{"a run comes after a claim by hand", cloud, func(w *world) {
			w.say(1, workerlog.Entry{Kind: workerlog.Claim})
			w.after(time.Minute)
			w.endRun(w.startRun(1), forge.RunFailed)
		}, "building 1/0"},
		{"the bot's own resend cancels the run", cloud + "  attempts: 1\n", func(w *world) {
			resent(w)
			w.endRun(w.claim(1), forge.RunCancelled)
		}, "building 2/0"},
		{"a queued run gets no twin", cloud, func(w *world) {
			w.listed(w.startRun(1)).Started = time.Time{}
			w.after(10 * time.Minute)
			if w.made(decide.Launch) {
				w.t.Error("it was sent again")
			}
		}, "building 1/0"},
	})
}

func TestAWaveThatCannotStartSpendsNothingAndSaysSo(t *testing.T) {
	refusals := func(count int) func(w *world) {
		return func(w *world) {
			w.results[decide.Launch] = decide.Result{Outcome: decide.Refused, Detail: "403"}
			for range count {
				w.after(5 * time.Minute)
			}
		}
	}
	play(t, []scenario{
		{"its run fails before the claim, and so does the next", cloud, func(w *world) {
			w.endRun(w.startRun(1), forge.RunFailed)
			w.run()
			if !w.made(decide.Launch) {
				w.t.Error("it was not sent again at once")
			}
			w.endRun(w.startRun(1), forge.RunFailed)
			w.run()
			if _, text, _ := w.mention(1); !strings.Contains(text, "[Run 2](https://forge.example/runs/2)") {
				w.t.Errorf("the run is not linked in: %s", text)
			}
		}, "blocked 1/0 cannot_start @ann"},
		{"more runs fail than can be stale", cloud, func(w *world) {
			w.must(1, command.Retry{})
			for range 3 {
				w.want(1, "building 2/0")
				w.endRun(w.startRun(1), forge.RunFailed)
				w.run()
			}
		}, "blocked 2/0 cannot_start @ann"},
		{"its workflow never claims", cloud, func(w *world) {
			for range 2 {
				w.endRun(w.startRun(1), forge.RunSucceeded)
				w.after(6 * time.Minute)
			}
		}, "blocked 1/0 cannot_start @ann"},
		{"no runner comes", cloud, func(w *world) { w.after(9 * time.Hour) }, "building 1/0 no_runner @ann"},
		{"a runner comes at last", cloud, func(w *world) {
			w.after(9 * time.Hour)
			w.claim(1)
		}, "building 1/0"},
		{"no run ever shows", cloud, func(w *world) { w.after(25 * time.Hour) }, "blocked 1/0 cannot_start @ann"},
		{"a refusal is tried again", cloud, refusals(3), "building 1/0 launch_refused"},
		{"a refusal passes", cloud, func(w *world) {
			refusals(3)(w)
			clear(w.results)
			w.after(5 * time.Minute)
		}, "building 1/0"},
		{"a refusal lasts", cloud, refusals(4), "blocked 1/0 cannot_start @ann"},
		{"an outage is no refusal", cloud, func(w *world) {
			w.results[decide.Launch] = decide.Result{Outcome: decide.Unavailable}
			for range 9 {
				w.after(3 * time.Minute)
			}
			clear(w.results)
		}, "building 1/0"},
	})
}

func TestALaneIsHeldUntilItsRunEnds(t *testing.T) {
	for name, callOff := range map[string]func(w *world){
		"cancel": func(w *world) { w.must(1, command.Cancel{}) },
		"retry": func(w *world) {
			w.must(1, command.Hold{})
			w.must(1, command.Retry{})
		},
		"done": func(w *world) { w.must(1, command.Done{}) },
		"block": func(w *world) {
			w.issues[1].pulls = []forge.Pull{{Number: 9, Head: "wave/1", Closed: w.now}}
			w.run()
		},
		"timeout": func(w *world) { w.after(121 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, cloud+"  attempts: 1\n")
			w.dispatch("a/")
			run, next := w.claim(1), w.dispatch("b/")
			callOff(w)
			w.after(time.Hour)
			w.want(next, "queued 0/0 queue")
			w.endRun(run, forge.RunFailed)
			w.run()
			w.want(next, "building 1/0")
		})
	}
}

func TestARetriedWaveKeepsItsLocksAndItsPlace(t *testing.T) {
	w := newWorld(t, cloud)
	retried := w.dispatch("a/")
	younger, urgent, busy := w.dispatch("a/x"), w.open("a/y"), w.dispatch("b/")
	w.must(urgent, command.Dispatch{Priority: new(9)})
	w.finish(retried)
	w.run()
	w.want(busy, "building 1/0")
	later := w.dispatch("c/")
	w.must(retried, command.Retry{})
	w.want(retried, "queued 1/0 queue")
	w.finish(busy)
	w.run()
	w.want(retried, "building 2/0")
	for _, waiting := range []int{younger, urgent, later} {
		w.want(waiting, "queued 0/0 queue")
	}
}

func finished(then func(w *world)) func(w *world) {
	return func(w *world) {
		w.finish(1)
		then(w)
	}
}

func TestWhatFinishedWorkWaitsFor(t *testing.T) {
	refuse := func(action decide.Action, outcome decide.Outcome) func(w *world) {
		return func(w *world) { w.results[action] = decide.Result{Outcome: outcome, Detail: "no"} }
	}
	behind := func(then func(w *world)) func(w *world) {
		return finished(func(w *world) {
			w.moveBase()
			then(w)
		})
	}
	withPulls := func(pulls ...forge.Pull) func(w *world) {
		return finished(func(w *world) { w.issues[1].pulls = pulls })
	}
	play(t, []scenario{
		{"nothing", auto, finished(func(*world) {}), "landed 1/0"},
		{"no pull request, where the token may open none", auto, finished(refuse(decide.OpenPull, decide.Refused)), "landed 1/0"},
		{"its scope", cloud, finished(func(w *world) { w.issues[1].strays = true }), "building 2/1"},
		{"its scope, whatever its status comment says", auto, finished(func(w *world) { w.issues[1].strays = true }),
			"building 2/1"},
		{"a hold", auto, func(w *world) {
			w.must(1, command.Hold{})
			w.finish(1)
		}, "review 1/0 held @ann"},
		{"a draft", auto, withPulls(forge.Pull{Number: 7, Open: true, Draft: true, Head: "wave/1", Base: "main"}), "review 1/0 draft @ann"},
		{"a pull request into another branch", auto, withPulls(forge.Pull{Number: 7, Open: true, Head: "wave/1", Base: "1.x"}),
			"review 1/0 merge @ann"},
		{"a refused merge, at first", auto, finished(refuse(decide.Merge, decide.Refused)), "review 1/0 merge_refused"},
		{"a refused merge that lasts", auto, finished(func(w *world) {
			refuse(decide.Merge, decide.Refused)(w)
			w.run()
			w.after(11 * time.Minute)
		}), "blocked 1/0 cannot_land @ann"},
		{"a proof that fails late", auto, finished(func(w *world) { w.prove(1, forge.Failure) }), "building 2/1"},
		{"its proofs, once it is brought up to date", auto, behind(func(*world) {}), "review 2/0 proof_run"},
		{"a run, where the forge will not update it", auto, behind(refuse(decide.UpdatePull, decide.Refused)), "review 2/0 proof_run"},
		{"a correction, after a conflict", auto, behind(refuse(decide.UpdatePull, decide.Conflicted)), "building 2/1"},
		{"a correction, after a run that proved nothing", auto, behind(func(w *world) {
			w.run()
			says(workerlog.Finish)(w)
		}), "building 3/1"},
		{"proofs by hand", "waves: {land: auto}", behind(func(*world) {}), "review 1/0 proofs @ann"},
		{"a person's commits", noRoute, func(w *world) { w.must(1, command.Done{}) }, "review 1/0 no_commits @ann"},
		{"a worker's commits", cloud, says(workerlog.Finish), "review 1/0 no_commits"},
		{"a correction, if those never come", cloud, func(w *world) {
			says(workerlog.Finish)(w)
			w.run()
			w.after(3 * time.Hour)
		}, "building 2/1"},
		{"a person, once its pull request is closed", cloud, finished(func(w *world) {
			w.run()
			w.issues[1].pulls[0].Open, w.issues[1].pulls[0].Closed = false, w.now
		}), "blocked 1/0 pull_request_closed @ann"},
	})
}

func TestOfTwoPullRequestsTheOneIntoItsBaseIsMerged(t *testing.T) {
	w := newWorld(t, auto)
	w.finish(w.dispatch("a/"))
	w.issues[1].pulls = []forge.Pull{
		{Number: 7, Open: true, Head: "wave/1", Base: "1.x"}, {Number: 8, Open: true, Head: "wave/1", Base: "main"},
	}
	w.run()
	if len(w.effects) == 0 || w.effects[0].Action != decide.Merge || w.effects[0].Pull.Number != 8 {
		t.Errorf("the effects are %+v", w.effects)
	}
}

func TestWavesThatAreBehindAreProvedOneAtATime(t *testing.T) {
	w := newWorld(t, strings.Replace(auto, "lanes: 1", "lanes: 3", 1))
	for _, scope := range []string{"a/", "b/", "c/"} {
		w.dispatch(scope)
	}
	for number := 1; number <= 3; number++ {
		w.finish(number)
	}
	w.moveBase()
	w.run()
	w.want(1, "review 2/0 proof_run")
	w.want(2, "review 1/0 turn")
	w.prove(1, forge.Success)
	says(workerlog.Finish)(w)
	w.run()
	w.want(1, "landed 2/0")
	w.want(2, "review 2/0 proof_run")
	w.want(3, "review 1/0 turn")
}

func TestHowAWaveEnds(t *testing.T) {
	landed := history.Work{Landed: []forge.Commit{{SHA: "own"}}, Branch: "main", Arrival: "own"}
	closes := func(w *world) { w.issues[1].Open, w.issues[1].Closed = false, w.now }
	for name, s := range map[string]struct {
		play func(w *world)
		want string
		road contract.LandedBy
	}{
		"some commits have landed": {func(w *world) { w.issues[1].work = landed }, "building 1/0", ""},
		"it is done, and they all have": {func(w *world) {
			w.issues[1].work = landed
			w.must(1, command.Done{})
		}, "landed 1/0", contract.ByDone},
		"one closes its issue": {func(w *world) {
			w.issues[1].work = landed
			w.issues[1].work.Closer = &landed.Landed[0]
		}, "landed 1/0", contract.ByCommit},
		"a person closes its issue after them": {func(w *world) {
			w.issues[1].work = landed
			closes(w)
		}, "landed 1/0", contract.ByClose},
		"its pull request is merged": {finished(func(w *world) {
			w.run()
			w.merge(1)
		}), "landed 1/0", contract.ByPull},
		"its issue is closed with nothing landed": {closes, "cancelled 1/0", ""},
		"its issue is deleted": {func(w *world) {
			w.issues[1].Issue = decide.Issue{Deleted: true}
		}, "cancelled 1/0", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, noRoute)
			w.dispatch("a/")
			s.play(w)
			w.run()
			w.want(1, s.want)
			if landing := w.waves[1].Wave().Landing; s.road != "" && (landing.By != s.road || w.issues[1].Open) {
				t.Errorf("it landed as %+v, and its issue is open: %t", landing, w.issues[1].Open)
			}
		})
	}
}

func TestALandedWavesIssueThatAPersonReopenedStaysOpen(t *testing.T) {
	w := newWorld(t, auto)
	w.finish(w.dispatch("a/"))
	w.issues[1].timeline = []forge.TimelineEvent{{Kind: forge.Reopened, At: w.now.Add(time.Minute)}}
	w.run()
	w.want(1, "landed 1/0")
	if w.made(decide.CloseIssue) {
		t.Error("it was closed")
	}
}

func TestABurstOfDispatchesIsOneCommit(t *testing.T) {
	w := newWorld(t, strings.Replace(cloud, "lanes: 1", "lanes: 5", 1))
	var orders []decide.Order
	for letter := range 20 {
		orders = append(orders, decide.Order{Issue: w.open(string(rune('a' + letter))), Command: command.Dispatch{}, By: "ann"})
	}
	w.run(orders...)
	if w.commits != 1 || len(w.effects) != 5 || len(w.ledger.Open) != 20 {
		t.Errorf("%d commits, %d launches and %d waves", w.commits, len(w.effects), len(w.ledger.Open))
	}
}

func TestALearningRouteEarnsItsLanesFromSamples(t *testing.T) {
	w := newWorld(t, strings.Replace(cloud, "lanes: 1", "lanes: 4, learn: true", 1))
	first, second, third := w.dispatch("a/"), w.dispatch("b/"), w.dispatch("c/")
	counts := func(number int, units float64) {
		log := w.issues[number].logs[1]
		log.Units, log.Measured = units, w.now.Add(time.Second)
		w.issues[number].logs[1] = log
		w.run()
	}
	w.want(second, "queued 0/0 queue")
	w.claim(first)
	counts(first, 1e6)
	w.want(second, "building 1/0")
	w.want(third, "queued 0/0 queue")

	// The second lane brings nothing, so it is not filled again.
	w.say(second, workerlog.Entry{Kind: workerlog.Fail})
	counts(second, 1)
	w.want(second, "queued 1/1 queue")
}

func TestWhatAQueuedWaveWaitsFor(t *testing.T) {
	w := newWorld(t, cloud)
	first, plain := w.dispatch("a/"), w.open("no wave")
	afterWave, afterIssue, held, admitted := w.dispatch("b/", first), w.dispatch("c/", plain), w.dispatch("d/"), w.open("e/")
	w.run(decide.Order{Issue: held, Command: command.Hold{}, By: "bo"})
	w.must(admitted, command.Admit{})
	pinned := w.open("f/")
	w.must(pinned, command.Dispatch{Route: "CLOUD"})
	w.want(pinned, "queued 0/0 queue")
	w.config.Waves.Routes[0].Name = "renamed"
	for number, want := range map[int]string{
		afterWave: "queued 0/0 after", afterIssue: "queued 0/0 after @ann", held: "queued 0/0 held @bo",
		admitted: "approved 0/0 dispatch @ann", pinned: "queued 0/0 route @ann",
	} {
		w.want(number, want)
	}
}

func TestRefusalsHaveCodesAndChangeNothing(t *testing.T) {
	const building, claimed, cancelled, none, closed, cyclic, approved = 1, 2, 3, 4, 5, 6, 7
	w := newWorld(t, cloud)
	w.dispatch("a/")
	w.must(w.open("a/x"), command.Dispatch{Agent: "laptop"})
	w.must(w.dispatch("b/"), command.Cancel{})
	w.open("c/")
	w.issues[w.open("d/")].Open = false
	w.open("e/", approved)
	w.must(w.open("a/y", cyclic), command.Admit{})
	w.issues[building].draft.Wave().Base = "other"
	for _, c := range []struct {
		issue   int
		command command.Command
		code    string
	}{
		{none, command.Hold{}, command.NoWave},
		{none, command.Retry{}, command.NoWave},
		{none, command.Dispatch{Route: "clod"}, command.BadArgument},
		{none, command.Dispatch{Route: "cloud", Agent: "laptop"}, command.BadArgument},
		{closed, command.Admit{}, command.BadIssue},
		{cyclic, command.Dispatch{}, command.BadIssue},
		{cancelled, command.Done{}, command.WrongPhase},
		{cancelled, command.Attest{Numbers: []int{1}}, command.WrongPhase},
		{claimed, command.Dispatch{Agent: "desk"}, command.Locked},
		{approved, command.Done{}, command.Locked},
		{building, command.Amend{}, command.WrongPhase},
		{building, command.Attest{Numbers: []int{2}}, command.BadArgument},
	} {
		commits := w.commits
		refusal, _ := errors.AsType[*change.Refusal](w.give(c.issue, c.command).Err)
		if refusal == nil || refusal.Code != c.code || w.commits != commits {
			t.Errorf("%s on %d: %+v after %d commits, want the code %s", command.Line(c.command), c.issue, refusal,
				w.commits-commits, c.code)
		}
	}
}

func TestACommandWithAnIDTakesEffectOnce(t *testing.T) {
	w := newWorld(t, noRoute)
	hold := decide.Order{Issue: w.dispatch("a/"), Command: command.Hold{}, By: "ann", ID: "7"}
	w.run(hold)
	w.must(1, command.Hold{Lift: true})
	w.run(hold)
	if got := w.waves[1].Wave(); got.Held || !slices.Equal(got.Commands, []string{"7"}) {
		t.Errorf("the wave is %+v", got)
	}
}

func TestAdmittingAFinishedWaveReopensItsIssueUntilThatHasWorked(t *testing.T) {
	w := newWorld(t, auto)
	w.finish(w.dispatch("a/"))
	w.run()
	w.issues[1].work, w.issues[1].pulls = history.Work{}, nil
	w.results[decide.ReopenIssue] = decide.Result{Outcome: decide.Refused}
	w.must(1, command.Admit{})
	clear(w.results)
	w.run()
	w.want(1, "approved 1/0 dispatch @ann")
	if !w.issues[1].Open || w.waves[1].Wave().Generation != 2 {
		t.Errorf("generation %d, and the issue is open: %t", w.waves[1].Wave().Generation, w.issues[1].Open)
	}
}
