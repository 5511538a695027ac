package observe

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/need"
	"landfall/waves/internal/render"
	"landfall/waves/internal/wave"
)

// CheckPlan holds a planner's items against the wave's base, as a person's issue is.
func (d *Drafts) CheckPlan(ctx context.Context, w *contract.Contract, items []contract.PlanItem) (decide.CheckedPlan, error) {
	facts, files, err := d.facts(ctx, wave.Base(d.view.Refs, w))
	if err != nil {
		return decide.CheckedPlan{}, err
	}
	facts.Need = need.Parse(w.Wave().Text)
	var plan decide.CheckedPlan
	plan.Items, plan.Problems = admission.CheckPlan(facts, items)
	return plan, files.err
}

// checkNotes is CheckPlan for the JSON in a worker's entry.
func (d *Drafts) checkNotes(ctx context.Context, w *contract.Contract, notes string) (decide.CheckedPlan, error) {
	return d.CheckPlan(ctx, w, contract.DecodePlan(notes))
}

// asApproved is a wave's issue with the text that was planned, whatever it says now.
func asApproved(w *contract.Contract) forge.Issue {
	return forge.Issue{Number: w.Issue(), Title: w.Wave().Title, Body: w.Wave().Text, Open: true}
}

// proposal drafts a wave's proposal: its one item, or a parent that has the scopes of all.
func (d *Drafts) proposal(ctx context.Context, w *contract.Contract, order decide.Order) (decide.Proposal, error) {
	items, asked := w.Wave().Planning.Proposal, need.Parse(w.Wave().Text)
	checked, err := d.CheckPlan(ctx, w, items) // the base or the config may have changed since
	if err != nil || len(checked.Problems) > 0 {
		return decide.Proposal{Shown: true, Draft: decide.Draft{Refusal: render.StaleProposal(checked.Problems)}}, err
	}
	first := admission.NeedOf(items[0], nil)
	asked.Objective, asked.Scope, asked.Verification = first.Objective, first.Scope, first.Verification
	var proposal decide.Proposal
	proposal.Draft, err = d.read(ctx, asApproved(w), asked)
	if err != nil {
		return proposal, err
	}
	if terms := &proposal.Contract.Identities; len(items) > 1 {
		terms.Need, terms.Obligations = w.Identities.Need, nil
		for _, item := range items {
			terms.Scope = append(terms.Scope, item.Scope...)
		}
		terms.Scope = slices.Compact(slices.Sorted(slices.Values(terms.Scope)))
	}
	proposal.Shown, err = d.wasShown(ctx, w.Issue(), render.ProposalMark(w), order.Before)
	return proposal, err
}

// Children finds, by item, the issues that have been opened for a parent. Of two for one item the first counts,
// and the other is a twin.
func (d *Drafts) Children(ctx context.Context, parent *contract.Contract) (found map[int]forge.Issue, twins []forge.Issue, err error) {
	issues, err := d.view.Repo.Issues(ctx, forge.IssueQuery{Since: parent.Wave().AdmittedAt.Add(-view.MaxSkew)})
	found = map[int]forge.Issue{}
	for i := range parent.Wave().Split.Items {
		for _, issue := range issues {
			if !voice.Carries(issue.Body, render.ChildMark(parent, i)) {
				continue
			}
			trusted, err := d.view.Voice.Trusts(ctx, issue.Author)
			switch _, twin := found[i]; {
			case err != nil:
				return nil, nil, err
			case trusted && twin:
				twins = append(twins, issue)
			case trusted:
				found[i] = issue
			}
		}
	}
	return found, twins, err
}

// children drafts a parent's children from its approved items, and never from their issues' texts.
func (d *Drafts) children(ctx context.Context, parent *contract.Contract) (map[int]decide.Draft, error) {
	issues, _, err := d.Children(ctx, parent)
	w, drafts := parent.Wave(), map[int]decide.Draft{}
	for i, issue := range issues {
		drafts[i] = decide.Draft{Issue: issue}
	}
	if err != nil || len(issues) < len(w.Split.Items) {
		return drafts, err
	}
	for i, item := range w.Split.Items {
		asked := admission.NeedOf(item, nil)
		asked.Base, asked.Difficulty = w.Base, w.Difficulty
		after := slices.Concat(w.After, render.Siblings(item, issues))
		for _, number := range after {
			asked.After = append(asked.After, "#"+strconv.Itoa(number))
		}
		issue := issues[i]
		issue.Title, issue.Body = render.Child(parent, i, after)
		draft, err := d.read(ctx, issue, asked)
		if _, refused := errors.AsType[*change.Refusal](err); err != nil && !refused {
			return nil, err
		}
		e, findErr := d.ledger.Find(ctx, issue.Number)
		if findErr != nil {
			return nil, findErr
		}
		if err != nil || e.Exists() {
			draft.Refusal = change.Refuse("It cannot be admitted with its plan.")
		}
		drafts[i] = draft
	}
	return drafts, nil
}
