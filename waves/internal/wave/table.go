// Package wave is the state machine of a wave. This file has all of it: a wave is in one of the
// phases below, and only the events in the table can change it.
//
//	draft      a proposal, or a contract from elsewhere, that nobody has approved
//	approved   admitted, and waiting to be dispatched; or split, and waiting for its children
//	queued     waiting for its locks and a lane
//	building   one attempt runs, and the wave holds a lane and its locks (none, if it is being planned)
//	review     the work is done, and the wave holds its locks until that lands
//	blocked    waiting for a person
//	landed     over, with its work on a watched branch
//	cancelled  over, with nothing landed
package wave

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"landfall/waves/internal/contract"
)

// The states are the phases, and None for an issue that has no wave.
const (
	None      contract.Phase = "none"
	draft                    = contract.Draft
	approved                 = contract.Approved
	queued                   = contract.Queued
	building                 = contract.Building
	review                   = contract.Review
	blocked                  = contract.Blocked
	landed                   = contract.Landed
	cancelled                = contract.Cancelled

	// Stay is where an event leads that changes a wave and not its phase.
	Stay contract.Phase = ""
)

// Transition is one row of the table.
type Transition struct {
	Event Event
	From  []contract.Phase
	To    contract.Phase
}

// Table lists every transition. An event's type says what it records.
func Table() []Transition {
	from := func(phases ...contract.Phase) []contract.Phase { return phases }
	open := from(draft, approved, queued, building, review, blocked)
	return []Transition{
		{Admit{}, from(None, landed, cancelled), approved},
		{Dispatch{}, from(draft, approved, blocked), queued},
		{Start{}, from(queued), building},
		{Finish{}, from(building, review), review},
		{Done{}, from(draft, approved, queued, building, blocked), review},
		{Land{}, open, landed},
		{Cancel{}, open, cancelled},

		{Plan{}, from(None, landed, cancelled, draft, approved, queued, building, blocked), queued},
		{Propose{}, from(building), draft},
		{Adopt{}, from(draft, queued, building, blocked), approved},

		{Retry{}, from(building, review), queued},
		{Fail{}, from(building, review), queued},
		{Requeue{}, from(building, review, blocked), queued},
		{Revise{}, from(building, review), queued},
		{Unblock{}, from(blocked), queued},
		{Exhaust{}, from(building, review), blocked},
		{Block{}, from(queued, building, review), blocked},

		{Redirect{}, from(queued), Stay},
		{Lease{}, from(approved), Stay},
		{Track{}, from(approved), Stay},
		{Unlock{}, from(queued), Stay},
		{Overtake{}, from(queued), Stay},
		{HandOver{}, from(building), Stay},
		{Prove{}, from(review), Stay},
		{SawChecks{}, from(review), Stay},
		{Uncouple{}, from(review), Stay},
		{Clash{}, from(review), Stay},
		{Arrive{}, from(landed), Stay},
		{Resend{}, from(building, review), Stay},
		{Misfire{}, from(building, review), Stay},
		{Wait{}, from(building, review), Stay},
		{Owe{}, from(approved, queued, building, review), Stay},
		{EndAttempt{}, append(open, landed), Stay},
		{Account{}, append(open, landed, cancelled), Stay},
		{Hold{}, open, Stay},
		{Allow{}, open, Stay},
		{Remark{}, open, Stay},
		{Grant{}, open, Stay},
		{Amend{}, open, Stay},
		{Attest{}, append(open, landed), Stay},
	}
}

// Event is something that happens to a wave.
type Event interface {
	// Name is a verb, which the ledger's commit message uses.
	Name() string
	// record changes the wave but for its phase, and returns the checkpoint of a new phase.
	record(c *contract.Contract, at time.Time) (evidence, note string)
}

// ErrRefused means that an event cannot happen to a wave as it stands.
var ErrRefused = errors.New("no such transition")

// RefusedError is ErrRefused, and names the wave.
type RefusedError struct {
	Issue int
	what  string
}

func (e *RefusedError) Error() string { return ErrRefused.Error() + ": " + e.what }
func (e *RefusedError) Unwrap() error { return ErrRefused }

func refused(c *contract.Contract, format string, args ...any) error {
	return &RefusedError{Issue: c.Issue(), what: fmt.Sprintf(format, args...)}
}

// Apply returns a wave as an event leaves it, and does not change c. c is nil for an issue with no wave.
// No wave changes its phase while an attempt runs, so an attempt ends only by EndAttempt.
func Apply(c *contract.Contract, event Event, at time.Time) (*contract.Contract, error) {
	next := &contract.Contract{Phase: None}
	if c != nil {
		next = c.Clone()
	}
	table := Table()
	row := slices.IndexFunc(table, func(t Transition) bool {
		return t.Event.Name() == event.Name() && slices.Contains(t.From, next.Phase)
	})
	if row < 0 {
		return nil, refused(next, "%q for a wave that is %s", event.Name(), next.Phase)
	}
	to := table[row].To
	if to != Stay && next.Wave().Running() != nil {
		return nil, refused(next, "%q while attempt %d runs", event.Name(), next.Wave().LastNumber())
	}
	if to != Stay {
		next.Wave().KeepsLocks = false
		next.Wave().Wait, next.Wave().Owed = nil, nil
	}
	evidence, note := event.record(next, at)
	if to != Stay && to != next.Phase {
		next.Enter(to, at, evidence, note)
	}
	return next, nil
}
