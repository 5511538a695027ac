package decide_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/store"
	"landfall/waves/internal/workerlog"
)

func (w *world) refuses(number int, c command.Command, words string) {
	w.t.Helper()
	commits := w.commits
	if err := w.give(number, c).Err; err == nil || !strings.Contains(err.Error(), words) || w.commits != commits {
		w.t.Fatalf("/%s on %d gives %v and %d commits, want %q", c.Name(), number, err, w.commits-commits, words)
	}
}

func (w *world) landChild(number int) {
	w.t.Helper()
	w.finish(number)
	w.run()
	w.run()
	if w.waves[number].Phase != contract.Landed {
		w.t.Fatalf("wave %d is %s", number, w.state(number))
	}
}

// family is a parent, 1, whose children are 2, 3 and, after 2, 4.
func family(t *testing.T) *world {
	w := newWorld(t, planner)
	w.must(w.proposed(part("c/", 2), part("a/"), part("b/")), command.Dispatch{Priority: new(2)})
	return w
}

func TestPlanningTakesALaneAndNoLocks(t *testing.T) {
	w := newWorld(t, planner+"  solo: [go.mod]\n")
	solo, first, second := w.dispatch("go.mod"), w.openPlain(), w.openPlain()
	w.must(first, command.Dispatch{Priority: new(3)})
	w.must(second, command.Plan{})
	w.want(solo, "building 1/0")
	w.want(first, "building 1/0")
	w.want(second, "queued 0/0 queue")
	w.propose(first, part("a/"))
	w.want(first, "draft 1/0 proposal @ann")
	w.want(second, "building 1/0")
	w.after(100 * time.Hour)
	w.want(first, "draft 1/0 proposal @ann")
	w.must(first, command.Dispatch{})
	c := w.waves[first]
	if !slices.Equal(c.Identities.Scope, []string{"a/"}) || c.Wave().Priority != 3 || c.Wave().Attempts[0].Task != contract.Plan {
		t.Errorf("the wave is %+v", c)
	}
}

func TestCommandsOnAProposal(t *testing.T) {
	for name, test := range map[string]struct {
		command       command.Command
		want, refusal string
	}{
		"dispatch": {command: command.Dispatch{}, want: "building 2/0"},
		"revise":   {command: command.Revise{Text: "Smaller."}, want: "building 2/0"},
		"split":    {command: command.Plan{Split: true}, want: "building 2/0"},
		"plan":     {command: command.Plan{}, want: "draft 1/0 proposal @ann"},
		"amend":    {command: command.Amend{}, want: "draft 1/0 proposal @ann"},
		"hold":     {command: command.Hold{}, want: "draft 1/0 proposal @ann"},
		"cancel":   {command: command.Cancel{}, want: "cancelled 1/0"},
		"admit":    {command: command.Admit{}, refusal: "has no terms yet"},
		"done":     {command: command.Done{}, refusal: "has no terms yet"},
		"grant":    {command: command.Grant{Paths: []string{"x/"}}, refusal: "has no terms yet"},
		"answer":   {command: command.Answer{Text: "Yes."}, refusal: "No question is open"},
		"too poor": {command: command.Dispatch{USD: 0.5}, refusal: "has spent"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, planner)
			n := w.proposed(part("a/"))
			if test.refusal != "" {
				w.refuses(n, test.command, test.refusal)
				return
			}
			w.must(n, test.command)
			w.want(n, test.want)
			if builds := w.waves[n].Wave().LastBuild() != nil; builds != (name == "dispatch") {
				t.Errorf("it builds: %v", builds)
			}
		})
	}
}

func TestOnlyAProposalThatWasShownIsApproved(t *testing.T) {
	w := newWorld(t, planner)
	n := w.openPlain()
	w.must(n, command.Dispatch{})
	w.must(n, command.Dispatch{}) // while it is being planned
	w.propose(n, contract.PlanItem{Title: "Part", Scope: []string{"a/"}, Verification: []string{}})
	mark, _, _ := w.mention(n)
	w.issues[n].unshown = true
	w.refuses(n, command.Dispatch{}, "not yet posted")

	data, err := store.Encode(w.waves[n], nil)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := store.Parse(data, n)
	if err != nil || stored.Wave().ProposalDigest() != mark.Key {
		t.Fatalf("the stored proposal has another digest, or %v", err)
	}
	w.must(n, command.Revise{Text: "Again."})
	w.propose(n, stored.Wave().Planning.Proposal...)
	if again, _, _ := w.mention(n); again == mark {
		t.Error("a second proposal would not be posted")
	}
}

func TestAPlannerFailsAsksAndSpendsAsABuilderDoes(t *testing.T) {
	w := newWorld(t, planner)
	n := w.proposed()
	w.want(n, "building 2/1")
	w.say(n, workerlog.Entry{Kind: workerlog.Ask, Notes: "Which?", Paths: []string{"a/"}})
	w.run()
	w.want(n, "blocked 2/1 question @ann")
	w.must(n, command.Answer{Text: "That."})
	w.say(n, costing(workerlog.Fail, 4))
	w.run()
	w.want(n, "blocked 3/2 budget_spent @ann")
	w.refuses(n, command.Revise{Text: "Again."}, "has spent")

	w.issues[n].plain, w.issues[n].draft.Identities.Scope = false, []string{"mine/"}
	w.must(n, command.Amend{})
	w.want(n, "approved 3/0 dispatch @ann")
}

func TestWhatCannotBePlanned(t *testing.T) {
	w := newWorld(t, auto)
	w.refuses(w.openPlain(), command.Plan{Split: true}, "There is no planner")
	w = family(t)
	w.refuses(1, command.Plan{Split: true}, "has been split")
	w.refuses(2, command.Plan{Split: true}, "under way")
	closed := w.openPlain()
	w.issues[closed].Open = false
	w.refuses(closed, command.Dispatch{}, "is closed")
}

func TestAParentLandsWithItsLastChild(t *testing.T) {
	w := family(t)
	w.want(1, "approved 1/0 children")
	w.want(4, "queued 0/0 after")
	if child := w.waves[4].Wave(); child.Approver != "ann" || child.Priority != 2 || !slices.Equal(child.After, []int{2}) {
		t.Errorf("the child is %+v", child)
	}
	w.refuses(1, command.Done{}, "closes by itself")
	w.landChild(2)
	w.landChild(3)
	w.want(1, "approved 1/0 children")
	w.landChild(4)
	w.want(1, "landed 1/0")
	if w.issues[1].Open || len(w.issues) != 4 {
		t.Errorf("the parent is open, or there are %d issues", len(w.issues))
	}
}

func TestOnlyThePassWithTheLeaseOpensChildren(t *testing.T) {
	w := newWorld(t, planner)
	n := w.proposed(part("a/"), part("b/"), part("c/"))
	w.issues[n].failAt, w.issues[n].unfit = 2, 3
	w.must(n, command.Dispatch{})
	w.issues[n].failAt = 0
	w.after(decide.SplitLease - 5*time.Second)
	if len(w.issues) != 2 || len(w.waves) != 1 || w.next[n].At.IsZero() {
		t.Fatalf("during the lease there are %d issues and %d waves", len(w.issues), len(w.waves))
	}
	w.after(5 * time.Second)
	w.want(2, "building 1/0")
	w.want(n, "approved 1/0 children @ann") // for the one that could not be admitted
	w.must(4, command.Dispatch{})
	w.want(n, "approved 1/0 children")
}

func TestASlowPassRenewsItsOwnLease(t *testing.T) {
	w := newWorld(t, planner)
	n := w.proposed(part("a/"), part("b/"))
	w.issues[n].failAt = 2
	w.must(n, command.Dispatch{})
	w.now = w.now.Add(decide.SplitLease - time.Second)
	ours := map[decide.EffectID]decide.Result{{Action: decide.OpenChildren, Issue: n, Attempt: 1}: {}}
	if other, own := w.decide(decide.Facts{}), w.decide(decide.Facts{Tried: ours}); len(other.Effects) != 0 || len(own.Effects) != 1 {
		t.Errorf("another pass makes %+v, and its own %+v", other.Effects, own.Effects)
	}
}

func TestAHoldAndACancelReachAllThatIsBelowAParent(t *testing.T) {
	w := family(t)
	w.must(3, command.Cancel{})
	w.must(3, command.Plan{Split: true})
	w.propose(3, part("x/"), part("y/"))
	w.must(3, command.Dispatch{})
	w.must(4, command.Hold{})
	held := func(want ...int) {
		t.Helper()
		if got := slices.DeleteFunc([]int{1, 2, 3, 4, 5, 6}, func(n int) bool { return !w.waves[n].Wave().Held }); !slices.Equal(got, want) {
			t.Fatalf("%v are held, want %v", got, want)
		}
	}
	w.must(1, command.Hold{})
	held(1, 2, 3, 4, 5, 6)
	w.must(1, command.Hold{Lift: true})
	held(4)
	w.landChild(2)
	w.must(1, command.Cancel{})
	want := []contract.Child{{Issue: 4, Phase: contract.Cancelled}, {Issue: 2, Phase: contract.Landed}, {Issue: 3, Phase: contract.Cancelled}}
	if got := w.waves[1].Wave().Split.Children; len(w.ledger.Open) > 0 || !slices.Equal(got, want) {
		t.Errorf("%d waves are open, and the parent lists %v", len(w.ledger.Open), got)
	}
}

func TestTheApproverDecidesOnACancelledChild(t *testing.T) {
	w := family(t)
	w.must(3, command.Cancel{})
	w.want(1, "approved 1/0 children @ann")
	first, _, _ := w.mention(1)
	w.landChild(2)
	if again, _, _ := w.mention(1); again != first {
		t.Error("the approver is asked twice")
	}
	w.must(3, command.Dispatch{})
	w.want(1, "approved 1/0 children")
	w.must(3, command.Cancel{})
	if again, _, _ := w.mention(1); again == first {
		t.Error("the approver is not asked about the second cancel")
	}
	w.must(1, command.Done{})
	w.want(1, "approved 1/0 children")
	w.landChild(4)
	w.want(1, "landed 1/0")

	w = family(t)
	w.must(3, command.Cancel{})
	w.must(1, command.Done{})
	w.must(2, command.Cancel{})
	w.must(4, command.Cancel{})
	w.refuses(1, command.Done{}, "None of its waves has landed")
}

func TestClosingAParentEndsItAlone(t *testing.T) {
	w := family(t)
	w.issues[1].Open, w.issues[1].Closed = false, w.now
	w.run()
	w.want(1, "cancelled 1/0")
	w.landChild(2)
}

func TestAChildCannotWaitForItsParent(t *testing.T) {
	w := family(t)
	w.issues[4].draft.Wave().After = []int{1}
	w.refuses(4, command.Amend{}, "makes a cycle")
}

func TestAWaveThatHasNotBegunCanBeSplit(t *testing.T) {
	w := family(t)
	w.must(4, command.Plan{Split: true})
	w.landChild(3)
	w.want(4, "building 1/0") // though 2, which it waits for, is open
	w.propose(4, part("c/x/"), part("c/y/"))
	w.must(4, command.Dispatch{})
	w.want(4, "approved 1/0 children")
}

func TestAPlanWithNoPlannerLeftNeedsAPerson(t *testing.T) {
	w := newWorld(t, planner)
	n := w.proposed(part("a/"))
	w.config.Waves.Planner = ""
	w.must(n, command.Revise{Text: "Again."})
	if _, text, _ := w.mention(n); !strings.Contains(text, "@ann") || !strings.Contains(text, "write a scope and give `/amend`") {
		t.Errorf("the writer is told %q", text)
	}
}

func TestIssuesThatCannotBeOpenedReachAPerson(t *testing.T) {
	w := newWorld(t, planner)
	n := w.proposed(part("a/"), part("b/"))
	w.issues[n].failAt = 1
	w.must(n, command.Dispatch{})
	for range 3600 / 5 {
		failure := ""
		if w.made(decide.OpenChildren) {
			failure = "403"
		}
		update, err := decide.Owe(w.ledger, map[int]string{n: failure}, w.now)
		if err != nil {
			t.Fatal(err)
		}
		w.commit(decide.Decision{Update: update})
		w.after(4 * time.Second)
	}
	if needs, leases := w.standings()[n].Needs(), w.waves[n].Wave().Split.Leases; needs == nil || leases > 20 {
		t.Errorf("after an hour and %d leases it needs %+v", leases, needs)
	}
	w.issues[n].failAt = 0
	w.after(11 * time.Minute)
	w.want(n+1, "building 1/0")
}

func TestAHoldAndACancelOnAClosedParentReachItsChildren(t *testing.T) {
	w := family(t)
	w.issues[1].Open, w.issues[1].Closed = false, w.now
	w.run()
	w.must(1, command.Hold{})
	w.want(4, "queued 0/0 held @ann")
	w.must(1, command.Hold{Lift: true})
	w.want(4, "queued 0/0 after")
	w.must(1, command.Cancel{})
	if len(w.ledger.Open) > 0 {
		t.Errorf("%d waves are open", len(w.ledger.Open))
	}
	w.refuses(1, command.Hold{}, "came too late")
}

func TestAChildThatStartsLateOrAgainHasItsParentsTextAndWhatWasSaid(t *testing.T) {
	w := newWorld(t, planner)
	n := w.openPlain()
	w.issues[n].draft.Wave().Text, w.issues[n].unfit = "The whole story", 2
	w.must(n, command.Plan{})
	w.must(n, command.Revise{Text: "Use no cache."})
	w.propose(n, part("a/"), part("b/"))
	w.must(n, command.Dispatch{})
	w.has(w.brief(2), "The whole story", "Use no cache.")
	w.must(2, command.Cancel{})
	for _, child := range []int{2, 3} {
		w.must(child, command.Dispatch{})
		w.has(w.brief(child), "The whole story", "Use no cache.")
	}
}

func TestRevisingAPlanLeavesItsHoldWhole(t *testing.T) {
	w := newWorld(t, planner)
	n := w.proposed(part("a/"))
	w.must(n, command.Hold{})
	w.must(n, command.Revise{Text: "Smaller."})
	w.want(n, "queued 1/0 held @ann")
}
