// Package inbox is the server's database: the deliveries that wait, the queue that works them off, and
// the history of what was done. Nothing in it is the truth, so it may be deleted.
//
// A repository's row names its one River job. Whoever stores a delivery or ends a job holds that row's
// lock, so no wake-up is lost, as it would be with River's unique jobs, and no two jobs overlap.
package inbox

import (
	"cmp"
	"context"
	"database/sql"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// The queues. A long catch-up, or many failing repositories, take no worker from a fresh delivery.
const (
	urgentQueue     = "deliveries"
	backgroundQueue = "catch-up"
)

// passTimeout ends a pass that hangs. What it had done stays done.
const passTimeout = 30 * time.Minute

// Options configures an Inbox. All but the limits are required.
type Options struct {
	// Database is a SQLite file or a postgres:// address.
	Database string
	// CatchUp is how often every known repository gets a tick.
	CatchUp time.Duration
	// Allows keeps repositories of an earlier run out of this one.
	Allows func(forge.RepoName) bool
	// Work makes one pass over one repository.
	Work func(ctx context.Context, b Batch) Result
	// Done is told, for each delivery, the time from its arrival to the end of its work.
	Done   func(time.Duration)
	Logger *slog.Logger

	// MaxPending is how many deliveries may wait before more are refused. The default is 100,000.
	MaxPending int64
	// Retention is how long the history is kept. The default is a week.
	Retention time.Duration
}

// Inbox is safe for concurrent use.
type Inbox struct {
	opts  Options
	db    *database
	river *river.Client[*sql.Tx]
	bell  bell

	arrivals chan arrival
	// pending is how many deliveries wait, as last counted plus those stored since.
	pending atomic.Int64
	// storeFailed is when a write last failed, or 0 after a delivery was stored.
	storeFailed atomic.Int64
	// tried is when Ready last tried a write.
	tried    atomic.Int64
	draining atomic.Bool
	// working holds the ids of the jobs that this process is running.
	working sync.Map
	// running holds, by repository, the channel behind Batch.Later.
	running sync.Map

	stop  context.CancelFunc
	loops sync.WaitGroup
}

// Open migrates the database. No work is done until Start.
func Open(ctx context.Context, opts Options) (*Inbox, error) {
	opts.MaxPending = cmp.Or(opts.MaxPending, 100_000)
	opts.Retention = cmp.Or(opts.Retention, 7*24*time.Hour)
	self, quiet := rand.Int64(), slog.New(warningsOnly{opts.Logger.Handler()})
	db, err := openDatabase(ctx, opts.Database, self, quiet)
	if err != nil {
		return nil, err
	}
	in := &Inbox{opts: opts, db: db, bell: make(bell, 64), arrivals: make(chan arrival), stop: func() {}}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(in.work))
	in.river, err = river.NewClient(bellDriver{db.driver, in.bell}, &river.Config{
		ID: strconv.FormatInt(self, 10), Logger: quiet, Workers: workers,
		Queues:        map[string]river.QueueConfig{urgentQueue: {MaxWorkers: 32}, backgroundQueue: {MaxWorkers: 8}},
		FetchCooldown: time.Millisecond, FetchPollInterval: 500 * time.Millisecond,
		// A job records its own failure and queues its successor; one that could not is rescued.
		MaxAttempts: 1, JobTimeout: passTimeout + time.Minute,
		CompletedJobRetentionPeriod: time.Minute, DiscardedJobRetentionPeriod: time.Hour,
		Hooks: []rivertype.Hook{river.HookInsertBeginFunc(func(_ context.Context, job *rivertype.JobInsertParams) error {
			// It still waits for its time, but not also for a leader, which a crash leaves vacant.
			job.State = rivertype.JobStateAvailable
			return nil
		})},
	})
	if err != nil {
		db.close()
		return nil, err
	}
	return in, nil
}

// Start resumes what an earlier process left, and catches up on every known repository.
// The work goes on until Close.
func (in *Inbox) Start(ctx context.Context) error {
	if _, err := in.db.ExecContext(ctx, `UPDATE landfall_repo SET next_tick = 0`); err != nil {
		return err
	}
	ctx, in.stop = context.WithCancel(context.WithoutCancel(ctx))
	in.loops.Go(func() { in.storeLoop(ctx) })
	in.loops.Go(func() { in.upkeepLoop(ctx) })
	return in.river.Start(ctx)
}

// Close finishes the running passes and the deliveries that wait, except where they fail.
// When ctx ends it interrupts them; they stay stored for the next process.
func (in *Inbox) Close(ctx context.Context) {
	in.draining.Store(true)
	for cutoff := now(); in.waiting(ctx, cutoff); {
		_ = transport.Sleep(ctx, 25*time.Millisecond)
	}
	if in.river.Stop(ctx) != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = in.river.StopAndCancel(last)
	}
	in.Abandon()
}

// Abandon closes the database without waiting for any work.
func (in *Inbox) Abandon() {
	in.stop()
	in.loops.Wait()
	in.db.close()
}

func (in *Inbox) waiting(ctx context.Context, cutoff instant) bool {
	var waits bool
	err := in.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM landfall_delivery d JOIN landfall_repo r ON r.key = d.repo
		WHERE d.done_at = 0 AND d.received_at <= $1 AND r.failures = 0)`, cutoff).Scan(&waits)
	return err == nil && waits
}

// warningsOnly keeps River's chatter out of the log.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
