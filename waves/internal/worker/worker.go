// Package worker is the worker's side of a wave. It reads the ledger and never writes it: all that
// it says is a claim, which the bot turns into a transition.
package worker

import (
	"context"
	"fmt"
	"time"

	"landfall/internal/change"
	"landfall/internal/redact"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

// Options says who works on what.
type Options struct {
	Issue int
	// Attempt is the one that the worker was sent. 0 stands for the latest.
	Attempt int
	// RunID and RunNumber identify the CI run, so that of two runs only one takes an attempt.
	RunID, RunNumber int64
	// Secrets are removed from all that the worker says.
	Secrets []string
}

// Worker speaks for one attempt. A *change.Refusal from it means that the work should stop.
type Worker struct {
	v     *view.View
	apply *change.Applier
	opts  Options
	entry store.Entry
	// attempt is nil for a wave that has had none.
	attempt *contract.Attempt
	heard   word.Heard
}

// Receipt says what came of a worker's command.
type Receipt struct {
	Issue   int            `json:"issue"`
	Attempt int            `json:"attempt"`
	Phase   contract.Phase `json:"phase"`
	// Text is a plain sentence.
	Text string `json:"text"`
}

// Open reads a wave's contract, and what has been said on its attempt.
func Open(ctx context.Context, v *view.View, apply *change.Applier, opts Options) (*Worker, error) {
	e, err := store.Find(ctx, ledger.Open(v, apply, nil), opts.Issue)
	switch {
	case err != nil:
		return nil, err
	case !e.Exists():
		return nil, change.Refuse("Issue %d has no wave. Start one with `landfall wave claim %[1]d --agent NAME`, or with `/dispatch` on the issue.", opts.Issue)
	case e.Contract == nil:
		return nil, e.Fault
	case e.Contract.Phase == contract.Cancelled:
		return nil, change.Refuse("Wave %d is cancelled: stop work on it.", opts.Issue)
	}
	if err := checkHeard(ctx, v); err != nil {
		return nil, err
	}
	w := &Worker{v: v, apply: apply, opts: opts, entry: e, attempt: e.Contract.Wave().Last()}
	if w.attempt != nil {
		w.heard, err = word.Listen(ctx, v, opts.Issue, w.attempt.Number)
	}
	return w, err
}

// checkHeard refuses a user whose comments the forge would take and the bot would ignore.
func checkHeard(ctx context.Context, v *view.View) error {
	me, err := v.Voice.Me(ctx)
	if err != nil || me.Login == "" || me.Actions || me.App {
		return err
	}
	info, err := v.Repo.Info(ctx)
	if err != nil || info.CanPush {
		return err
	}
	return change.Refuse("A worker needs write access to this repository, which %s does not have. Use a writer's token, or a job's.", me.Login)
}

func (w *Worker) run() word.Run { return word.Run{ID: w.opts.RunID, Number: w.opts.RunNumber} }

func (w *Worker) receipt(format string, args ...any) Receipt {
	c := w.entry.Contract
	return Receipt{Issue: c.Issue(), Attempt: c.Wave().LastNumber(), Phase: c.Phase, Text: fmt.Sprintf(format, args...)}
}

// latest refuses a worker whose attempt is not the wave's latest, or has been taken by another run.
func (w *Worker) latest() error {
	c, asked := w.entry.Contract, w.opts.Attempt
	switch last := c.Wave().LastNumber(); {
	case asked > last:
		return change.Refuse("Wave %d has had no attempt %d. Pass on the number that the workflow was given.", c.Issue(), asked)
	case w.attempt == nil:
		return change.Refuse("Wave %d is %s, and nobody is building it. Take it with `landfall wave claim %[1]d --agent NAME`, or call it done with `landfall wave done %[1]d`.", c.Issue(), c.Phase)
	case asked != 0 && asked != last:
		return change.Refuse("Attempt %d of wave %d has been superseded by attempt %d: stop work on it. Nothing was changed.", asked, c.Issue(), last)
	case w.heard.Claim != nil && w.heard.Claim.Run.Other(w.run()):
		return change.Refuse("Another run has claimed attempt %d of wave %d: stop this one. Nothing was changed.", last, c.Issue())
	}
	return nil
}

// running also refuses one whose attempt is over.
func (w *Worker) running() error {
	if err := w.latest(); err != nil || w.attempt.Outcome == "" && !w.saidLastWord() {
		return err
	}
	return change.Refuse("Attempt %d of wave %d is over, and the wave is %s: stop work on it. Nothing was changed.", w.attempt.Number, w.entry.Issue, w.entry.Contract.Phase)
}

func (w *Worker) saidLastWord() bool {
	return w.heard.End != nil && w.heard.End.Kind != word.FailedProof
}

func (w *Worker) say(ctx context.Context, said word.Word) error {
	said.Wave, said.Attempt, said.Run = w.entry.Issue, w.entry.Contract.Wave().LastNumber(), w.run()
	said.Notes = redact.Text(said.Notes, w.opts.Secrets...)
	return w.apply.Apply(ctx, change.Change{
		Action: "comment", Subject: voice.Subject(said.Wave), Reason: fmt.Sprintf("%s, attempt %d", said.Kind, said.Attempt),
		Do: func(ctx context.Context) error {
			_, err := w.v.Voice.Post(ctx, said.Wave, said.Body())
			return err
		},
	})
}

// Claim takes the attempt, unless another run has. It can be repeated.
func (w *Worker) Claim(ctx context.Context) (Brief, error) {
	if err := w.running(); err != nil {
		return Brief{}, err
	}
	if w.heard.Claim == nil {
		if err := w.claim(ctx, 0); err != nil {
			return Brief{}, err
		}
	}
	return briefOf(w.entry, w.v), w.holdsClaim(ctx)
}

// holdsClaim refuses a run if a workflow's attempt was claimed by hand, and a person if it was claimed by anyone else.
func (w *Worker) holdsClaim(ctx context.Context) error {
	claim := w.heard.Claim
	if claim == nil || w.attempt.Workflow == "" {
		return nil
	}
	me, err := w.v.Voice.Me(ctx)
	if claim.Run == w.run() && (claim.Run != word.Run{} || me.Login == "" || me.Is(claim.Comment.Author.Login)) {
		return err
	}
	return change.Refuse("Attempt %d of wave %d has been claimed by %s: do not start. Nothing was changed.", w.attempt.Number, w.entry.Issue, claim.Comment.Author.Login)
}

// claim looks again after it has spoken: of two runs that both did, the earlier comment wins.
func (w *Worker) claim(ctx context.Context, units float64) (err error) {
	if err = w.say(ctx, word.Word{Kind: word.Claim, Units: units}); err == nil {
		w.heard, err = word.Listen(ctx, w.v, w.entry.Issue, w.attempt.Number)
	}
	if err != nil {
		return err
	}
	return w.latest()
}

// Heartbeat is a sign of life. units, if above 0, is the attempt's total so far.
func (w *Worker) Heartbeat(ctx context.Context, units float64) (Receipt, error) {
	if err := w.running(); err != nil {
		return Receipt{}, err
	}
	receipt := w.receipt("Attempt %d of wave %d is alive.", w.attempt.Number, w.entry.Issue)
	if w.heard.Claim == nil {
		return receipt, w.claim(ctx, units)
	}
	beat := *w.heard.Claim
	if beat.Beats++; units > 0 {
		beat.Units, beat.Measured = units, time.Time{}
	} else if beat.Units > 0 {
		beat.Measured = w.heard.Measured // or the old count would seem to have taken longer
	}
	return receipt, w.apply.Apply(ctx, change.Change{
		Action: "edit comment", Subject: voice.Subject(w.entry.Issue), Reason: "a heartbeat",
		Do: func(ctx context.Context) error { return w.v.Repo.EditComment(ctx, beat.Comment.ID, beat.Body()) },
	})
}

// Finish says that the work is pushed. It can be repeated, and may come after the landing.
func (w *Worker) Finish(ctx context.Context, units float64, notes string) (Receipt, error) {
	c := w.entry.Contract
	if err := w.latest(); err != nil {
		return Receipt{}, err
	}
	receipt := w.receipt("Attempt %d of wave %d has finished. The bot takes it from here.", w.attempt.Number, c.Issue())
	if w.attempt.Outcome == contract.Succeeded || w.attempt.Outcome != contract.Failed && w.heard.End != nil && w.heard.End.Kind == word.Finish {
		return receipt, nil
	}
	if err := w.running(); err != nil && (c.Phase != contract.Landed || w.saidLastWord()) {
		return Receipt{}, err
	}
	return receipt, w.say(ctx, word.Word{Kind: word.Finish, Units: units, Notes: notes})
}

// Failure is why a worker gives an attempt up.
type Failure struct {
	// Notes are quoted to the next attempt, and never read by the bot.
	Notes string
	Units float64
	// Capacity says that a usage limit was hit, which lasts until Until if that is known.
	Capacity bool
	Until    time.Time
}

// Fail gives the attempt up. Where an earlier step has said why, it adds nothing.
func (w *Worker) Fail(ctx context.Context, f Failure) (Receipt, error) {
	if err := w.latest(); err != nil {
		return Receipt{}, err
	}
	failed := w.attempt.Outcome != "" && w.attempt.Outcome != contract.Succeeded && w.attempt.Outcome != contract.Stopped
	if end := w.heard.End; failed || end != nil && end.Kind != word.Finish && (end.Kind != word.FailedProof || !f.Capacity && !w.attempt.ByPerson()) {
		return w.receipt("Attempt %d of wave %d had failed already.", w.attempt.Number, w.entry.Issue), nil
	}
	if err := w.running(); err != nil {
		return Receipt{}, err
	}
	said := word.Word{Kind: word.Fail, Units: f.Units, Notes: f.Notes}
	if f.Capacity {
		said.Kind, said.Until = word.NoCapacity, f.Until
	}
	return w.receipt("Attempt %d of wave %d is given up. The bot decides what follows.", w.attempt.Number, w.entry.Issue), w.say(ctx, said)
}
