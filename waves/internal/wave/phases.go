package wave

import (
	"fmt"
	"time"

	"landfall/internal/markdown"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/scope"
)

// These are the events that move a wave to another phase.

// Admit approves a draft, as the first generation or the next.
type Admit struct {
	Draft    *contract.Contract
	By, Note string
	// Closed is when the issue was closed, if it is. Reopen says that the admission is to reopen it.
	Closed time.Time
	Reopen bool
}

// Name implements Event.
func (Admit) Name() string { return "admit" }

func (e Admit) record(c *contract.Contract, at time.Time) (string, string) {
	next := e.Draft.Clone()
	if c.Phase == None {
		admission.Approve(next, nil, e.By, e.Note, at)
	} else {
		admission.Approve(next, c, e.By, e.Note, at)
		previous := &next.Wave().Earlier[len(next.Wave().Earlier)-1]
		previous.Closed, previous.Reopen = e.Closed, e.Reopen
	}
	*c = *next
	return "", ""
}

// Dispatch puts a wave at the end of the queue, with all its attempts.
type Dispatch struct{ By string }

// Name implements Event.
func (Dispatch) Name() string { return "dispatch" }

func (e Dispatch) record(c *contract.Contract, at time.Time) (string, string) {
	w := c.Wave()
	w.Dispatcher, w.QueuedAt = e.By, at
	w.Spent, w.Passed = 0, 0
	return "user:" + e.By, e.Name()
}

// Retry takes a wave from its worker, or out of review. It keeps its locks and its place, and gets all its attempts.
type Retry struct{ By string }

// Name implements Event.
func (Retry) Name() string { return "retry" }

func (e Retry) record(c *contract.Contract, at time.Time) (string, string) {
	w := c.Wave()
	w.Dispatcher, w.Spent, w.KeepsLocks = e.By, 0, true
	if w.QueuedAt.IsZero() {
		w.QueuedAt = at
	}
	return "user:" + e.By, e.Name()
}

// Start begins an attempt that builds.
type Start struct{ Attempt contract.Attempt }

// Name implements Event.
func (Start) Name() string { return "start" }

func (e Start) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Begin(e.Attempt)
	c.Wave().Alone, c.Ext.Activation.Builder = "", e.Attempt.Builder()
	return "builder:" + e.Attempt.Builder(), fmt.Sprint("attempt ", e.Attempt.Number)
}

// Work is a wave's branch and its own commits at the moment that it is called done.
type Work struct {
	Head    string
	Commits []string
}

func (w Work) keep(c *contract.Contract) {
	c.Wave().Head, c.Wave().Commits = w.Head, w.Commits
	c.Wave().Correction = nil
}

// Finish is the worker's report that the work is done.
type Finish struct{ Work Work }

// Name implements Event.
func (Finish) Name() string { return "review" }

func (e Finish) record(c *contract.Contract, _ time.Time) (string, string) {
	e.Work.keep(c)
	return "builder:" + c.Wave().Last().Builder(), "the worker finished"
}

// Done is a maintainer's call that the work is done.
type Done struct {
	By   string
	Work Work
}

// Name implements Event.
func (Done) Name() string { return "done" }

func (e Done) record(c *contract.Contract, _ time.Time) (string, string) {
	e.Work.keep(c)
	return "user:" + e.By, "called done"
}

// Fail spends an attempt, and queues the wave for a correction.
type Fail struct{ Correction contract.Correction }

// Name implements Event.
func (Fail) Name() string { return "fail" }

func (e Fail) record(c *contract.Contract, _ time.Time) (string, string) {
	w := c.Wave()
	// Work that was called done can fail afterwards.
	if last := w.Last(); last != nil && (len(last.Cars()) == 0 || last.Outcome == contract.Failed) {
		last.Outcome, last.Reason = contract.Failed, e.Correction.Failure
	}
	w.Spent++
	w.Correction = &e.Correction
	return fmt.Sprint("attempt:", e.Correction.Attempt), e.Correction.Failure
}

// Exhaust is Fail for a wave's last attempt.
type Exhaust struct {
	Correction contract.Correction
	// Attempts is how many it had. Work that a writer called done after those can fail too.
	Attempts int
}

// Name implements Event.
func (Exhaust) Name() string { return "give up" }

func (e Exhaust) record(c *contract.Contract, at time.Time) (string, string) {
	Fail{Correction: e.Correction}.record(c, at)
	c.Wave().Spent = min(c.Wave().Spent, e.Attempts)
	detail := fmt.Sprintf("Its attempts are spent (%d). The last one failed: %s.", c.Wave().Spent, markdown.Code(e.Correction.Failure))
	block := contract.Block{Reason: contract.AttemptsSpent, Detail: detail}
	if paths := e.Correction.Paths; len(paths) > 0 {
		detail = fmt.Sprintf("Its attempts are spent (%d), and the work still leaves its scope by %s.", c.Wave().Spent, scope.Some(paths))
		// A bare /grant gives only those that were named.
		block = contract.Block{Reason: contract.NeedsPaths, Detail: detail, Paths: paths[:min(len(paths), scope.MostListed)]}
	}
	return Block{Block: block}.record(c, at)
}

// Revise sends work back for changes that a writer has asked for. It keeps its locks and its place, and spends no attempt.
type Revise struct{ By string }

// Name implements Event.
func (Revise) Name() string { return "revise" }

func (e Revise) record(c *contract.Contract, at time.Time) (string, string) {
	w := c.Wave()
	w.KeepsLocks = true
	if w.QueuedAt.IsZero() {
		w.QueuedAt = at
	}
	return "user:" + e.By, "changes were requested"
}

// Unblock puts a wave back in its old place, once a writer has given what it was blocked for.
type Unblock struct {
	By string
	// Refill gives it all its attempts again.
	Refill bool
}

// Name implements Event.
func (Unblock) Name() string { return "unblock" }

func (e Unblock) record(c *contract.Contract, _ time.Time) (string, string) {
	if e.Refill {
		c.Wave().Spent = 0
	}
	return "user:" + e.By, e.Name()
}

// Requeue puts a wave back in its old place, at no cost to its attempts.
type Requeue struct {
	Evidence, Reason string
	// AnyRoute drops the route or the agent that was asked for.
	AnyRoute bool
}

// Name implements Event.
func (Requeue) Name() string { return "queue" }

func (e Requeue) record(c *contract.Contract, _ time.Time) (string, string) {
	if e.AnyRoute {
		c.Wave().Route, c.Wave().Agent = "", ""
	}
	return e.Evidence, e.Reason
}

// Block stops a wave until a person acts.
type Block struct {
	Block contract.Block
	// Pull is the closed pull request that caused it, which then cannot block the wave again.
	Pull int
}

// Name implements Event.
func (Block) Name() string { return "block" }

func (e Block) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Block = &e.Block
	if e.Pull > 0 {
		c.Wave().Dropped = append(c.Wave().Dropped, e.Pull)
	}
	return e.Block.Reason, markdown.Line(e.Block.Detail)
}

// Land ends a wave whose work has arrived.
type Land struct {
	Landing contract.Landing
	Commits []string
	Reason  string
}

// Name implements Event.
func (Land) Name() string { return "land" }

func (e Land) record(c *contract.Contract, _ time.Time) (string, string) {
	w := c.Wave()
	w.Landing, w.Commits, w.Correction = &e.Landing, e.Commits, nil
	return "commit:" + e.Landing.Commit, e.Reason
}

// Cancel ends a wave with nothing landed.
type Cancel struct{ Evidence, Reason string }

// Name implements Event.
func (Cancel) Name() string { return "cancel" }

func (e Cancel) record(*contract.Contract, time.Time) (string, string) { return e.Evidence, e.Reason }
