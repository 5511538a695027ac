// Package workerlog is what a worker tells the bot: comments and commit statuses that name the wave and the attempt.
// An entry is only a claim. The bot decides what follows from it.
package workerlog

import (
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
)

// Kind is what an entry says. The values are stored in comments.
type Kind string

// The kinds of entry. All but Claim, Proved and Ready end the attempt.
const (
	// Claim takes the attempt. A heartbeat edits its comment, and so does the attempt's end.
	Claim       Kind = "claim"
	Finish      Kind = "finish"
	Fail        Kind = "fail"
	NoCapacity  Kind = "capacity"
	RedBaseline Kind = "baseline"
	// FailedProof yields to any later entry, since a worker may mend its work and prove it again.
	FailedProof Kind = "proof"
	// Ask is the agent's question in Notes, or the Paths that it needs, or both.
	Ask Kind = "ask"
	// OverBudget says that the wave's budget has run out.
	OverBudget Kind = "budget"
	// Unusable says that the agent is missing or that its login is refused. Notes names the mend.
	Unusable Kind = "unusable"
	// HandBack says that the worker has stopped through no fault of the work's: it shuts down, or was called off.
	HandBack Kind = "back"
	// Proved says that proofs ran after the work was done, since no sweep shows their statuses.
	Proved Kind = "proved"
	// Ready follows Unusable, and says that the route is worth another try.
	Ready Kind = "ready"
)

// MaxNotes is the longest text, in bytes, that an entry carries, and MaxPaths the most paths.
const (
	MaxNotes = 48_000
	MaxPaths = 30
)

// Usage is what an attempt has used so far.
type Usage struct {
	// Units is the attempt's total at Measured, or if that is zero, when the comment was last written.
	Units    float64
	Measured time.Time
	Spend    contract.Spend
	Windows  []governor.Window
}

// Entry is one comment or status of a worker.
type Entry struct {
	Kind          Kind
	Wave, Attempt int
	Run           Run
	Usage
	// Claimed says that the entry has replaced the attempt's claim, and still stands for it.
	Claimed bool
	// Beats counts the heartbeats, so that each one changes the comment.
	Beats int
	// Until is when the capacity returns, or zero.
	Until time.Time
	// Proofs are those that failed. Paths are those that were asked for, or by which the work left its scope.
	Proofs, Paths []string
	Notes         string
	// Comment is set on an entry that was read. That of a status has no ID.
	Comment forge.Comment
}

// At is when an entry that was read was made.
func (e Entry) At() time.Time {
	if e.Claimed {
		return e.Comment.Updated
	}
	return e.Comment.Created
}

// Run identifies who speaks: a CI run by its ID and Number, or a worker by its name. For a person it is zero.
type Run struct {
	ID, Number int64
	// Worker has at most 40 letters, digits and dashes.
	Worker string
}

// Other reports whether two runs are known to differ.
func (r Run) Other(other Run) bool { return r != Run{} && other != Run{} && r != other }
