package attempt

import (
	"context"
	"strings"
	"time"

	"landfall/waves/internal/agent"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/workerlog"
)

// plan gives the agent its turns in a worktree of the base, until it has a plan with no faults. Nothing is pushed.
func (a *attempt) plan(ctx context.Context) (workerlog.Entry, error) {
	ending, err := (&builder{attempt: a}).rounds(ctx)
	if a.monitor.calledOff() {
		return workerlog.Entry{Kind: workerlog.HandBack}, nil
	}
	return ending, err
}

// prepareToPlan runs setup only because that may install the agent. Code can be read though it fails.
func (a *attempt) prepareToPlan(ctx context.Context) error {
	_, err := a.fetch(a.monitor.work)
	if err == nil {
		err = a.tree.Checkout(ctx, a.tree.Base.Head)
	}
	if err == nil {
		_, err = a.setup(ctx)
	}
	return err
}

// checkPlan returns the evidence of what is wrong with a turn's plan, or nil. A good one becomes the attempt's notes.
func (b *builder) checkPlan(outcome agent.Outcome) (*workerlog.Entry, error) {
	b.monitor.step("checking the plan")
	if outcome.ResultErr != nil {
		return &workerlog.Entry{Notes: outcome.ResultErr.Error()}, nil //nolint:nilerr // the fault is the agent's to mend
	}
	var items []contract.PlanItem
	for _, item := range outcome.Result.Plan {
		items = append(items, contract.PlanItem{
			Title: item.Title, Objective: item.Objective, Scope: item.Scope, Verification: item.Verification, AfterItems: item.AfterItems,
		})
	}
	var checked decide.CheckedPlan
	err := b.retry(b.monitor.work, func() (err error) {
		seen := observe.New(b.view, b.host.Ledger(b.view), observe.NewMemory(), time.Now, nil)
		checked, err = seen.Drafts.CheckPlan(b.monitor.work, b.entry.Contract, items)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(checked.Problems) > 0:
		return &workerlog.Entry{Notes: strings.Join(checked.Problems, "\n")}, nil
	}
	b.state.Summary = contract.EncodePlan(checked.Items)
	return nil, nil
}

// planFollowUp is followUp for a planner.
func planFollowUp(evidence string) string {
	return withEvidence("## Your last turn\n\nYour plan was not accepted. Mend this, and write the whole plan to WAVE_RESULT again. "+
		"An issue's sections, such as `### Scope`, are a wave's keys there.", evidence)
}

func (a *attempt) plans() bool { return a.terms.Task == contract.Plan }
