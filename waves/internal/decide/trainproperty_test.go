package decide_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/workerlog"
)

// randomTrains is a trainWorld that never runs out of finished waves. It judges by the forge's trees and statuses, not by the ledger.
type randomTrains struct {
	*randomEvents
	// merged holds, by wave, the base's tree once the bot had merged it.
	merged map[int]string
	// readyAt holds, by wave in review, how many proving runs there had been when it was last free to land.
	readyAt map[int]int
	// seen holds the letters of summary that have occurred.
	seen map[rune]bool
}

// proved lists the trees on which the proof has passed.
func (r *randomTrains) proved() []string {
	var trees []string
	for commit, statuses := range r.statuses {
		if status, _ := forge.LatestStatus(statuses, "landfall/proof/unit"); status.State == forge.Success {
			trees = append(trees, r.trees[commit])
		}
	}
	return trees
}

// pass is one of a bot that is killed after so many rounds.
func (r *randomTrains) pass(rounds int) {
	r.now = r.now.Add(time.Second)
	tried := map[decide.EffectID]decide.Result{}
	for range rounds {
		r.plantHeads()
		d := r.decide(decide.Facts{Tried: tried, PollRuns: true})
		r.commit(d)
		for _, e := range d.Effects {
			tried[e.EffectID] = r.make(e)
			if e.Action == decide.Merge && tried[e.EffectID].Outcome == decide.Made {
				r.noteMerge(e)
			}
		}
		if len(d.Effects) == 0 {
			return
		}
	}
}

func (r *randomTrains) noteMerge(e decide.Effect) {
	tree := r.trees[r.refs.Branch("main")]
	if !slices.ContainsFunc(r.proved(), func(proved string) bool { return strings.HasPrefix(proved+" ", tree+" ") }) {
		r.t.Fatalf("the merge of wave %d made a tree that leads to no proved one:%s", e.Issue, tree)
	}
	r.merged[e.Issue] = tree
}

// wantUnprovedReported holds each of the bot's merges against the commit on which its report would call it verified.
func (r *randomTrains) wantUnprovedReported() {
	proved, tip := r.proved(), r.trees[r.refs.Branch("main")]
	for number, tree := range r.merged {
		landing := r.waves[number].Wave().Landing
		switch {
		case landing == nil:
			r.t.Fatalf("wave %d is merged and %s, so it gets no report", number, r.state(number))
		case landing.Train == nil:
			if !slices.Contains(proved, tree) {
				r.t.Fatalf("wave %d landed by itself as a tree that is not proved:%s", number, tree)
			}
		case landing.Train.Arrived:
			claimed := r.trees[landing.Train.Commit]
			if !slices.Contains(proved, claimed) || !strings.HasPrefix(claimed+" ", tree+" ") || !strings.HasPrefix(tip+" ", claimed+" ") {
				r.t.Fatalf("wave %d counts as proved on a tree that is unproved, lacks it or never was the base's:%s", number, claimed)
			}
		}
	}
	for _, letter := range r.summary() {
		r.seen[letter] = true
	}
}

// arrive keeps six waves open, and finishes those that are being built.
func (r *randomTrains) arrive() {
	for len(r.ledger.Open) < 6 {
		number := r.open(fmt.Sprint("dir", len(r.issues), "/"))
		r.ledgerOnly(number, command.Dispatch{})
		switch r.IntN(8) {
		case 0:
			r.breaks = append(r.breaks, []int{number, max(1, number-r.IntN(3))})
		case 1:
			r.conflicts = append(r.conflicts, number)
		}
	}
	for _, e := range r.ledger.Open {
		a := e.Contract.Wave().Running()
		if a != nil && a.Task == contract.Build && r.issues[e.Issue].logs[a.Number].End == nil {
			r.finish(e.Issue)
		}
	}
}

// ledgerOnly gives a command in a pass that is killed before its first effect.
func (r *randomTrains) ledgerOnly(number int, c command.Command) {
	r.plantHeads()
	r.commit(r.decide(decide.Facts{Orders: []decide.Order{{Issue: number, Command: c, By: "ann"}}}))
}

func (r *randomTrains) disturb() {
	number := pick(r.randomEvents, r.ledger.Open...).Issue
	switch r.IntN(12) {
	case 0, 1:
		r.moveBase()
	case 2:
		r.ledgerOnly(number, pick[command.Command](r.randomEvents, command.Hold{}, command.Cancel{}))
	case 3:
		if len(r.issues[number].ahead) > 0 {
			r.push(number)
		}
	case 4:
		r.results[decide.Merge] = decide.Result{Outcome: pick(r.randomEvents, decide.Undecided, decide.Deferred, decide.Refused)}
	case 5:
		if lead := r.proving(); lead > 0 {
			r.say(lead, workerlog.Entry{Kind: workerlog.Claim})
		}
	default:
		clear(r.results)
	}
}

// mendBase undoes a break that a stopped train has left on the base, as a person would once told.
func (r *randomTrains) mendBase() {
	r.breaks = slices.DeleteFunc(r.breaks, func(set []int) bool { return holdsAll(r.trees[r.refs.Branch("main")], set) })
}

// wantNoneStarved bounds the proving runs that a wave sees go by: each of the five others may take a search.
func (r *randomTrains) wantNoneStarved() {
	const mostRuns = 15
	waiting := map[int]int{}
	for _, e := range r.ledger.Open {
		since, known := r.readyAt[e.Issue]
		if !known {
			since = r.proofs
		}
		if e.Contract.Phase == contract.Review {
			waiting[e.Issue] = since
		}
		if r.proofs-since > mostRuns {
			r.t.Fatalf("wave %d starves: %s", e.Issue, r.state(e.Issue))
		}
	}
	r.readyAt = waiting
}

func TestTrainsReportWhatIsUnprovedAndStarveNoWave(t *testing.T) {
	t.Parallel()
	const wholePass = 50
	seen := map[rune]bool{}
	for seed := range uint64(*seeds / 5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			y := newTrainWorld(t, strings.Replace(trains, "train: 8", fmt.Sprint("train: ", 2+seed%3), 1), 0)
			r := &randomTrains{randomEvents: &randomEvents{trainWorld: y, Rand: rand.New(rand.NewPCG(seed, 16))}, merged: map[int]string{}, seen: seen}
			for range 20 {
				r.arrive()
				r.serve()
				r.pass(r.IntN(4))
				r.disturb()
				r.pass(wholePass)
				r.wantUnprovedReported()
			}
			clear(r.results)
			for _, e := range r.ledger.Open {
				r.ledgerOnly(e.Issue, command.Hold{Lift: true})
			}
			r.mendBase()
			before := len(r.merged)
			for range 20 {
				r.arrive()
				r.pass(wholePass)
				r.serve()
				r.pass(wholePass)
				r.wantUnprovedReported()
				r.wantNoneStarved()
			}
			if landed := len(r.merged) - before; landed < 10 {
				t.Errorf("only %d waves have landed in twenty quiet turns", landed)
			}
		})
	}
	if !seen['T'] || !seen['A'] || !seen['U'] {
		t.Errorf("waves should have landed by train, alone and unproved, but there were only %q", slices.Sorted(maps.Keys(seen)))
	}
}
