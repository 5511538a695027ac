// Package engine runs the waves' loop: observe, decide, one commit to the ledger, act, render. It holds
// no policy. Each transition is recorded before it is acted on, so any pass can pick up where another died.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/homes"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/store"
)

// Options configures an Engine. The zero value is ready to use.
type Options struct {
	// Logger defaults to one that discards.
	Logger *slog.Logger
	// Now defaults to time.Now.
	Now func() time.Time
	// Secrets are removed from whatever a worker says.
	Secrets []string
	// SnapshotURL is where the routes' availability is read. It is optional.
	SnapshotURL string
	// Reopen is asked about the issue of each wave whose landing is reverted. Without it the wave is admitted
	// again, and its approver is asked to reopen the issue.
	Reopen func(ctx context.Context, v *view.View, apply *change.Applier, revert Revert) error
}

// Revert is a commit that undoes a wave's landing.
type Revert struct {
	Issue          int
	Commit, Undoes forge.Commit
	// Arrived holds all the commits that came with it, oldest first.
	Arrived []forge.Commit
	// Landed is when the wave landed. It is zero if a close of its issue was what ended it.
	Landed time.Time
}

// Engine serves any number of repositories, and is safe for concurrent use. What it remembers
// between calls only saves requests.
type Engine struct {
	opts      Options
	objects   *ledger.Cache
	snapshots *governor.Client
	homes     *homes.Homes

	mu    sync.Mutex
	repos map[string]*repository
}

// repository is what an Engine keeps of one.
type repository struct {
	files store.Cache
	watch observe.LedgerWatch
	// mu is held through a whole pass. Commands and readers start from an empty memory, and so need not wait.
	mu     sync.Mutex
	memory *observe.Memory
}

// New makes no request.
func New(opts Options) *Engine {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	e := &Engine{
		opts: opts, objects: ledger.NewCache(), snapshots: governor.NewClient(opts.SnapshotURL, opts.Now, opts.Logger),
		repos: map[string]*repository{},
	}
	e.homes = homes.New(e.objects, e.now)
	return e
}

func (e *Engine) repository(v *view.View) *repository {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := v.Repo.Name().Key()
	if e.repos[key] == nil {
		e.repos[key] = &repository{memory: observe.NewMemory()}
	}
	return e.repos[key]
}

func (e *Engine) now() time.Time { return e.opts.Now().UTC().Truncate(time.Millisecond) }
