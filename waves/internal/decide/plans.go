package decide

import (
	"strings"

	"landfall/internal/change"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

// plan queues an issue for the planner.
func (t *turn) plan(o Order, c command.Plan) Reply {
	switch {
	case t.Config.Waves.Planner == "":
		return refuse(command.BadArgument, "There is no planner. Name a route with an agent in `.landfall.yml`, as in `waves: {planner: opus}`.")
	case t.isOpen() && t.c.Builds() && (t.c.Wave().LastBuild() != nil || t.c.Phase.HoldsLocks()):
		return refuse(command.WrongPhase, "Wave %d is under way. To plan it anew, give `/cancel` first.", t.issue)
	}
	draft, known := t.draft(o)
	switch {
	case !known:
		return Reply{}
	case !draft.Issue.Open && draft.Issue.Number > 0:
		return refuse(command.BadIssue, "This issue is closed. Reopen it, then give `/%s` again.", o.Command.Name())
	case draft.Unplannable != nil:
		return Reply{Err: draft.Unplannable}
	}
	if t.isOpen() {
		w := t.c.Wave()
		same := w.Planning != nil && w.Digest == draft.Contract.Wave().Digest && (w.Planning.Split || !c.Split)
		if same && t.c.Phase != contract.Blocked {
			return Reply{}
		}
		t.callOff("its issue is planned anew")
	}
	planning := contract.Planning{Split: c.Split, Outsider: draft.Outsider}
	t.apply(wave.Plan{Draft: draft.Contract, By: o.By, Planning: planning}, "by "+o.By)
	return Reply{}
}

// planThenDispatch keeps a dispatch's options for the work that follows the plan.
func (t *turn) planThenDispatch(o Order, options command.Dispatch) Reply {
	reply := t.plan(o, command.Plan{})
	if reply.Err == nil && !t.stalled {
		t.redirect(o, options)
	}
	return reply
}

// planned takes in a planner's plan, once it has passed the checks here too.
func (t *turn) planned(log workerlog.Report) {
	plan, known := t.checkedPlan(log.End.Notes)
	switch {
	case !known:
	case len(plan.Problems) > 0:
		t.fail(ending{reason: "its plan has faults", log: log, output: strings.Join(plan.Problems, "\n")})
	default:
		end := *log.End
		end.Notes = "" // the proposal has them
		log.End = &end
		t.endAttempt(ending{outcome: contract.Succeeded, reason: "it proposed a plan", log: log})
		t.apply(wave.Propose{Items: plan.Items}, "a plan is proposed")
	}
}

// runOnPlan runs the commands that mean something else for a wave that is being planned, or has been split.
func (t *turn) runOnPlan(o Order) (reply Reply, handled bool) {
	if !t.isOpen() || t.c == nil || t.c.Builds() {
		return reply, false
	}
	if t.c.Wave().Split != nil {
		return t.runOnParent(o)
	}
	switch c := o.Command.(type) {
	case command.Dispatch:
		if t.c.Phase == contract.Draft {
			return t.approve(o, c), true
		}
	case command.Amend:
		return t.amendPlan(o), true
	case command.Revise:
		return t.revisePlan(o, c), true
	case command.Admit, command.Done, command.Grant, command.Attest:
		return refuse(command.WrongPhase, "This issue is being planned, and has no terms yet. `/dispatch` approves its proposal, "+
			"and `/amend` takes a scope that you have written yourself."), true
	}
	return reply, false
}

// revisePlan has the planner start over, with a writer's text.
func (t *turn) revisePlan(o Order, c command.Revise) Reply {
	if reply := t.enqueue(o, command.Dispatch{}); reply.Err != nil || t.stalled {
		return reply
	}
	t.apply(wave.Remark{Remark: contract.Remark{Kind: contract.Revised, By: o.By, Text: c.Text}}, "by "+o.By)
	return Reply{}
}

// amendPlan takes the terms that a person has written meanwhile, or else has the edited text planned.
func (t *turn) amendPlan(o Order) Reply {
	draft, known := t.draft(o)
	switch {
	case !known:
		return Reply{}
	case draft.Plain:
		return t.plan(o, command.Plan{Split: t.c.Wave().Planning.Split})
	}
	if err := t.refusalOf(draft); err != nil {
		return Reply{Err: err}
	}
	t.callOff("its issue has terms of its own")
	t.apply(wave.Adopt{Draft: draft.Contract, By: o.By}, "by "+o.By)
	return Reply{Kind: Admitted}
}

// approve starts exactly the proposal that the order's giver has been shown.
func (t *turn) approve(o Order, options command.Dispatch) Reply {
	options, err := t.checkOptions(options)
	if err != nil {
		return Reply{Err: err}
	}
	w := t.c.Wave()
	proposal, known := t.proposal(o)
	switch {
	case !known:
		return Reply{}
	case !proposal.Shown:
		return Reply{Err: change.RefuseAs(command.ProposalNotShown,
			"Nothing was started: the present proposal was not yet posted when this command was given. Read it, then give `/dispatch` again.")}
	case proposal.Refusal != nil:
		return Reply{Err: proposal.Refusal}
	case len(w.Planning.Proposal) == 1:
		if err := t.checkBudget(options); err != nil {
			return Reply{Err: err}
		}
		t.apply(wave.Adopt{Draft: proposal.Contract, By: o.By}, "by "+o.By)
		return t.enqueue(o, options)
	case options.Agent != "":
		return refuse(command.BadArgument, "One agent cannot take a plan of several waves. Give `/dispatch`, then claim them one by one.")
	}
	// The children take the options from their parent.
	t.apply(wave.Dispatch{By: o.By}, "")
	t.redirect(o, options)
	t.apply(wave.Adopt{Draft: proposal.Contract, By: o.By, Split: &contract.Split{Items: w.Planning.Proposal, Digest: w.ProposalDigest()}},
		"by "+o.By)
	return Reply{Kind: Dispatched}
}

// issueClosed ends the planning of an issue that somebody has closed. A parent's children go on.
func issueClosed(t *turn) bool {
	closed := closedSinceAdmission(t.c, t.Issues[t.issue])
	switch {
	case !closed, t.landParent():
	case len(t.c.Wave().Split.Open()) > 0:
		t.cancel("issue:closed", "its issue was closed; its waves go on by themselves")
	default:
		t.cancel("issue:closed", "its issue was closed")
	}
	return closed
}
