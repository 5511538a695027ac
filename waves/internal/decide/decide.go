// Package decide is the policy of waves: facts and a time in; events, effects and waits out. It makes
// no request and reads no clock. Where it lacks a fact it asks a Question, and is run again with the answer.
package decide

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"landfall/internal/change"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// Decision is what is to happen. While it has Questions, the rest of it counts for nothing.
type Decision struct {
	Questions []Question
	// Update is the one commit to the ledger, and Effects follow it.
	Update  store.Update
	Effects []Effect
	Shared  SharedLanes
	// Replies has one for each of the Orders.
	Replies []Reply
	// Looked holds the waves that were looked at, each with when to look again.
	Looked map[int]Next
	// Err is a bug: an event that the table of transitions refuses.
	Err error
}

// Next is when a wave is to be looked at though no listing shows a change.
type Next struct {
	// At is zero if there is no deadline.
	At time.Time
	// OnChecks asks for a look after any event on a run, a status or a pull request.
	OnChecks bool
}

// Decide runs the orders, moves each wave as far as the facts allow, and then fills the lanes.
func Decide(f Facts) Decision {
	b := &board{Facts: &f, turns: map[int]*turn{}}
	b.out = Decision{Looked: map[int]Next{}, Update: store.Update{State: f.Ledger.State.Clone(), Routes: f.Ledger.Routes.Clone()}}
	moved := false
	for _, order := range f.Orders {
		t := b.turn(order.Issue)
		reply := t.obey(order)
		t.obeyed = reply.Err == nil && !t.stalled &&
			!slices.Contains([]ReplyKind{AlreadyAdmitted, AlreadyUnderWay, NothingToAmend}, reply.Kind)
		moved = moved || t.obeyed || t.changed()
		b.out.Replies = append(b.out.Replies, reply)
	}
	news := len(f.Look)+len(f.Reverts)+len(f.Misfires) > 0 || f.PollRuns
	if len(f.Orders) > 0 && !moved && !news {
		return b.out // nothing follows from a command that does nothing
	}
	for _, revert := range f.Reverts {
		b.turn(revert.Issue).readmit(revert)
	}
	for issue, result := range sortedByIssue(f.Misfires) {
		b.turn(issue).misfire(result)
	}
	for issue := range f.Look {
		b.turn(issue)
	}
	for _, t := range sortedByIssue(b.turns) {
		_, asked := f.Look[t.issue]
		if asked || t.obeyed || t.changed() {
			t.advance()
		}
	}
	b.moveTrains()
	b.passTurnToLand()
	b.startTrains()
	b.freeLanes()
	b.restoreRoutes()
	if len(b.out.Questions) == 0 {
		b.schedule()
		b.tendParents()
	}
	for _, t := range sortedByIssue(b.turns) {
		if t.changed() {
			b.out.Update.Waves = append(b.out.Update.Waves, store.Rewrite{Before: t.entry, After: t.c})
		}
	}
	b.finishEffects()
	return b.out
}

// finishEffects gives each effect its wave as all the events leave it, and drops a launch that a later event has overtaken.
func (b *board) finishEffects() {
	for i, e := range b.out.Effects {
		b.out.Effects[i].Wave = b.turns[e.Issue].c
	}
	b.out.Effects = slices.DeleteFunc(b.out.Effects, func(e Effect) bool {
		running := e.Wave.Wave().Running()
		return e.Action == Launch && (running == nil || running.Number != e.Attempt)
	})
}

// board is the waves while one decision is being made.
type board struct {
	*Facts
	out   Decision
	turns map[int]*turn
}

// turn is one wave while it is being decided on.
type turn struct {
	*board
	issue int
	entry store.Entry
	// c is the wave as the events so far leave it, or nil if there is none.
	c      *contract.Contract
	events int
	// obeyed is set once a command on it has been carried out, now or before.
	obeyed bool
	// waiting is what the rules have found the wave waiting for, and stalled is set where they lack a fact.
	waiting contract.Wait
	stalled bool
	next    Next
	// looked is set once the rules have run, and ready if they have found that only a train's proof is lacking.
	looked bool
	ready  *candidate
}

func (b *board) turn(issue int) *turn {
	if b.turns[issue] == nil {
		entry, open := b.Ledger.Entry(issue)
		if !open {
			entry = b.Finished[issue]
		}
		b.turns[issue] = &turn{board: b, issue: issue, entry: entry, c: entry.Contract}
	}
	return b.turns[issue]
}

// open lists the open waves as the events so far leave them. A damaged one may have no contract.
func (b *board) open() []store.Entry {
	var entries []store.Entry
	for _, e := range b.Ledger.Open {
		if t := b.turns[e.Issue]; t == nil || !t.changed() {
			entries = append(entries, e)
		}
	}
	for _, t := range b.turns {
		if t.changed() && !t.c.Phase.Finished() {
			entries = append(entries, store.Entry{Issue: t.issue, Contract: t.c})
		}
	}
	slices.SortFunc(entries, func(a, b store.Entry) int { return a.Issue - b.Issue })
	return entries
}

func (b *board) step(action, subject, reason string) {
	b.out.Update.Steps = append(b.out.Update.Steps, change.Change{Action: action, Subject: subject, Reason: reason})
}

func (t *turn) subject() string { return "wave " + voice.Subject(t.issue) }

func (t *turn) changed() bool { return t.events > 0 }

// sound reports whether the wave exists and its file can be changed.
func (t *turn) sound() bool { return t.c != nil && (t.entry.Fault == nil || t.changed()) }

func (t *turn) isOpen() bool {
	if t.changed() {
		return !t.c.Phase.Finished()
	}
	return t.entry.Open()
}

// apply records an event. With no reason it is part of the step that another event words.
func (t *turn) apply(event wave.Event, reason string) {
	wasOpen := t.isOpen()
	next, err := wave.Apply(t.c, event, t.Now)
	if err != nil {
		t.out.Err = errors.Join(t.out.Err, fmt.Errorf("wave %d: %w", t.issue, err))
		return
	}
	t.c = next
	t.events++
	if wasOpen && next.Phase.Finished() {
		t.out.Update.State.Finish(next)
	}
	if reason != "" {
		t.step(event.Name(), t.subject(), reason)
	}
}

// effect asks for a write, unless this pass has made it already. Then it returns how that went.
func (t *turn) effect(e Effect) (result Result, tried bool) {
	e.Issue = t.issue
	result, tried = t.Tried[e.EffectID]
	if !tried && !slices.ContainsFunc(t.out.Effects, func(other Effect) bool { return other.EffectID == e.EffectID }) {
		t.out.Effects = append(t.out.Effects, e)
	}
	return result, tried
}

// passed reports whether a time has come, and otherwise asks for a look at the wave when it does.
func (t *turn) passed(at time.Time) bool {
	if !t.Now.Before(at) {
		return true
	}
	if t.next.At.IsZero() || at.Before(t.next.At) {
		t.next.At = at
	}
	return false
}

func sortedByIssue[T any](byIssue map[int]T) func(yield func(int, T) bool) {
	return func(yield func(int, T) bool) {
		for _, issue := range slices.Sorted(maps.Keys(byIssue)) {
			if !yield(issue, byIssue[issue]) {
				return
			}
		}
	}
}
