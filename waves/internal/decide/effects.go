package decide

import (
	"landfall/internal/forge"
	"landfall/waves/internal/contract"
)

// Action is the kind of an Effect.
type Action int

// The actions.
const (
	Launch       Action = iota // hand the running attempt to its workflow or its person
	OpenPull                   // open the pull request from the wave's branch
	UpdatePull                 // merge the base into Pull's branch
	Describe                   // bring Pull's body up to date, and say there what a correction has changed
	StartCI                    // put an empty commit on Head, so that the workflows run which a job's push did not start
	Merge                      // land Head, by Pull if there is one
	OpenChildren               // open the issues of a parent's items that have none
	CloseIssue                 // close a landed wave's issue
	ReopenIssue                // reopen the issue of a wave that was admitted again
)

// EffectID tells effects apart. A pass makes each at most once.
type EffectID struct {
	Action Action
	Issue  int
	// Attempt is set for Launch, and counts the leases for OpenChildren.
	// Head and Base are the commits that the other effects on a branch were decided on.
	Attempt    int
	Head, Base string
}

// Effect is a write to the forge. It is made only once the decision's events are on the ledger.
type Effect struct {
	EffectID
	// Wave is the wave as those events leave it.
	Wave *contract.Contract
	Pull forge.Pull
	// Unproved are the proofs that have not run on Head, for OpenPull and Describe.
	Unproved []string
	// Merged is what Merge may fast-forward the base to, or "". Others are the waves that it brings too, or that are to follow.
	Merged string
	Others []Passenger
	// Timeline is what CloseIssue was decided on.
	Timeline []forge.TimelineEvent
}

// Passenger is a wave whose landing a merge counts on, as it was decided on.
type Passenger struct {
	Wave *contract.Contract
	Head string
	Pull int
}

// Outcome is how an effect went.
type Outcome int

// The outcomes.
const (
	Made        Outcome = iota
	Refused             // the forge said no, which may not last
	Conflicted          // the branch and its base do not merge
	Impossible          // the forge says that it cannot work as things stand
	Unavailable         // the forge was out of reach
	Unclear             // the answer was lost
	Behind              // the base's protection wants the branch to contain its tip
	Unapproved          // the base's protection wants a review
	Undecided           // the forge has yet to work out whether the branch merges
	Deferred            // the command in Detail has yet to be run, and may forbid it
)

// Result is what came of an effect.
type Result struct {
	Outcome Outcome
	// Detail is the forge's own text.
	Detail string
	// Block is set with Impossible.
	Block contract.Block
}
