package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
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
}

func briefOf(e store.Entry, v *view.View) Brief {
	c, settings := e.Contract, v.Config.Waves
	a := c.Wave().Last()
	b := Brief{
		Issue: e.Issue, Attempt: a.Number, Task: a.Task, Branch: contract.Branch(e.Issue), Base: cmp.Or(c.Wave().Base, v.Refs.Default), BaseCommit: a.BaseCommit,
		Locks: schedule.Board{Shared: settings.Shared, Solo: settings.Solo}.Locks(c.Identities.Scope), Correction: c.Wave().Correction, Contract: e.Data,
	}
	if e.Fault != nil { // the last readable version
		b.Contract, _ = json.Marshal(c)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "# Wave %d, attempt %d\n\n%s\n\nChange only files in the scope. Give each commit the trailer `Wave: %[1]d`, "+
		"and `Wave-Item: N` where it carries a numbered item of the objective.\n", b.Issue, b.Attempt, admission.Describe(c))
	if fix := b.Correction; fix != nil {
		fmt.Fprintf(&text, "\n## Correct attempt %d\n\nIt failed: %s\n", fix.Attempt, markdown.Code(fix.Failure))
		if fix.Output != "" {
			fmt.Fprintf(&text, "\n%s\n", markdown.Block(fix.Output))
		}
		if len(fix.Commits) > 0 {
			fmt.Fprintf(&text, "\nThe branch's commits since the base:\n\n%s\n", markdown.Block(strings.Join(fix.Commits, "\n")))
		}
		if fix.Pull > 0 {
			fmt.Fprintf(&text, "\nIts pull request, #%d, is open: %s\n", fix.Pull, v.Repo.Links().Issue(fix.Pull))
		}
	}
	b.Text = text.String()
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
