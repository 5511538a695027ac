package wave

import (
	"time"

	"landfall/waves/internal/contract"
)

// These are the events that change a wave within its phase.

// Redirect changes where a queued wave is to be built, and its priority.
type Redirect struct {
	Route, Agent string
	Priority     int
}

// Name implements Event.
func (Redirect) Name() string { return "redirect" }

func (e Redirect) record(c *contract.Contract, _ time.Time) (string, string) {
	w := c.Wave()
	w.Route, w.Agent, w.Priority = e.Route, e.Agent, e.Priority
	return "", ""
}

// Unlock takes its locks from a queued wave that had kept them.
type Unlock struct{}

// Name implements Event.
func (Unlock) Name() string { return "unlock" }

func (Unlock) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().KeepsLocks = false
	return "", ""
}

// Overtake counts the waves that have gone ahead of this one by priority.
type Overtake struct{ Waves int }

// Name implements Event.
func (Overtake) Name() string { return "pass" }

func (e Overtake) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Passed += e.Waves
	return "", ""
}

// HandOver gives a person's attempt to one of their agents.
type HandOver struct{ Agent string }

// Name implements Event.
func (HandOver) Name() string { return "hand over" }

func (e HandOver) record(c *contract.Contract, at time.Time) (string, string) {
	w, a := c.Wave(), c.Wave().Last()
	a.Person, a.Agent, a.Started = "", e.Agent, at
	w.Route, w.Agent, w.Wait = "", e.Agent, nil
	c.Ext.Activation.Builder = a.Builder()
	return "", ""
}

// Prove begins an attempt that only merges the base and runs the proofs.
type Prove struct{ Attempt contract.Attempt }

// Name implements Event.
func (Prove) Name() string { return "prove" }

func (e Prove) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Begin(e.Attempt)
	return "", ""
}

// Resend launches an attempt again that nobody has claimed.
type Resend struct {
	// Next is when to do so once more.
	Next time.Time
	// BaseCommit is the base's head now, since nothing is built yet.
	BaseCommit string
}

// Name implements Event.
func (Resend) Name() string { return "resend" }

func (e Resend) record(c *contract.Contract, _ time.Time) (string, string) {
	a := c.Wave().Last()
	a.Sent++
	a.Resend, a.BaseCommit, a.Refusal = e.Next, e.BaseCommit, ""
	return "", ""
}

// Misfire notes that a launch did not go through.
type Misfire struct {
	// Next is when to try again.
	Next time.Time
	// Refusal is what the forge said. It is empty if the forge was only out of reach.
	Refusal string
}

// Name implements Event.
func (Misfire) Name() string { return "note" }

func (e Misfire) record(c *contract.Contract, _ time.Time) (string, string) {
	a := c.Wave().Last()
	a.Resend, a.Refusal = e.Next, e.Refusal
	if e.Refusal != "" {
		a.Refusals++
	}
	return "", ""
}

// Wait records what a pass has found the wave waiting for, so that all who read the ledger give that cause.
type Wait struct{ For contract.Wait }

// Name implements Event.
func (Wait) Name() string { return "wait" }

func (e Wait) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Wait = &e.For
	if e.For.Kind == "" {
		c.Wave().Wait = nil
	}
	return "", ""
}

// Owe records that some of the bot's work on a wave has failed, or with nil that it has been made up.
type Owe struct{ For *contract.Wait }

// Name implements Event.
func (Owe) Name() string { return "owe" }

func (e Owe) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Owed = e.For
	return "", ""
}

// EndAttempt closes the last attempt.
type EndAttempt struct {
	Outcome        contract.Outcome
	Reason, Notes  string
	Claimed, Ended time.Time
	Units          float64
	Spend          contract.Spend
}

// Name implements Event.
func (EndAttempt) Name() string { return "end attempt" }

func (e EndAttempt) record(c *contract.Contract, _ time.Time) (string, string) {
	a := c.Wave().Last()
	a.Outcome, a.Reason, a.Notes = e.Outcome, e.Reason, e.Notes
	a.Claimed, a.Ended = e.Claimed, e.Ended
	a.Units, a.Spend = e.Units, e.Spend
	return "", ""
}

// Account records what an attempt that was called off had spent by the time that its agent stopped.
type Account struct {
	Attempt int
	Spend   contract.Spend
}

// Name implements Event.
func (Account) Name() string { return "account" }

func (e Account) record(c *contract.Contract, _ time.Time) (string, string) {
	if a := c.Wave().Attempt(e.Attempt); a != nil {
		a.Spend = e.Spend
	}
	return "", ""
}
