package engine

import (
	"context"
	"errors"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/command"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/need"
	"landfall/waves/internal/render"
	"landfall/waves/internal/store"
)

const planReason = "the plan of an outsider's issue"

// draftPlan drafts an issue, and words its plan.
func (r *reader) draftPlan(ctx context.Context, number int) (forge.Issue, Reply, error) {
	issue, err := r.seen.Drafts.Issue(ctx, number)
	if err != nil {
		return issue, Reply{}, err
	}
	draft, err := r.seen.Drafts.Draft(ctx, issue)
	if err != nil {
		return issue, Reply{}, err
	}
	all, err := r.standings(ctx)
	if err != nil {
		return issue, Reply{}, err
	}
	outsider, err := r.seen.Drafts.ByOutsider(ctx, issue)
	if err != nil {
		return issue, Reply{}, err
	}
	data, err := store.Encode(draft, nil)
	return issue, Reply{Text: render.Plan(draft, all.verdict(draft), outsider), Contract: data}, err
}

// forPlanner reports whether a /plan is for the planner, and so changes the ledger.
func (r *reader) forPlanner(ctx context.Context, number int, c command.Plan) (bool, error) {
	if c.Split || r.view.Config.Waves.Planner == "" {
		return c.Split, nil
	}
	issue, err := r.seen.Drafts.Issue(ctx, number)
	return err == nil && len(issue.Body) <= need.MaxSize && len(need.Parse(issue.Body).Scope) == 0, err
}

func (p *pass) plan(ctx context.Context, order decide.Order) (Reply, error) {
	issue, reply, err := p.draftPlan(ctx, order.Issue)
	if err != nil || order.ID != "" || order.By == "" {
		return reply, err
	}
	// At a terminal nobody posts the reply, and an outsider's issue needs its plan on record.
	if writer, err := p.view.Voice.IsWriter(ctx, forge.User{Login: order.By}); !writer {
		return reply, forge.Ignore(err, forge.ErrForbidden)
	}
	if seen, err := p.seen.Drafts.WasSeen(ctx, issue, order.Before); seen || err != nil {
		return reply, err
	}
	return reply, p.write.Post(ctx, order.Issue, reply.Text, planReason)
}

// withPlan adds the plan to a refusal for the lack of one. It returns any other error as it is.
func (p *pass) withPlan(ctx context.Context, order decide.Order, err error) error {
	refusal, refused := errors.AsType[*change.Refusal](err)
	if !refused || refusal.Code != command.PlanNotShown {
		return err
	}
	_, plan, err := p.draftPlan(ctx, order.Issue)
	if err == nil && order.ID == "" {
		err = p.write.Post(ctx, order.Issue, plan.Text, planReason)
	}
	if err != nil {
		return err
	}
	return change.RefuseAs(refusal.Code, "%s\n\n%s", refusal.Text, plan.Text)
}

// Open opens the issue that a need file describes, or finds the open one that says the same. A need
// that could not be admitted opens none. In a dry run the number may be 0.
func (e *Engine) Open(
	ctx context.Context, v *view.View, apply *change.Applier, title, body string,
) (number int, draft Reply, err error) {
	c, err := e.read(v).seen.Drafts.Draft(ctx, forge.Issue{Title: title, Body: body})
	if err != nil {
		return 0, draft, err
	}
	draft.Text = render.Terms(c)
	draft.Contract, err = store.Encode(c, nil)
	if err != nil {
		return 0, draft, err
	}
	open, err := v.Repo.Issues(ctx, forge.IssueQuery{OpenOnly: true})
	if err != nil {
		return 0, draft, err
	}
	for _, issue := range open {
		if need.Digest(issue.Title, issue.Body) == c.Wave().Digest {
			return issue.Number, draft, nil
		}
	}
	create := func(ctx context.Context) error {
		issue, err := v.Repo.CreateIssue(ctx, title, body)
		number = issue.Number
		return err
	}
	err = apply.Apply(ctx, change.Change{Action: "open issue", Subject: title, Reason: "from the need file", Do: create})
	return number, draft, err
}
