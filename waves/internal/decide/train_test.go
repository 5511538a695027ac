package decide_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/workerlog"
)

const trains = "waves:\n  land: auto\n  train: 8\n  routes: [{name: opus, agent: claude, lanes: 8}]\n"

// trainWorld is a world with waves that finish together, and a worker that proves their trains.
type trainWorld struct {
	*world
	// breaks lists sets of waves that fail the proof together, and conflicts the waves that merge with no train.
	breaks    [][]int
	conflicts []int
	redBase   bool
	// broken is the proof that those sets fail, if it is not unit.
	broken string
	proofs int
}

func newTrainWorld(t *testing.T, settings string, waves int) *trainWorld {
	y := &trainWorld{world: newWorld(t, settings)}
	for i := range waves {
		y.dispatch(fmt.Sprint("dir", i, "/"))
	}
	for number := 1; number <= waves; number++ {
		y.finish(number)
	}
	return y
}

// breakProofOf gives one wave a second proof, which it passes alone, and which the other fails.
func (y *trainWorld) breakProofOf(owner, culprit int) {
	y.config.Proofs["pair"] = config.Proof{Run: "true"}
	y.broken, y.breaks = "pair", [][]int{{culprit}}
	ids, head := &y.waves[owner].Identities, y.refs.Branch(contract.Branch(owner))
	ids.Obligations = append(ids.Obligations, "proof:pair")
	y.statuses[head] = append(y.statuses[head], forge.Status{Context: "landfall/proof/pair", State: forge.Success})
}

// plantHeads gives each wave's commits their trees.
func (y *trainWorld) plantHeads() {
	for _, i := range y.issues {
		for _, commit := range i.ahead {
			y.trees[commit.SHA] = y.trees[commit.Parents[0]] + " " + commit.SHA
		}
	}
}

// proveTrain does what `wave run` does with the attempt that a wave leads.
func (y *trainWorld) proveTrain(lead int) {
	a := y.waves[lead].Wave().Running()
	y.proofs++
	y.plantHeads()
	y.say(lead, workerlog.Entry{Kind: workerlog.Claim})
	tree, commit := y.trees[a.BaseCommit], a.BaseCommit
	y.cars[lead] = nil
	for _, car := range a.Cars() {
		if !slices.Contains(y.conflicts, car.Issue) {
			tree, commit = tree+" "+car.Head, fmt.Sprint("train", y.proofs, "/", car.Issue)
			y.trees[commit], car.Merge = tree, commit
			y.cars[lead] = append(y.cars[lead], car)
		}
	}
	broken := slices.ContainsFunc(y.breaks, func(set []int) bool { return holdsAll(tree, set) })
	switch {
	case y.redBase:
		y.say(lead, workerlog.Entry{Kind: workerlog.RedBaseline, Proofs: []string{"unit"}})
	case broken && slices.Contains(a.Proofs(), cmp.Or(y.broken, "unit")):
		y.say(lead, workerlog.Entry{Kind: workerlog.Fail, Proofs: []string{cmp.Or(y.broken, "unit")}, Notes: "FAIL: TestBoth"})
	default:
		for _, name := range a.Proofs() {
			y.statuses[commit] = append(y.statuses[commit], forge.Status{Context: "landfall/proof/" + name, State: forge.Success})
		}
		y.say(lead, workerlog.Entry{Kind: workerlog.Finish})
	}
}

func holdsAll(tree string, waves []int) bool {
	return !slices.ContainsFunc(waves, func(issue int) bool { return !strings.Contains(tree, fmt.Sprint("head", issue, ".0")) })
}

// proving is the wave that has a proving attempt, or 0.
func (y *trainWorld) proving() int {
	for _, e := range y.ledger.Open {
		if a := e.Contract.Wave().Running(); a != nil && a.Task == contract.Prove {
			return e.Issue
		}
	}
	return 0
}

// serve runs the proving attempt that waits, if there is one.
func (y *trainWorld) serve() {
	switch lead := y.proving(); {
	case lead == 0:
	case len(y.waves[lead].Wave().Running().Cars()) > 0:
		y.proveTrain(lead)
	default:
		y.proofs++
		y.prove(lead, forge.Success)
		y.say(lead, workerlog.Entry{Kind: workerlog.Finish})
	}
}

// work serves proving attempts until there are none.
func (y *trainWorld) work() {
	for y.run(); y.proving() > 0; y.run() {
		y.serve()
		if y.proofs > 40 {
			y.t.Fatal("the proving does not end")
		}
	}
}

// mergeFirst proves a train, and has the bot killed once it has merged so many waves.
func (y *trainWorld) mergeFirst(waves int) {
	y.run()
	y.serve()
	y.results[decide.Merge] = decide.Result{Outcome: decide.Undecided}
	y.run()
	clear(y.results)
	for number := 1; number <= waves; number++ {
		y.merge(number)
	}
}

// summary has a letter for each wave: landed on a proved train, alone or unproved; or its phase's first.
func (y *trainWorld) summary() string {
	var letters strings.Builder
	for number := 1; number <= len(y.waves); number++ {
		switch landing := y.waves[number].Wave().Landing; {
		case landing == nil:
			letters.WriteString(string(y.waves[number].Phase)[:1])
		case landing.Train == nil:
			letters.WriteString("A")
		case landing.Train.Arrived:
			letters.WriteString("T")
		default:
			letters.WriteString("U")
		}
	}
	return letters.String()
}

func TestFinishedWavesLandByTrain(t *testing.T) {
	proved := func(y *trainWorld) {
		y.run()
		y.proveTrain(1)
	}
	for _, c := range []struct {
		name, config string
		waves        int
		play         func(y *trainWorld)
		want         string
		runs         int
	}{
		{"eight are proved once", trains, 8, func(*trainWorld) {}, "TTTTTTTT", 1},
		{"with no key, one at a time", strings.Replace(trains, "  train: 8\n", "", 1), 8, func(*trainWorld) {}, "AAAAAAAA", 7},
		{"a lone wave needs no proof", trains, 1, func(*trainWorld) {}, "A", 0},
		{"a lone wave that is behind does", trains, 1, func(y *trainWorld) { y.moveBase() }, "T", 1},
		{"a train has a length", strings.Replace(trains, "train: 8", "train: 3", 1), 8, func(*trainWorld) {}, "TTTTTTTT", 3},
		{"a step-by-step workflow lands one at a time", strings.Replace(trains, "agent: claude", "workflow: wave.yml", 1), 3,
			func(*trainWorld) {}, "AAA", 2},
		{"with no pull requests, one push", trains, 4, func(y *trainWorld) { y.results[decide.OpenPull] = decide.Result{Outcome: decide.Refused} },
			"TTTT", 1},
		{"one culprit", trains, 8, func(y *trainWorld) { y.breaks = [][]int{{6}} }, "TTTTTbTT", 6},
		{"two that break only together", trains, 8, func(y *trainWorld) {
			y.breaks = [][]int{{2, 7}}
			y.work()
			y.has(y.brief(7), "FAIL: TestBoth", "#2")
			y.want(7, "building 3/1")
		}, "TTTTTTbT", 5},
		{"a wave that breaks a later one's proof does not land before it", trains, 3, func(y *trainWorld) { y.breakProofOf(3, 2) }, "TbT", 4},
		{"a suspect that sits a train out still owes its proofs", trains, 2, func(y *trainWorld) {
			y.breakProofOf(1, 2)
			y.run()
			y.serve()
			y.must(2, command.Hold{})
			y.finish(y.dispatch("other/"))
			y.moveBase()
			y.work()
			y.must(2, command.Hold{Lift: true})
		}, "AbT", 3},
		{"a red base blames nobody", trains, 3, func(y *trainWorld) {
			y.moveBase()
			y.redBase = true
			y.work()
			y.want(2, "review 1/0 red_base @ann")
			y.redBase = false
			y.moveBase()
		}, "TTT", 2},
		{"a conflict takes only its wave out", trains, 3, func(y *trainWorld) {
			y.conflicts, y.results[decide.UpdatePull] = []int{2}, decide.Result{Outcome: decide.Conflicted}
		}, "TbT", 1},
		{"somebody pushes to the base", trains, 3, func(y *trainWorld) {
			proved(y)
			y.moveBase()
		}, "TTT", 2},
		{"somebody holds a wave", trains, 3, func(y *trainWorld) {
			proved(y)
			y.must(3, command.Hold{})
		}, "TTr", 2},
		{"somebody objects", trains, 3, func(y *trainWorld) {
			proved(y)
			y.review(2, "bo", forge.ChangesRequested)
		}, "TrT", 2},
		{"the lead is cancelled", trains, 3, func(y *trainWorld) {
			y.run()
			y.must(1, command.Cancel{})
		}, "cTT", 1},
		{"a kill between two merges", trains, 3, func(y *trainWorld) { y.mergeFirst(1) }, "TTT", 1},
		{"a train that stops leaves unproved what is no wave's own head, until the rest arrive", trains, 3, func(y *trainWorld) {
			y.mergeFirst(2)
			y.moveBase()
			y.run()
			y.has(y.summary(), "TUr")
		}, "TTT", 2},
		{"and for good, if the rest may not land", trains, 3, func(y *trainWorld) {
			y.mergeFirst(2)
			y.must(3, command.Cancel{})
		}, "TUc", 1},
		{"a cancel that comes after its merge is too late", trains, 3, func(y *trainWorld) {
			y.mergeFirst(2)
			y.has(fmt.Sprint(y.give(2, command.Cancel{}).Err), "came too late: wave 2 is landed")
		}, "TTT", 1},
		{"a cancel counts while the forge tells nothing", trains, 2, func(y *trainWorld) {
			y.run()
			y.issues[2].broken = errors.New("502")
			y.must(2, command.Cancel{})
			y.issues[2].broken = nil
		}, "Ac", 0},
		{"a push after the last merge undoes no proof", trains, 3, func(y *trainWorld) {
			y.mergeFirst(3)
			y.moveBase()
		}, "TTT", 1},
		{"no push follows a merge by the forge, whose commit it would drop", trains, 2, func(y *trainWorld) {
			y.mergeFirst(1)
			y.run()
			if slices.ContainsFunc(y.effects, func(e decide.Effect) bool { return e.Merged != "" }) {
				y.t.Error("the second merge may fall back on a push")
			}
		}, "TT", 1},
		{"a push calls off the run", trains, 3, func(y *trainWorld) {
			y.run()
			y.say(1, workerlog.Entry{Kind: workerlog.Claim})
			y.moveBase()
			y.run()
			y.want(1, "review 3/0 train")
		}, "TTT", 1},
		{"a dispatch that is sent again takes the newer tip", strings.Replace(trains, "claude", "claude, workflow: wave.yml", 1), 2,
			func(y *trainWorld) {
				y.run()
				y.moveBase()
				y.after(3 * time.Minute)
			}, "TT", 1},
		{"a person is told of a train that no worker takes", trains, 2, func(y *trainWorld) {
			y.run()
			y.after(11 * time.Minute)
			y.want(1, "review 2/0 route_unserved @ann")
		}, "TT", 1},
		{"a hold on its lead lets the others go without it", trains, 3, func(y *trainWorld) {
			y.run()
			y.must(1, command.Hold{})
			y.has(fmt.Sprint(contract.Issues(y.ledger.State.Line("main").Train.Cars)), "[2 3]")
		}, "rTT", 1},
		{"a merge that is put off keeps its deadline, and holds the rest up no longer", trains, 3, func(y *trainWorld) {
			y.mergeFirst(0)
			y.results[decide.Merge] = decide.Result{Outcome: decide.Undecided}
			commits := y.commits
			if y.after(time.Minute); y.commits != commits {
				y.t.Error("waiting wrote the ledger")
			}
			y.after(10 * time.Minute)
			clear(y.results)
		}, "bTT", 2},
		{"a culprit is told of a wave that landed by itself", trains, 2, func(y *trainWorld) {
			y.breaks = [][]int{{1, 2}}
			y.work()
			y.has(y.brief(2), "landed meanwhile: #1")
		}, "Ab", 2},
		{"a red base is tried again in an hour", trains, 2, func(y *trainWorld) {
			y.moveBase()
			y.redBase = true
			y.work()
			y.redBase = false
			y.after(59 * time.Minute)
			y.want(1, "review 2/0 red_base @ann")
			y.after(time.Minute)
		}, "TT", 2},
		{"a wave that may mend a red base goes by itself", trains, 1, func(y *trainWorld) {
			y.must(1, command.Hold{})
			y.must(y.open("mend/"), command.Dispatch{Baseline: new(false)})
			y.finish(2)
			y.moveBase()
			y.redBase = true
			y.must(1, command.Hold{Lift: true})
			y.serve()
			y.redBase = false
			y.run()
			y.has(fmt.Sprint(contract.Issues(y.ledger.State.Line("main").Train.Cars)), "[2]")
		}, "TT", 3},
		{"the protection wants each up to date", trains, 3, func(y *trainWorld) {
			y.moveBase()
			proved(y)
			y.results[decide.Merge] = decide.Result{Outcome: decide.Behind}
			y.run()
			clear(y.results)
			y.has(y.standings()[2].WaitingFor(), "one at a time")
		}, "AAA", 4},
		{"or the forge says so beforehand", trains, 3, func(y *trainWorld) {
			y.rules.UpToDate = true
			y.run()
			y.has(y.standings()[3].WaitingFor(), "only branches that contain its tip")
		}, "AAA", 2},
		{"a run's word is not enough", trains + "  attempts: 1\n", 1, func(y *trainWorld) {
			y.moveBase()
			proved(y)
			clear(y.statuses["train1/1"])
		}, "b", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			y := newTrainWorld(t, c.config, c.waves)
			c.play(y)
			y.work()
			if got := y.summary(); got != c.want || y.proofs != c.runs {
				t.Errorf("the waves are %s after %d proving runs, want %s after %d", got, y.proofs, c.want, c.runs)
			}
			commits := y.commits
			if y.run(); y.commits != commits {
				t.Error("a second pass wrote the ledger")
			}
		})
	}
}
