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
	// Exclusive keeps the work that the Applier yields to from seeing the write half made.
	Exclusive bool `json:"-"`
}

func (c Change) String() string { return c.Action + " " + c.Subject + ": " + c.Reason }

// Applier applies changes and remembers them. It is safe for concurrent use.
type Applier struct {
	dryRun bool
	log    *slog.Logger
	// first, if set, is held by work that goes ahead of this Applier's.
	first sync.Locker

	mu      sync.Mutex
	applied []Change
}

// NewApplier returns an Applier that, in a dry run, only remembers.
func NewApplier(dryRun bool, log *slog.Logger) *Applier { return &Applier{dryRun: dryRun, log: log} }

// YieldTo makes each later change wait until nobody holds a lock. Call it before the Applier is shared.
func (a *Applier) YieldTo(first sync.Locker) { a.first = first }

type listenerKey struct{}

// Listen returns a context under which each change is told as soon as it is made.
func Listen(ctx context.Context, tell func(Change)) context.Context {
	return context.WithValue(ctx, listenerKey{}, tell)
}

// DryRun is for wording results. Rules do not branch on it.
func (a *Applier) DryRun() bool { return a.dryRun }

// Apply makes the changes in order and stops at the first that fails.
func (a *Applier) Apply(ctx context.Context, changes ...Change) error {
	for _, c := range changes {
		if err := a.write(ctx, c); err != nil {
			return err
		}
		if tell, listens := ctx.Value(listenerKey{}).(func(Change)); listens {
			tell(c)
		}
		a.log.DebugContext(ctx, c.Action, "subject", c.Subject, "reason", c.Reason, "dry_run", a.dryRun)
		a.mu.Lock()
		a.applied = append(a.applied, c)
		a.mu.Unlock()
	}
	return nil
}

func (a *Applier) write(ctx context.Context, c Change) error {
	switch {
	case a.first != nil && c.Exclusive:
		a.first.Lock()
		defer a.first.Unlock()
	case a.first != nil:
		a.first.Lock()
		a.first.Unlock() // it only waits its turn
	}
	if a.dryRun {
		return nil
	}
	return c.Do(ctx)
}

// Applied lists what has been done, or in a dry run would have been. It is never nil.
func (a *Applier) Applied() []Change {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]Change{}, a.applied...)
}
