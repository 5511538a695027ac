package inbox

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"time"

	"github.com/riverqueue/river"
)

// finish records a pass, and ends its job in the same transaction that queues the next.
func (in *Inbox) finish(ctx context.Context, tx *transaction, job *river.Job[passArgs], t claimedBatch, result Result) error {
	repo, err := tx.lockJob(ctx, job.Args.Repo, job.ID)
	if err != nil {
		return err
	}
	if _, err := river.JobCompleteTx[bellDriver](ctx, tx.Tx, job); err != nil {
		return err
	}
	if err := tx.settleDeliveries(ctx, repo.key, t, result); err != nil {
		return err
	}
	if err := in.settleRepo(ctx, tx, &repo, t, result); err != nil {
		return err
	}
	var newest int64
	err = tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(seq), 0) FROM landfall_delivery WHERE repo = $1 AND done_at = 0`,
		repo.key).Scan(&newest)
	if err != nil {
		return err
	}
	switch failed := result.Verdict != Done; {
	// After a full batch has failed, the next would be the same one.
	case newest > t.upTo && (!failed && result.Again == 0 || len(t.Deliveries) < batchSize):
		return tx.enqueue(ctx, repo.key, urgentQueue, 0)
	case newest > 0, repo.ticksAsked > repo.ticksDone:
		delay := result.Again
		if failed {
			delay = backoff(repo.failures, in.opts.CatchUp)
		}
		return tx.enqueue(ctx, repo.key, backgroundQueue, delay)
	case result.Verdict == Gone && repo.failures >= maxGonePasses:
		_, err = tx.ExecContext(ctx, `DELETE FROM landfall_repo WHERE key = $1`, repo.key)
	}
	return err
}

// backoff doubles from a second to about the catch-up period, so an outage is over for the bot as
// soon as a catch-up would have noticed.
func backoff(failures int, catchUp time.Duration) time.Duration {
	full := min(time.Second<<min(max(failures-1, 0), 6), max(catchUp, 8*time.Second), time.Minute)
	return full - rand.N(full/4)
}

// recordPass adds a pass to the history, and returns its number.
func (tx *transaction) recordPass(ctx context.Context, key string, t claimedBatch, result Result, at instant) (int64, error) {
	report := result.Report
	report.MoreChanges = max(len(report.Changes)-maxReported, 0)
	report.Changes = report.Changes[:min(len(report.Changes), maxReported)]
	report.Warnings = report.Warnings[:min(len(report.Warnings), maxReported)]
	stored, err := json.Marshal(storedPass{Report: report, Deliveries: len(t.Deliveries), CatchUp: t.ticked})
	if err != nil {
		return 0, err
	}
	var pass int64
	err = tx.QueryRowContext(ctx, `INSERT INTO landfall_pass (repo, finished_at, report) VALUES ($1, $2, $3) RETURNING seq`,
		key, at, string(stored)).Scan(&pass)
	return pass, err
}

// settleDeliveries records the pass, and marks those of its deliveries as done that need no further try.
func (tx *transaction) settleDeliveries(ctx context.Context, key string, t claimedBatch, result Result) error {
	if t.upTo == 0 && len(result.Changes) == 0 {
		return nil // an idle catch-up leaves no history
	}
	at := now()
	pass, err := tx.recordPass(ctx, key, t, result, at)
	if err != nil {
		return err
	}
	// A delivery is done if it was received by the time "until", or has been refused often enough.
	until, refusal := at.add(-retryFor), 0
	switch result.Verdict {
	case Done, Gone:
		until = at.add(retryFor) // replicas' clocks differ
	case Refused:
		until, refusal = 0, 1
	case interrupted:
		until = 0
	}
	kept := "" // a LIKE pattern for the events that wait for one more pass
	if result.Again > 0 && result.Verdict == Done {
		kept = "workflow%"
	}
	_, err = tx.ExecContext(ctx, `UPDATE landfall_delivery SET pass_seq = $1, refusals = refusals + $2,
		done_at = CASE WHEN received_at <= $3 AND (name NOT LIKE $8 OR $8 = '') OR refusals + $2 >= $4 THEN $5 ELSE done_at END
		WHERE repo = $6 AND done_at = 0 AND seq <= $7`, pass, refusal, until, maxRefusals, at, key, t.upTo, kept)
	return err
}

func (in *Inbox) settleRepo(ctx context.Context, tx *transaction, repo *repoRow, t claimedBatch, result Result) error {
	var caughtUp, nextLook instant
	switch result.Verdict {
	case Done:
		repo.failures = 0
		if result.Again == 0 {
			repo.ticksDone = t.ticks
		}
		if t.ticked {
			caughtUp = now()
		}
	case Unavailable:
		repo.failures++
	case Refused:
		repo.failures++
		repo.ticksDone = t.ticks
	case Gone:
		nextLook = now().add(in.opts.CatchUp << min(repo.failures, maxGonePasses))
		repo.failures++
		repo.ticksDone = repo.ticksAsked
	case interrupted:
		result.Error = ""
	}
	_, err := tx.ExecContext(ctx, `UPDATE landfall_repo SET job_id = 0, ticks_done = $1, failures = $2, gone = $3, error = $4,
		caught_up_at = CASE WHEN $5 > caught_up_at THEN $5 ELSE caught_up_at END,
		next_tick = CASE WHEN $6 > next_tick THEN $6 ELSE next_tick END WHERE key = $7`,
		repo.ticksDone, repo.failures, result.Verdict == Gone, storable(result.Error), caughtUp, nextLook, repo.key)
	return err
}
