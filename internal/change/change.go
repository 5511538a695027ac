// Package change is the one place where decisions become writes, so that a dry run is one branch.
package change

import (
	"context"
	"log/slog"
	"sync"
)

// Change is one write that a rule has decided on.
type Change struct {
	// Action is a verb in lower case: "close", "comment", "create tag".
	Action string `json:"action"`
	// Subject is what it acts on: "#12", "v1.2.0".
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
	// Do makes the write.
	Do func(ctx context.Context) error `json:"-"`
}

func (c Change) String() string { return c.Action + " " + c.Subject + ": " + c.Reason }

// Applier applies changes and remembers them. It is safe for concurrent use.
type Applier struct {
	dryRun bool
	log    *slog.Logger

	mu      sync.Mutex
	applied []Change
}

// NewApplier returns an Applier that, in a dry run, only remembers.
func NewApplier(dryRun bool, log *slog.Logger) *Applier { return &Applier{dryRun: dryRun, log: log} }

// DryRun is for wording results. Rules do not branch on it.
func (a *Applier) DryRun() bool { return a.dryRun }

// Apply makes the changes in order and stops at the first that fails.
func (a *Applier) Apply(ctx context.Context, changes ...Change) error {
	for _, c := range changes {
		if !a.dryRun {
			if err := c.Do(ctx); err != nil {
				return err
			}
		}
		a.log.DebugContext(ctx, c.Action, "subject", c.Subject, "reason", c.Reason, "dry_run", a.dryRun)
		a.mu.Lock()
		a.applied = append(a.applied, c)
		a.mu.Unlock()
	}
	return nil
}

// Applied lists what has been done, or in a dry run would have been. It is never nil.
func (a *Applier) Applied() []Change {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]Change{}, a.applied...)
}
