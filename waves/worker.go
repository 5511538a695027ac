package waves

import (
	"context"

	"landfall/internal/change"
	"landfall/internal/checkout"
	"landfall/internal/view"
	"landfall/waves/internal/check"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/worker"
	"landfall/waves/internal/workerlog"
)

type (
	// Worker speaks for one attempt, and never writes the ledger.
	Worker = worker.Worker
	// WorkerOptions says who works on what.
	WorkerOptions = worker.Options
	// Brief is all that a worker is given.
	Brief = worker.Brief
	// Receipt says what came of a worker's command.
	Receipt = worker.Receipt
	// Failure is why a worker gives an attempt up.
	Failure = worker.Failure
	// Question is what a worker needs before it can go on.
	Question = worker.Question
	// Place is where proofs run.
	Place = worker.Place

	// Range is some commits of a checkout, to be held against a scope.
	Range = check.Range
	// Push says where a Range is going.
	Push = check.Push
	// ScopeVerdict is the scope guard's verdict on a diff.
	ScopeVerdict = guard.Verdict
)

// MaxNotes is the longest text, in bytes, that is kept of a worker's notes.
const MaxNotes = workerlog.MaxNotes

// ErrRange means that git does not know a range.
var ErrRange = check.ErrRange

// OpenWorker reads a wave for its worker.
func OpenWorker(ctx context.Context, v *view.View, apply *change.Applier, opts WorkerOptions) (*Worker, error) {
	return worker.Open(ctx, v, apply, opts)
}

// Available refuses a wave that an agent may not queue for.
func Available(ctx context.Context, v *view.View, issue int) error {
	return worker.Available(ctx, v, issue)
}

// Granted returns the brief if a contract's running attempt is an agent's own.
func Granted(v *view.View, contract []byte, agent string) (Brief, bool) {
	return worker.Granted(v, contract, agent)
}

// OpenRange reads "A..B", "A...B", or "A" for what HEAD has beyond A.
func OpenRange(ctx context.Context, git checkout.Checkout, typed string) (Range, error) {
	return check.Open(ctx, git, typed)
}
