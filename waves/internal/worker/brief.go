package worker

import (
	"context"
	"encoding/json"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/need"
	"landfall/waves/internal/render"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// Brief is all that a worker is given.
type Brief struct {
	Issue      int           `json:"issue"`
	Attempt    int           `json:"attempt"`
	Task       contract.Task `json:"task"`
	Branch     string        `json:"branch"`
	Base       string        `json:"base"`
	BaseCommit string        `json:"base_commit"`
	Locks      []string      `json:"locks"`
	// Correction is set after a failed attempt.
	Correction *contract.Correction `json:"correction,omitempty"`
	Contract   json.RawMessage      `json:"contract"`
	// Text says all this in Markdown, fit for a prompt.
	Text string `json:"-"`
	// Prompt is Text for an agent that `wave run` starts, which commits nothing and may write WAVE_RESULT.
	Prompt string `json:"-"`
}

// BriefOf is the brief of a wave's last attempt. A contract that does not hold its issue's text gets the
// present one, if that is still what was approved.
func BriefOf(ctx context.Context, v *view.View, e store.Entry) (Brief, error) {
	if e.Contract.Wave().Text != "" {
		return briefOf(e, v), nil
	}
	issue, err := v.Repo.Issue(ctx, e.Issue)
	if err == nil && need.Digest(issue.Title, issue.Body) == e.Contract.Wave().Digest {
		e.Contract = e.Contract.Clone()
		e.Contract.Wave().Text = issue.Body
	}
	return briefOf(e, v), forge.Ignore(err, forge.ErrNotFound)
}

func briefOf(e store.Entry, v *view.View) Brief {
	c, settings := e.Contract, v.Config.Waves
	a := c.Wave().Last()
	b := Brief{
		Issue: e.Issue, Attempt: a.Number, Task: a.Task, Branch: contract.Branch(e.Issue),
		Base: wave.Base(v.Refs, c), BaseCommit: a.BaseCommit,
		Locks:      schedule.Board{Shared: settings.Shared, Solo: settings.Solo}.Locks(c.Identities.Scope),
		Correction: c.Wave().Correction, Contract: e.Data,
	}
	if e.Fault != nil { // the last readable version
		b.Contract, _ = json.Marshal(c)
	}
	terms := render.Brief(c, v.Config, v.Repo.Links())
	b.Text, b.Prompt = terms+render.ByHand(e.Issue), terms+render.ByWrapper
	if a.Task == contract.Plan {
		b.Text, b.Prompt = terms+render.PlanByHand, terms+render.ByPlanner
	}
	return b
}

// Available refuses a wave that an agent may not queue for: only a maintainer restarts one that has stopped.
func Available(ctx context.Context, v *view.View, issue int) error {
	e, err := store.Find(ctx, ledger.Open(v, nil, nil), issue)
	switch {
	case err != nil || !e.Sound():
		return err
	case e.Contract.Phase.Finished():
		return change.Refuse("Wave %d is %s: stop work on it. `/admit` would start a new generation.", issue, e.Contract.Phase)
	case e.Contract.Wave().Planning != nil:
		return change.Refuse("Wave %d is being planned. Claim it once a maintainer has approved its proposal.", issue)
	case e.Contract.Wave().Split != nil:
		return change.Refuse("Wave %d has been split, and builds nothing itself. Claim one of its waves.", issue)
	case e.Contract.Phase == contract.Blocked:
		return change.Refuse("Wave %d is blocked, and waits for a maintainer's `/retry`.", issue)
	}
	return nil
}

// Granted returns the brief if a contract's running attempt is an agent's own.
func Granted(v *view.View, file []byte, agent string) (Brief, bool) {
	c, _ := store.Parse(file, 0)
	if c == nil || c.Phase != contract.Building {
		return Brief{}, false
	}
	if a := c.Wave().Running(); a == nil || a.Agent != agent {
		return Brief{}, false
	}
	return briefOf(store.Entry{Issue: c.Issue(), Contract: c, Data: file}, v), true
}
