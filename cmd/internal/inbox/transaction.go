package inbox

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"

	"landfall/internal/forge"
)

// passArgs is the one kind of job: look at a repository, with whatever waits for it by then.
type passArgs struct {
	Repo string `json:"repo"`
}

func (passArgs) Kind() string { return "landfall_pass" }

// transaction locks repositories' rows before their jobs, and several rows in the order of their keys.
type transaction struct {
	*sql.Tx
	river *river.Client[*sql.Tx]
	// queues got a job that can run at once.
	queues map[string]bool
}

func (in *Inbox) transact(ctx context.Context, do func(tx *transaction) error) error {
	begun, err := in.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = begun.Rollback() }()
	tx := &transaction{Tx: begun, river: in.river, queues: map[string]bool{}}
	if err := do(tx); err != nil {
		return err
	}
	if err := begun.Commit(); err != nil {
		return err
	}
	for queue := range tx.queues {
		in.bell.ring(queue)
	}
	return nil
}

// repoRow is a row of landfall_repo.
type repoRow struct {
	key, name string
	// job is the one River job that may work on the repository, or 0.
	job    int64
	urgent bool
	// A tick waits while more have been asked than done.
	ticksAsked, ticksDone int64
	failures              int
	gone                  bool
}

const repoColumns = "key, name, job_id, job_urgent, ticks_asked, ticks_done, failures, gone"

func scanRepo(row *sql.Row) (repoRow, error) {
	var r repoRow
	err := row.Scan(&r.key, &r.name, &r.job, &r.urgent, &r.ticksAsked, &r.ticksDone, &r.failures, &r.gone)
	return r, err
}

// repoName reads a name that was valid when it was stored.
func repoName(stored string) forge.RepoName {
	name, _ := forge.ParseRepoName(stored)
	return name
}

// lockJob locks a repository's row. It is sql.ErrNoRows if the job is no longer the repository's.
func (tx *transaction) lockJob(ctx context.Context, key string, job int64) (repoRow, error) {
	return scanRepo(tx.QueryRowContext(ctx,
		`UPDATE landfall_repo SET job_id = job_id WHERE key = $1 AND job_id = $2 RETURNING `+repoColumns, key, job))
}

// deleteUnlessRunning takes two statements. River's JobDeleteTx takes one, and so on PostgreSQL reports
// as deleted a job that another replica took while it waited for the row.
func (tx *transaction) deleteUnlessRunning(ctx context.Context, job int64) (running bool, err error) {
	_, err = tx.ExecContext(ctx, `DELETE FROM river_job WHERE id = $1 AND state <> 'running'`, job)
	if err == nil {
		err = tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM river_job WHERE id = $1)`, job).Scan(&running)
	}
	return running, err
}

// enqueue gives a locked repository a new job, which disowns any that it had.
func (tx *transaction) enqueue(ctx context.Context, key, queue string, delay time.Duration) error {
	opts := &river.InsertOpts{Queue: queue}
	if delay > 0 {
		opts.ScheduledAt = time.Now().Add(delay)
	} else {
		tx.queues[queue] = true
	}
	inserted, err := tx.river.InsertTx(ctx, tx.Tx, passArgs{Repo: key}, opts)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE landfall_repo SET job_id = $1, job_urgent = $2 WHERE key = $3`,
		inserted.Job.ID, queue == urgentQueue, key)
	return err
}
