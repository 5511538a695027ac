package inbox

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river/rivertype"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// maxHistory bounds the deliveries and the passes that are kept, however young.
const maxHistory = 100_000

// upkeepLoop runs in every replica, so none of it waits for a leader.
func (in *Inbox) upkeepLoop(ctx context.Context) {
	var pruned, complained time.Time
	for {
		steps := []func(context.Context) error{in.db.renew, in.rescue, in.tick, in.count}
		if time.Since(pruned) > min(time.Minute, in.opts.Retention) {
			pruned = time.Now()
			steps = append(steps, in.prune)
		}
		if err := runSteps(ctx, steps); err != nil && ctx.Err() == nil && time.Since(complained) > queryTimeout {
			complained = time.Now()
			in.opts.Logger.Error("the database fails", "error", err)
		}
		if transport.Sleep(ctx, min(250*time.Millisecond, in.opts.CatchUp/4)) != nil {
			return
		}
	}
}

// runSteps stops if the first step fails. After any other failure it goes on, so that a full disk is still pruned.
func runSteps(ctx context.Context, steps []func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err := steps[0](ctx)
	if err != nil {
		return err
	}
	for _, step := range steps[1:] {
		err = errors.Join(err, step(ctx))
	}
	return err
}

// rescue replaces the jobs that nobody is going to finish.
func (in *Inbox) rescue(ctx context.Context) error {
	suspects, err := list(ctx, in.db, func(rows *sql.Rows, r *repoRow) error { return rows.Scan(&r.key, &r.job) },
		`SELECT r.key, r.job_id FROM landfall_repo r LEFT JOIN river_job j ON j.id = r.job_id
		WHERE r.job_id <> 0 AND (j.id IS NULL OR j.state <> 'available')`)
	if err != nil {
		return err
	}
	for _, repo := range suspects {
		orphaned, err := in.orphaned(ctx, repo.job)
		if orphaned {
			err = in.transact(ctx, func(tx *transaction) error { return in.replace(ctx, tx, repo) })
		}
		if err = forge.Ignore(err, sql.ErrNoRows); err != nil {
			return fmt.Errorf("resume the work on %s: %w", repo.key, err)
		}
	}
	return nil
}

func (in *Inbox) orphaned(ctx context.Context, id int64) (bool, error) {
	if _, ours := in.working.Load(id); ours {
		return false, nil
	}
	job, err := in.river.JobGet(ctx, id)
	switch {
	case errors.Is(err, rivertype.ErrNotFound):
		return true, nil
	case err != nil:
		return false, err
	case job.State != rivertype.JobStateRunning || len(job.AttemptedBy) == 0 || job.AttemptedAt == nil:
		return true, nil
	case slices.Contains(job.AttemptedBy, in.river.ID()):
		// It is about to start, or else its end could not be written.
		return time.Since(*job.AttemptedAt) > queryTimeout, nil
	}
	alive, err := in.db.alive(ctx, job.AttemptedBy[len(job.AttemptedBy)-1])
	return err == nil && !alive, err
}

func (in *Inbox) replace(ctx context.Context, tx *transaction, repo repoRow) error {
	if _, err := tx.lockJob(ctx, repo.key, repo.job); err != nil {
		return err
	}
	// River refuses to delete a job that it believes to be running.
	if _, err := tx.ExecContext(ctx, `DELETE FROM river_job WHERE id = $1`, repo.job); err != nil {
		return err
	}
	in.opts.Logger.Info("resuming an unfinished pass", "repo", repo.key)
	return tx.enqueue(ctx, repo.key, urgentQueue, 0)
}

// tick asks for the catch-ups that are due. The schedule is in the database, so each happens once a
// period however many replicas there are.
func (in *Inbox) tick(ctx context.Context) error {
	if in.draining.Load() {
		return nil
	}
	at := now()
	due, err := list(ctx, in.db, func(rows *sql.Rows, key *string) error { return rows.Scan(key) },
		`SELECT key FROM landfall_repo WHERE next_tick <= $1`, at)
	if err != nil {
		return err
	}
	due = slices.DeleteFunc(due, func(key string) bool { return !in.opts.Allows(repoName(key)) })
	slices.Sort(due)
	for keys := range slices.Chunk(due, 50) {
		if err := in.transact(ctx, func(tx *transaction) error { return in.queueTicks(ctx, tx, keys, at) }); err != nil {
			return err
		}
	}
	return nil
}

func (in *Inbox) queueTicks(ctx context.Context, tx *transaction, keys []string, at instant) error {
	for _, key := range keys {
		repo, err := scanRepo(tx.QueryRowContext(ctx, `UPDATE landfall_repo SET ticks_asked = ticks_asked + 1, next_tick = $1
			WHERE key = $2 AND next_tick <= $3 RETURNING `+repoColumns, at.add(in.opts.CatchUp), key, at))
		if err == nil && repo.job == 0 {
			err = tx.enqueue(ctx, key, backgroundQueue, 0)
		}
		if err = forge.Ignore(err, sql.ErrNoRows); err != nil {
			return err
		}
	}
	return nil
}

func (in *Inbox) count(ctx context.Context) error {
	queue, err := in.Queue(ctx)
	if err == nil {
		in.pending.Store(queue.Depth)
	}
	return err
}

func (in *Inbox) prune(ctx context.Context) error {
	old := now().add(-in.opts.Retention)
	_, deliveries := in.db.ExecContext(ctx, `DELETE FROM landfall_delivery WHERE done_at <> 0
		AND (done_at < $1 OR seq <= (SELECT MAX(seq) FROM landfall_delivery) - $2)`, old, maxHistory)
	_, passes := in.db.ExecContext(ctx, `DELETE FROM landfall_pass
		WHERE finished_at < $1 OR seq <= (SELECT MAX(seq) FROM landfall_pass) - $2`, old, maxHistory)
	return errors.Join(deliveries, passes)
}
