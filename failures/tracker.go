package failures

import (
	"context"
	"slices"
	"sync"
	"time"

	"landfall/internal/change"
	"landfall/internal/view"
)

// Options configures a Tracker. The zero value is ready to use.
type Options struct {
	// Secrets are removed from messages.
	Secrets []string
	// Gather makes Watch hold back a burst of repeats until it is over. See Watched.Again.
	Gather bool
	// Now times a burst. It defaults to time.Now.
	Now func() time.Time
}

// Tracker keeps one repository's failure issues. What it remembers only saves requests and writes.
// It is safe for concurrent use.
type Tracker struct {
	opts Options

	mu    sync.Mutex
	index index
	watch watchMemory
}

// New makes no request.
func New(opts Options) *Tracker {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Tracker{opts: opts, watch: watchMemory{settled: map[string]string{}, bursts: map[string]burst{}}}
}

// Action is what became of a cause's issue.
type Action string

// The actions.
const (
	Opened   Action = "opened"
	Counted  Action = "counted"
	Reopened Action = "reopened"
	Closed   Action = "closed"
	None     Action = "none"
)

// Result is what Record did, or in a dry run would have done.
type Result struct {
	Action Action `json:"action"`
	// Issue is 0 where there is none.
	Issue  int    `json:"issue"`
	Marker string `json:"marker"`
	// Count is how often the cause has been seen in all.
	Count  int    `json:"count"`
	Reason string `json:"reason"`
}

// Record brings a cause's issue up to date with some sightings, in one write.
func (t *Tracker) Record(ctx context.Context, v *view.View, apply *change.Applier, cause Cause, sightings ...Sighting) (Result, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.filing(v, apply, cause, sightings)
	if i := slices.IndexFunc(f.sightings, Sighting.unnumbered); i >= 0 {
		return f.runInJournal(ctx, f.sightings[i])
	}
	return f.run(ctx)
}
