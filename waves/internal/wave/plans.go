package wave

import (
	"cmp"
	"slices"
	"time"

	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
)

// These are the events by which an issue is planned, and split.

// Plan queues an issue for the planner. Draft holds its text, and binds nothing.
type Plan struct {
	Draft    *contract.Contract
	By       string
	Planning contract.Planning
}

// Name implements Event.
func (Plan) Name() string { return "plan" }

func (e Plan) record(c *contract.Contract, at time.Time) (string, string) {
	if c.Phase == None || c.Phase.Finished() {
		Admit{Draft: e.Draft, By: e.By}.record(c, at)
		c.Checkpoints, c.Phase = c.Checkpoints[:len(c.Checkpoints)-1], contract.Draft
	} else {
		admission.TakeTerms(c, e.Draft, at)
	}
	c.Identities.Need = cmp.Or(c.Identities.Need, c.Wave().Title)
	c.Identities.Scope, c.Identities.Obligations = nil, nil
	c.Wave().Planning, c.Wave().Correction = &e.Planning, nil
	Dispatch{By: e.By}.record(c, at)
	return "user:" + e.By, e.Name()
}

// Propose keeps a plan for a writer to approve.
type Propose struct{ Items []contract.PlanItem }

// Name implements Event.
func (Propose) Name() string { return "propose" }

func (e Propose) record(c *contract.Contract, _ time.Time) (string, string) {
	w := c.Wave()
	planning := *cmp.Or(w.Planning, &contract.Planning{})
	planning.Proposal = e.Items
	w.Planning, w.Correction, w.Spent = &planning, nil, 0
	return "builder:" + w.Last().Builder(), "a plan was proposed"
}

// Adopt ends the planning with a draft's terms. With Split, the wave becomes a parent.
type Adopt struct {
	Draft *contract.Contract
	By    string
	Split *contract.Split
}

// Name implements Event.
func (Adopt) Name() string { return "approve" }

func (e Adopt) record(c *contract.Contract, at time.Time) (string, string) {
	admission.TakeTerms(c, e.Draft, at)
	w, next := c.Wave(), e.Draft.Wave()
	w.Approver, w.AdmittedAt, w.BaseCommit, w.Heads = e.By, at, next.BaseCommit, next.Heads
	w.Planning, w.Split, w.Correction, w.Spent = nil, e.Split, nil, 0
	for i, r := range w.Exchange {
		if r.Kind == contract.Revised { // it was of a plan, and no pull request has to answer it
			w.Exchange[i].Kind, w.Exchange[i].Text = contract.Noted, "Said of an earlier plan, which was then redone: "+r.Text
		}
	}
	return "user:" + e.By, "its plan was approved"
}

// Lease lets the pass that records it, and no other, open a parent's children until a time.
type Lease struct{ Until time.Time }

// Name implements Event.
func (Lease) Name() string { return "split" }

func (e Lease) record(c *contract.Contract, _ time.Time) (string, string) {
	split := *cmp.Or(c.Wave().Split, &contract.Split{})
	split.Lease = e.Until
	split.Leases++
	c.Wave().Split = &split
	return "", ""
}

// Track records a parent's children, and where they stand.
type Track struct{ Children []contract.Child }

// Name implements Event.
func (Track) Name() string { return "track" }

func (e Track) record(c *contract.Contract, _ time.Time) (string, string) {
	split := *cmp.Or(c.Wave().Split, &contract.Split{})
	for _, child := range e.Children {
		if child.Dropped() && !slices.Contains(split.Children, child) {
			split.Drops++
		}
	}
	split.Children, split.Lease = e.Children, time.Time{}
	c.Wave().Split = &split
	return "", ""
}
