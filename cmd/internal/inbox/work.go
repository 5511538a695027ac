package inbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/webhooks"
)

const (
	// batchSize bounds the deliveries of one pass, and so its memory.
	batchSize = 2000
	// maxRefusals is how many passes may be Refused before a delivery is left to the catch-up.
	maxRefusals = 5
	// retryFor is how long a delivery is retried while the forge is Unavailable.
	retryFor = 24 * time.Hour
	// maxGonePasses is how often a repository is found Gone, at doubling intervals, before it is forgotten.
	maxGonePasses = 10
	// maxLater bounds the pushes that wait in Batch.Later.
	maxLater = 64
	// maxReported bounds the changes and the warnings in one pass's history.
	maxReported = 200
)

// Batch is the work of one pass.
type Batch struct {
	Repo forge.RepoName
	// Events are coalesced, and end with a tick if a catch-up is due.
	Events []forge.Event
	// Deliveries holds the forge's ids.
	Deliveries []string
	// Later gets the pushes that this process stores for the repository during the pass, but for those to
	// waves' branches and the ledger. Some may be left out. All of them are in a later Batch as well.
	Later <-chan forge.Event
	// WasGone says that the last pass ended with Gone.
	WasGone bool
}

// Verdict says how a pass ended, and so what follows it.
type Verdict int

// The verdicts.
const (
	Done        Verdict = iota
	Unavailable         // waiting will mend it: try again, backing off
	Refused             // it may need a person: try a few times
	Gone                // the repository is out of reach: drop its deliveries
	interrupted         // this process is stopping, or was taken for dead
)

func (v Verdict) String() string {
	return [...]string{"done", "unavailable", "refused", "gone", "interrupted"}[v]
}

// Result is what Options.Work did.
type Result struct {
	Verdict Verdict
	// Again, on a pass that is Done, keeps its tick and its workflow deliveries for another pass after this long.
	Again time.Duration
	Report
}

// Report is a pass as the history keeps it. It must hold no secret.
type Report struct {
	Changes  []change.Change `json:"changes"`
	Warnings []string        `json:"warnings"`
	Error    string          `json:"error,omitempty"`
	// MoreChanges counts those that are left out.
	MoreChanges int `json:"more_changes,omitempty"`
}

// claimedBatch is what a pass read from the inbox.
type claimedBatch struct {
	Batch
	// upTo is the number of its last delivery.
	upTo     int64
	received []instant
	ticks    int64
	ticked   bool
}

func (in *Inbox) work(ctx context.Context, job *river.Job[passArgs]) error {
	in.working.Store(job.ID, true)
	defer in.working.Delete(job.ID)
	later := make(chan forge.Event, maxLater)
	in.running.Store(job.Args.Repo, later)
	defer in.running.CompareAndDelete(job.Args.Repo, later)
	t, err := in.claim(ctx, job)
	t.Later = later
	if err != nil {
		return forge.Ignore(err, sql.ErrNoRows)
	}
	result := in.pass(ctx, t.Batch)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queryTimeout)
	defer cancel()
	err = in.transact(ctx, func(tx *transaction) error { return in.finish(ctx, tx, job, t, result) })
	if err == nil && result.Verdict == Done && result.Again == 0 {
		for _, at := range t.received {
			in.opts.Done(now().since(at))
		}
	}
	if err = forge.Ignore(err, sql.ErrNoRows); err != nil {
		in.opts.Logger.Error("the pass could not be recorded, and will be repeated", "repo", t.Repo.String(), "error", err)
	}
	return err
}

// offerToPass offers a stored push to the pass that is under way in its repository, if there is one.
func (in *Inbox) offerToPass(d webhooks.Delivery) {
	later, running := in.running.Load(d.Repo.Key())
	if !running || !isJoinable(d.Event) || d.Event.Ref == config.LedgerBranch {
		return
	}
	select {
	case later.(chan forge.Event) <- d.Event:
	default: // one that waits already wakes the same work
	}
}

// claim is sql.ErrNoRows for a job that has been replaced.
func (in *Inbox) claim(ctx context.Context, job *river.Job[passArgs]) (claimedBatch, error) {
	repo, err := scanRepo(in.db.QueryRowContext(ctx,
		`SELECT `+repoColumns+` FROM landfall_repo WHERE key = $1 AND job_id = $2`, job.Args.Repo, job.ID))
	if err != nil {
		return claimedBatch{}, err
	}
	t := claimedBatch{
		Batch: Batch{Repo: repoName(repo.name), WasGone: repo.gone},
		ticks: repo.ticksAsked, ticked: repo.ticksAsked > repo.ticksDone,
	}
	events, err := list(ctx, in.db, func(rows *sql.Rows, event *forge.Event) error {
		var id, stored string
		var at instant
		err := rows.Scan(&t.upTo, &id, &stored, &at)
		t.Deliveries = append(t.Deliveries, id)
		t.received = append(t.received, at)
		if json.Unmarshal([]byte(stored), event) != nil {
			*event = forge.Event{Kind: forge.EventTick} // whatever it said, a tick looks there too
		}
		return err
	}, `SELECT seq, id, event, received_at FROM landfall_delivery WHERE repo = $1 AND done_at = 0 ORDER BY seq LIMIT $2`,
		repo.key, batchSize)
	if t.ticked {
		events = append(events, forge.Event{Kind: forge.EventTick})
	}
	t.Events = coalesce(events)
	return t, err
}

func (in *Inbox) pass(ctx context.Context, b Batch) Result {
	switch {
	case len(b.Events) == 0:
		return Result{}
	case !in.opts.Allows(b.Repo):
		return Result{Verdict: Gone, Report: Report{Error: b.Repo.String() + " is not among the server's --repo"}}
	}
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	defer context.AfterFunc(in.db.lease(), cancel)()
	result := in.opts.Work(ctx, b)
	if result.Verdict != Done && errors.Is(ctx.Err(), context.Canceled) {
		result.Verdict, result.Error = interrupted, "the pass was interrupted, and goes on in the next"
	}
	return result
}
