package inbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
)

// Queue sums up the deliveries that wait.
type Queue struct {
	Depth int64 `json:"depth"`
	// AgeSeconds is the oldest one's, or 0.
	AgeSeconds float64 `json:"age_seconds"`
}

// Repo is a known repository.
type Repo struct {
	Name string `json:"name"`
	// Status is "new", "current", "working", "failing" or "unreachable".
	Status  string `json:"status"`
	Pending int64  `json:"pending"`
	// LagSeconds is how long its oldest delivery has waited. While it fails with none waiting, it is the
	// time since its last catch-up. It is nil where there is nothing to measure from.
	LagSeconds   *float64   `json:"lag_seconds"`
	CaughtUp     *time.Time `json:"caught_up_at"`
	LastDelivery *time.Time `json:"last_delivery_at"`
	// Failures counts the passes that have failed in a row, and Error is the last one's.
	Failures int    `json:"failures"`
	Error    string `json:"error,omitempty"`
}

const unreachable = "unreachable"

// Unreachable reports whether its last pass found it gone, hidden, archived or renamed.
func (r Repo) Unreachable() bool { return r.Status == unreachable }

// Delivery is a stored delivery.
type Delivery struct {
	ID    string      `json:"id"`
	Repo  string      `json:"repo"`
	Name  string      `json:"event"`
	Event forge.Event `json:"about"`
	// Status is "waiting", "retrying", "done" or "failed".
	Status   string     `json:"status"`
	Received time.Time  `json:"received_at"`
	Done     *time.Time `json:"done_at"`
	// Pass is the last that took it up, or nil. Deliveries that were coalesced share it.
	Pass *Pass `json:"pass"`
}

// Pass is one look at a repository that had deliveries or changed something.
type Pass struct {
	ID       int64     `json:"id"`
	Repo     string    `json:"repo"`
	Finished time.Time `json:"finished_at"`
	storedPass
}

// storedPass is the column landfall_pass.report.
type storedPass struct {
	Report
	Deliveries int  `json:"deliveries"`
	CatchUp    bool `json:"catch_up"`
}

// Queue counts over all replicas.
func (in *Inbox) Queue(ctx context.Context) (Queue, error) {
	var q Queue
	var oldest instant
	at := now()
	err := in.db.QueryRowContext(ctx, `SELECT COUNT(*), COALESCE(MIN(received_at), $1) FROM landfall_delivery WHERE done_at = 0`,
		at).Scan(&q.Depth, &oldest)
	q.AgeSeconds = at.since(oldest).Seconds()
	return q, err
}

// Stored counts the deliveries in the database, waiting or done.
func (in *Inbox) Stored(ctx context.Context) (int64, error) {
	var n int64
	err := in.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM landfall_delivery`).Scan(&n)
	return n, err
}

// Repos lists the known repositories that are allowed, by name.
func (in *Inbox) Repos(ctx context.Context) ([]Repo, error) {
	repos, err := list(ctx, in.db, func(rows *sql.Rows, r *Repo) error {
		var gone bool
		var caughtUp, delivered, oldest instant
		err := rows.Scan(&r.Name, &r.Failures, &r.Error, &gone, &caughtUp, &delivered, &r.Pending, &oldest)
		r.CaughtUp, r.LastDelivery = caughtUp.optional(), delivered.optional()
		switch {
		case gone:
			r.Status = unreachable
		case r.Failures > 0:
			r.Status = "failing"
		case r.Pending > 0:
			r.Status = "working"
		case caughtUp == 0 && delivered == 0:
			r.Status = "new"
		default:
			r.Status, r.LagSeconds = "current", new(0.0)
		}
		if r.Pending > 0 {
			r.LagSeconds = new(now().since(oldest).Seconds())
		} else if r.Failures > 0 && caughtUp != 0 {
			r.LagSeconds = new(now().since(caughtUp).Seconds())
		}
		return err
	}, `SELECT r.name, r.failures, r.error, r.gone, r.caught_up_at, r.delivered_at, COALESCE(d.n, 0), COALESCE(d.oldest, 0)
		FROM landfall_repo r LEFT JOIN
		(SELECT repo, COUNT(*) AS n, MIN(received_at) AS oldest FROM landfall_delivery WHERE done_at = 0 GROUP BY repo) d
		ON d.repo = r.key ORDER BY r.key`)
	return slices.DeleteFunc(repos, func(r Repo) bool { return !in.opts.Allows(repoName(r.Name)) }), err
}

// Deliveries lists the newest deliveries, newest first. repo is "" for those of every repository.
func (in *Inbox) Deliveries(ctx context.Context, repo string, limit int) ([]Delivery, error) {
	return list(ctx, in.db, func(rows *sql.Rows, d *Delivery) error {
		var event, report string
		var received, done, finished instant
		var pass int64
		if err := rows.Scan(&d.ID, &d.Repo, &d.Name, &event, &received, &done, &pass, &finished, &report); err != nil {
			return err
		}
		_ = json.Unmarshal([]byte(event), &d.Event) // a damaged row is still listed
		d.Received, d.Done = received.time(), done.optional()
		if pass != 0 {
			d.Pass = new(readPass(pass, d.Repo, finished, report))
		}
		switch failed := d.Pass != nil && d.Pass.Error != ""; {
		case done == 0 && failed:
			d.Status = "retrying"
		case done == 0:
			d.Status = "waiting"
		case failed:
			d.Status = "failed"
		default:
			d.Status = "done"
		}
		return nil
	}, `SELECT d.id, COALESCE(r.name, d.repo), d.name, d.event, d.received_at, d.done_at,
		COALESCE(p.seq, 0), COALESCE(p.finished_at, 0), COALESCE(p.report, '')
		FROM landfall_delivery d LEFT JOIN landfall_pass p ON p.seq = d.pass_seq LEFT JOIN landfall_repo r ON r.key = d.repo
		WHERE $1 = '' OR d.repo = $1 ORDER BY d.seq DESC LIMIT $2`, strings.ToLower(repo), limit)
}

// Passes lists the newest passes, as Deliveries does.
func (in *Inbox) Passes(ctx context.Context, repo string, limit int) ([]Pass, error) {
	return list(ctx, in.db, func(rows *sql.Rows, p *Pass) error {
		var report string
		var finished instant
		err := rows.Scan(&p.ID, &p.Repo, &finished, &report)
		*p = readPass(p.ID, p.Repo, finished, report)
		return err
	}, `SELECT p.seq, COALESCE(r.name, p.repo), p.finished_at, p.report FROM landfall_pass p LEFT JOIN landfall_repo r ON r.key = p.repo
		WHERE $1 = '' OR p.repo = $1 ORDER BY p.seq DESC LIMIT $2`, strings.ToLower(repo), limit)
}

func readPass(id int64, repo string, finished instant, report string) Pass {
	p := Pass{ID: id, Repo: repo, Finished: finished.time()}
	_ = json.Unmarshal([]byte(report), &p.storedPass) // a damaged row is still listed
	p.Changes = append([]change.Change{}, p.Changes...)
	p.Warnings = append([]string{}, p.Warnings...)
	return p
}

// storable makes any text one that PostgreSQL takes, and short.
func storable(text string) string {
	const longest = 4000
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), longest)], "\x00", ""), "")
}
