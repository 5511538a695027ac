package decide_test

import (
	"flag"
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
	"landfall/waves/internal/history"
	"landfall/waves/internal/render"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/workerlog"
)

var seeds = flag.Int("seeds", 40, "how many seeds the property test tries")

// randomEvents lets people, workers, the forge and the clock do anything, in any order.
type randomEvents struct {
	*trainWorld
	*rand.Rand
	// reached holds the kinds of wait that it has come upon.
	reached map[contract.WaitKind]bool
}

func pick[T any](s *randomEvents, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *randomEvents) event() {
	if len(s.ledger.Open) < 2 || len(s.ledger.Open) < 6 && s.IntN(8) == 0 {
		var after []int
		if len(s.issues) > 0 && s.IntN(5) == 0 {
			after = []int{1 + s.IntN(len(s.issues))}
		}
		number := s.open(pick(s, "a/", "a/x.go", "b/", "c/", "d/", "e/"), after...)
		s.give(number, pick[command.Command](s, command.Admit{}, command.Dispatch{}, command.Dispatch{Priority: new(1)},
			command.Dispatch{Agent: "laptop"}))
		return
	}
	e := pick(s, s.ledger.Open...)
	switch kind := s.IntN(10); {
	case kind < 2:
		s.give(e.Issue, pick[command.Command](s, command.Dispatch{}, command.Dispatch{}, command.Retry{}, command.Hold{},
			command.Hold{Lift: true}, command.Hold{Lift: true}, command.Cancel{}, command.Done{}, command.Dispatch{Agent: "desk"},
			command.Answer{Text: "Yes."}, command.Grant{}, command.Revise{Text: "Again."}, command.Retry{USD: 100}))
	case kind < 3:
		s.after(pick(s, time.Minute, 11*time.Minute, time.Hour, 3*time.Hour, 30*time.Hour))
	case kind < 7 && e.Contract.Wave().Running() != nil:
		s.worker(e.Issue)
	default:
		s.forge(e.Issue)
	}
	s.run()
}

func (s *randomEvents) worker(number int) {
	if len(s.waves[number].Wave().Running().Cars()) > 0 && s.IntN(5) > 0 {
		s.redBase, s.breaks, s.conflicts = s.IntN(12) == 0, [][]int{{1 + s.IntN(len(s.issues))}}, []int{1 + s.IntN(2*len(s.issues))}
		s.proveTrain(number)
		return
	}
	switch s.IntN(8) {
	case 7:
		entry := costing(pick(s, workerlog.Ask, workerlog.OverBudget, workerlog.Unusable, workerlog.HandBack), 1)
		entry.Notes, entry.Paths = "Why?", pick(s, nil, []string{"docs/a.md"})
		s.say(number, entry)
	case 0:
		s.endRun(s.startRun(number), pick(s, forge.RunFailed, forge.RunSucceeded, forge.RunCancelled))
	case 1:
		s.endRun(s.claim(number), pick(s, forge.RunFailed, forge.RunSucceeded, forge.RunCancelled, ""))
	case 2:
		kind := pick(s, workerlog.Fail, workerlog.NoCapacity, workerlog.RedBaseline, workerlog.FailedProof, workerlog.Finish)
		s.say(number, workerlog.Entry{Kind: kind})
	default:
		s.finish(number)
	}
}

func (s *randomEvents) forge(number int) {
	i := s.issues[number]
	var pull forge.Pull
	own := &pull
	if len(i.pulls) > 0 {
		own = &i.pulls[len(i.pulls)-1]
	}
	switch s.IntN(14) {
	case 10:
		s.review(number, pick(s, "bo", "cy"), pick(s, forge.Approved, forge.Approved, forge.ChangesRequested))
	case 11, 12:
		s.check(pick(s, "main", contract.Branch(number), contract.Branch(number)), "test", pick(s, forge.Success, forge.Pending, forge.Failure))
	case 13:
		s.rules.Checks = pick(s, nil, nil, []string{"test (pull_request)"})
	case 0:
		action := pick(s, decide.Launch, decide.Launch, decide.OpenPull, decide.Merge)
		s.results[action] = decide.Result{Outcome: decide.Refused, Detail: "no"}
	case 1:
		s.results[decide.UpdatePull] = decide.Result{Outcome: pick(s, decide.Refused, decide.Conflicted, decide.Made)}
	case 2:
		clear(s.results)
	case 3:
		s.moveBase()
	case 4:
		i.strays = !i.strays
	case 5:
		own.Draft = !own.Draft
	case 6:
		own.Open, own.Closed = false, s.now
	case 7:
		s.prove(number, pick(s, forge.Success, forge.Failure))
	case 8:
		s.push(number)
	case 9:
		i.work = history.Work{}
		i.Open, i.Closed = false, s.now
	}
}

// owner follows a wave's wait to a worker, a deadline or a person. It is "" if there is none.
func (s *randomEvents) owner(standings map[int]render.Standing, number int, path []int) string {
	standing, open := standings[number]
	switch wait := standing.Wait; {
	case !open || slices.Contains(path, number):
		return ""
	case standing.Needs() != nil:
		text := standing.StatusComment()
		if notices := standing.Notices(); len(notices) > 0 {
			text = notices[len(notices)-1].Text
		}
		toldOnPull := (wait.Kind == contract.ForApproval || wait.Kind == contract.ForMerge && wait.Detail != "") &&
			len(standing.Wave.Wave().Exchange) > 0
		if standing.Needs().Do == "" || !containsOnce(text, "@"+wait.Who) && !toldOnPull {
			return ""
		}
		return "a person"
	case wait.Until.After(s.now):
		return "a deadline"
	case standing.Wave.Wave().Running() != nil && !s.next[number].At.IsZero():
		return "a worker, whom the bot will look in on"
	}
	for _, other := range standing.Wait.Waves {
		if owner := s.owner(standings, other, append(path, number)); owner != "" {
			return owner
		}
	}
	return ""
}

func containsOnce(text, part string) bool { return strings.Count(text, part) == 1 }

func (s *randomEvents) verify() {
	s.t.Helper()
	standings, lanes := s.standings(), map[string]int{}
	var holders []*contract.Contract
	for _, e := range s.ledger.Open {
		c, w := e.Contract, e.Contract.Wave()
		s.reached[standings[e.Issue].Wait.Kind] = true
		if s.owner(standings, e.Issue, nil) == "" {
			s.t.Fatalf("wave %d is %s, and nobody and nothing will move it: %+v", e.Issue, s.state(e.Issue), standings[e.Issue].Wait)
		}
		running := slices.DeleteFunc(slices.Clone(w.Attempts), func(a contract.Attempt) bool { return a.Outcome != "" })
		if len(running) > 1 || c.Phase == contract.Building && len(running) == 0 || !c.Phase.HoldsLocks() && len(running) > 0 {
			s.t.Fatalf("wave %d is %s with the attempts %+v", e.Issue, c.Phase, w.Attempts)
		}
		if w.Spent > s.config.Waves.Attempts {
			s.t.Fatalf("wave %d has spent %d attempts", e.Issue, w.Spent)
		}
		lanes[c.Lane()]++
		for _, other := range holders {
			if c.HoldsLocks() && c.Builds() && scope.Compile(c.Identities.Scope[0]).Overlaps(scope.Compile(other.Identities.Scope[0])) {
				s.t.Fatalf("waves %d and %d hold the same files", e.Issue, other.Issue())
			}
		}
		if c.HoldsLocks() && c.Builds() {
			holders = append(holders, c)
		}
	}
	for _, route := range s.config.Waves.Routes {
		if lanes[route.Name] > route.Lanes {
			s.t.Fatalf("%d waves build on %s", lanes[route.Name], route.Name)
		}
	}
	for _, e := range s.effects {
		if e.Action == decide.Merge && e.Wave.Wave().Held {
			s.t.Fatalf("wave %d was merged on hold", e.Issue)
		}
		if e.Action == decide.Merge && e.Pull.Number > 0 && s.rejected(e.Issue) {
			s.t.Fatalf("wave %d was merged against a review", e.Issue)
		}
	}
	for number, c := range s.waves {
		if l := c.Wave().Landing; l != nil && l.Train != nil && l.Train.Arrived && !s.baseHeld(l.Train.Commit) {
			s.t.Fatalf("wave %d counts as proved on %s, whose tree the base never had", number, l.Train.Commit)
		}
	}
}

func (s *randomEvents) baseHeld(commit string) bool {
	return strings.HasPrefix(s.trees[s.refs.Branch("main")], s.trees[commit]) && len(s.statuses[commit]) > 0
}

func (s *randomEvents) rejected(number int) bool {
	last := map[string]forge.ReviewState{}
	for _, r := range s.issues[number].reviews {
		last[r.Author.Login] = r.State
	}
	return slices.Contains(slices.Collect(maps.Values(last)), forge.ChangesRequested)
}

// calm ends the faults, and sees that no wave which waits to be merged starves.
func (s *randomEvents) calm() {
	clear(s.results)
	s.redBase, s.breaks, s.conflicts = false, nil, nil
	for range 40 {
		s.after(time.Minute)
		if lead := s.proving(); lead > 0 && len(s.waves[lead].Wave().Running().Cars()) > 0 {
			s.proveTrain(lead)
		} else if lead > 0 {
			s.finish(lead)
		}
	}
	for number, standing := range s.standings() {
		if kind := standing.Wait.Kind; (kind == contract.ForTrain || kind == contract.ForTurn) && s.owner(s.standings(), number, nil) != "a deadline" {
			s.t.Fatalf("wave %d starves: %+v", number, standing.Wait)
		}
	}
}

func TestNoWaveIsEverWithoutAWorkerADeadlineOrAPerson(t *testing.T) {
	t.Parallel()
	configs := []string{
		auto, cloud, noRoute, "waves: {land: auto}",
		"waves:\n  land: auto\n  routes: [{name: cloud, workflow: wave.yml, lanes: 3}, {name: team, assignee: bo, tier: 2}]\n",
		trains, trains + "  budget: {usd: 2}\n",
		"waves:\n  land: auto\n  train: 3\n  routes: [{name: cloud, workflow: wave.yml}, {name: opus, agent: claude, lanes: 3}]\n",
	}
	reached := map[contract.WaitKind]bool{}
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			finished := int(seed) / len(configs) % 2 * 3 // by chance alone, waves seldom compete to land
			y := newTrainWorld(t, configs[int(seed)%len(configs)], finished)
			s := &randomEvents{trainWorld: y, Rand: rand.New(rand.NewPCG(seed, 13)), reached: reached}
			for range 80 {
				s.event()
				s.verify()
			}
			s.calm()
		})
	}
	// The other kinds need a damaged file, or one from elsewhere.
	for _, kind := range []contract.WaitKind{
		contract.ForDispatch, contract.ForHold, contract.ForAfter, contract.ForQueue, contract.ForRoute, contract.ForUnblock,
		contract.ForLaunch, contract.ForRunner, contract.ForPerson, contract.ForCommits, contract.ForScope,
		contract.ForMerge, contract.ForReady, contract.ForProofRun,
		contract.ForProofs, contract.ForTurn, contract.ForUpdate, contract.ForMergeRights,
		contract.ForIdleRoute, contract.ForReviews, contract.ForApproval, contract.ForChecks, contract.ForCheckStart, contract.ForTrain,
	} {
		if !reached[kind] {
			t.Errorf("no randomEvents came upon the wait %q, only upon %v", kind, slices.Sorted(maps.Keys(reached)))
		}
	}
}
