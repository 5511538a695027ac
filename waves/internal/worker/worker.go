// Package worker is the worker's side of a wave. It reads the ledger and never writes it: all that
// it says is a claim, which the bot turns into a transition.
package worker

import (
	"context"
	"fmt"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/store"
	"landfall/waves/internal/workerlog"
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
	v      *view.View
	apply  *change.Applier
	opts   Options
	ledger *store.Ledger
	entry  store.Entry
	// attempt is nil for a wave that has had none.
	attempt *contract.Attempt
	speaker Speaker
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
	from := store.Open(v, apply, nil, &store.Cache{})
	e, err := from.Find(ctx, opts.Issue)
	switch {
	case err != nil:
		return nil, err
	case !e.Exists():
		return nil, change.Refuse("Issue %d has no wave. Start one with `landfall wave claim %[1]d --agent NAME`, "+
			"or with `/dispatch` on the issue.", opts.Issue)
	case e.Contract == nil:
		return nil, e.Fault
	case e.Contract.Phase == contract.Cancelled:
		return nil, change.Refuse("Wave %d is cancelled: stop work on it.", opts.Issue)
	}
	if err := CheckWriter(ctx, v); err != nil {
		return nil, err
	}
	w := &Worker{v: v, apply: apply, opts: opts, ledger: from, entry: e, attempt: e.Contract.Wave().Last()}
	w.speaker = Speaker{View: v, Apply: apply, Issue: e.Issue, Run: workerlog.Run{ID: opts.RunID, Number: opts.RunNumber}, Secrets: opts.Secrets}
	w.speaker.Attempt.Number = e.Contract.Wave().LastNumber()
	if w.attempt != nil {
		w.speaker.Attempt = *w.attempt
		err = w.speaker.Read(ctx)
	}
	return w, err
}

// CheckWriter refuses a user whose comments the forge would take and the bot would ignore.
func CheckWriter(ctx context.Context, v *view.View) error {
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
		return change.Refuse("Wave %d is %s, and nobody is building it. Take it with `landfall wave claim %[1]d --agent NAME`, "+
			"or call it done with `landfall wave done %[1]d`.", c.Issue(), c.Phase)
	case asked != 0 && asked != last:
		return change.Refuse("Attempt %d of wave %d has been superseded by attempt %d: stop work on it. Nothing was changed.",
			asked, c.Issue(), last)
	case w.speaker.Report.Claim != nil && w.speaker.Report.Claim.Run.Other(w.speaker.Run):
		return change.Refuse("Another run has claimed attempt %d of wave %d: stop this one. Nothing was changed.", last, c.Issue())
	}
	return nil
}

// running also refuses one whose attempt is over.
func (w *Worker) running() error {
	if err := w.latest(); err != nil || w.attempt.Outcome == "" && !w.speaker.Ended() {
		return err
	}
	return change.Refuse("Attempt %d of wave %d is over, and the wave is %s: stop work on it. Nothing was changed.",
		w.attempt.Number, w.entry.Issue, w.entry.Contract.Phase)
}

// Claim takes the attempt, unless another run has. It can be repeated.
func (w *Worker) Claim(ctx context.Context) (Brief, error) {
	if err := w.running(); err != nil {
		return Brief{}, err
	}
	if err := CheckLedger(ctx, w.v, w.ledger, &observe.LedgerWatch{}); err != nil {
		return Brief{}, err
	}
	if err := w.claim(ctx, 0); err != nil {
		return Brief{}, err
	}
	if err := w.holdsClaim(ctx); err != nil {
		return Brief{}, err
	}
	return BriefOf(ctx, w.v, w.entry)
}

// holdsClaim refuses a run if a dispatched attempt was claimed by hand, and a person if it was claimed by anyone else.
func (w *Worker) holdsClaim(ctx context.Context) error {
	claim := w.speaker.Report.Claim
	if claim == nil || !w.attempt.Dispatched() {
		return nil
	}
	own, err := w.speaker.Holds(ctx)
	if own || err != nil {
		return err
	}
	return Taken(w.entry.Issue, claim)
}

// Taken is the refusal of an attempt that has another's claim.
func Taken(issue int, claim *workerlog.Entry) error {
	return change.Refuse("Attempt %d of wave %d has been claimed by %s: do not start. Nothing was changed.",
		claim.Attempt, issue, claim.Comment.Author.Login)
}

func (w *Worker) claim(ctx context.Context, units float64) error {
	if err := w.speaker.Claim(ctx, workerlog.Usage{Units: units}); err != nil {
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
	if w.speaker.Report.Claim == nil {
		return receipt, w.claim(ctx, units)
	}
	return receipt, w.speaker.Beat(ctx, workerlog.Usage{Units: units}, "")
}

// Question is what a worker needs before it can go on: an answer, more paths, or both.
type Question struct {
	Text  string
	Paths []string
	Units float64
}

// Ask ends the attempt with a question, and spends nothing. It can be repeated.
func (w *Worker) Ask(ctx context.Context, q Question) (Receipt, error) {
	if err := w.latest(); err != nil {
		return Receipt{}, err
	}
	receipt := w.receipt("Wave %d waits for an answer: stop work on it. The next attempt goes on from what you have pushed.", w.entry.Issue)
	if end := w.speaker.Report.End; end != nil && end.Kind == workerlog.Ask && end.Notes == strings.TrimSpace(q.Text) {
		return receipt, nil
	}
	if err := w.running(); err != nil {
		return Receipt{}, err
	}
	if w.attempt.Task == contract.Prove {
		return Receipt{}, change.Refuse("Attempt %d of wave %d only runs the proofs, so it has nothing to ask.", w.attempt.Number, w.entry.Issue)
	}
	if len(q.Paths) > workerlog.MaxPaths {
		return Receipt{}, change.Refuse("At most %d paths can be asked for at once: name their folders.", workerlog.MaxPaths)
	}
	said := workerlog.Entry{Kind: workerlog.Ask, Usage: workerlog.Usage{Units: q.Units}, Notes: q.Text}
	for _, typed := range q.Paths {
		path, err := scope.Clean(typed)
		if err != nil {
			return Receipt{}, change.Refuse("%s %v.", markdown.Code(typed), err)
		}
		said.Paths = append(said.Paths, path)
	}
	return receipt, w.speaker.Say(ctx, said)
}

// Finish says that the work is pushed. It can be repeated, and may come after the landing.
func (w *Worker) Finish(ctx context.Context, units float64, notes string) (Receipt, error) {
	c := w.entry.Contract
	if err := w.latest(); err != nil {
		return Receipt{}, err
	}
	receipt := w.receipt("Attempt %d of wave %d has finished. The bot takes it from here.", w.attempt.Number, c.Issue())
	saidSo := w.speaker.Report.End != nil && w.speaker.Report.End.Kind == workerlog.Finish
	if w.attempt.Outcome == contract.Succeeded || w.attempt.Outcome != contract.Failed && saidSo {
		return receipt, nil
	}
	if err := w.running(); err != nil && (c.Phase != contract.Landed || w.speaker.Ended()) {
		return Receipt{}, err
	}
	return receipt, w.speaker.Say(ctx, workerlog.Entry{Kind: workerlog.Finish, Usage: workerlog.Usage{Units: units}, Notes: notes})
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
	end := w.speaker.Report.End
	saidWhy := end != nil && end.Kind != workerlog.Finish && (end.Kind != workerlog.FailedProof || !f.Capacity && !w.attempt.ByPerson())
	if failed || saidWhy {
		return w.receipt("Attempt %d of wave %d had failed already.", w.attempt.Number, w.entry.Issue), nil
	}
	if err := w.running(); err != nil {
		return Receipt{}, err
	}
	said := workerlog.Entry{Kind: workerlog.Fail, Usage: workerlog.Usage{Units: f.Units}, Notes: f.Notes}
	if f.Capacity {
		said.Kind, said.Until = workerlog.NoCapacity, f.Until
	}
	receipt := w.receipt("Attempt %d of wave %d is given up. The bot decides what follows.", w.attempt.Number, w.entry.Issue)
	return receipt, w.speaker.Say(ctx, said)
}
