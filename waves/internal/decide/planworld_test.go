package decide_test

import (
	"errors"

	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/workerlog"
)

const planner = "waves:\n  land: auto\n  planner: opus\n  budget: {usd: 5}\n  routes: [{name: opus, agent: claude, lanes: 2}]\n"

// plans is what the forge knows of an issue's planning.
type plans struct {
	// plain says that its text has no scope, and unshown that its proposal has yet to be posted.
	plain, unshown bool
	// children is by the plan's digest and the item.
	children map[string]map[int]int
	// failAt is the child, from 1, whose issue cannot be opened, and unfit the one that cannot be admitted.
	failAt, unfit int
}

func (w *world) openPlain() int {
	number := w.open("")
	w.issues[number].plain = true
	return number
}

func part(scope string, after ...int) contract.PlanItem {
	return contract.PlanItem{Title: scope, Objective: "Do it.", Scope: []string{scope}, AfterItems: after}
}

// propose has the planner finish.
func (w *world) propose(number int, items ...contract.PlanItem) {
	w.t.Helper()
	entry := costing(workerlog.Finish, 1)
	entry.Notes = contract.EncodePlan(items)
	w.say(number, entry)
	w.run()
}

// proposed is a plain issue with a proposal.
func (w *world) proposed(items ...contract.PlanItem) int {
	w.t.Helper()
	number := w.openPlain()
	w.must(number, command.Plan{})
	w.propose(number, items...)
	return number
}

func (w *world) answerPlans(a *decide.Answers, q decide.Question) {
	i := w.issues[q.Issue]
	switch q.Ask {
	case decide.AskDraft:
		if i.plain {
			a.Drafts[q.Issue] = decide.Draft{Issue: i.Issue.Issue, Contract: i.draft, Plain: true, Refusal: errors.New("no scope")}
		}
	case decide.AskPlan:
		plan := decide.CheckedPlan{Items: contract.DecodePlan(q.Notes)}
		if len(plan.Items) == 0 {
			plan.Problems = []string{"There is no plan."}
		}
		a.Plans[q.Issue] = plan
	case decide.AskProposal:
		terms := i.draft.Clone()
		terms.Identities.Scope = q.Wave.Wave().Planning.Proposal[0].Scope
		a.Proposals[q.Issue] = decide.Proposal{Shown: !i.unshown, Draft: decide.Draft{Contract: terms}}
	case decide.AskChildren:
		a.Children[q.Issue] = map[int]decide.Draft{}
		for item, number := range i.children[q.Wave.Wave().Split.Digest] {
			draft := decide.Draft{Issue: w.issues[number].Issue.Issue, Contract: w.issues[number].draft}
			if item+1 == i.unfit || w.waves[number] != nil {
				draft.Refusal = errors.New("unfit")
			}
			a.Children[q.Issue][item] = draft
		}
	}
}

func (w *world) openChildren(parent *contract.Contract) {
	i, split := w.issues[parent.Issue()], parent.Wave().Split
	if i.children[split.Digest] == nil {
		i.children = map[string]map[int]int{split.Digest: {}}
	}
	opened := i.children[split.Digest]
	for _, item := range contract.Order(split.Items) {
		if item+1 == i.failAt {
			return
		}
		var after []int
		for _, n := range split.Items[item].AfterItems {
			after = append(after, opened[n-1])
		}
		if opened[item] == 0 {
			opened[item] = w.open(split.Items[item].Scope[0], after...)
		}
	}
}
