package observe

import (
	"context"
	"errors"
	"time"

	"landfall/internal/forge"
)

// Runs lists workflow runs.
type Runs struct {
	*source
	since time.Time
	runs  []forge.Run
	// Refused is set once the token may not list them. Then only the timeouts tell of a dead run.
	Refused error
}

// Since lists the runs since a time, newest first.
func (r *Runs) Since(ctx context.Context, since time.Time) ([]forge.Run, error) {
	if !r.since.IsZero() && !since.Before(r.since) {
		return r.runs, nil
	}
	runs, err := r.view.Repo.Runs(ctx, forge.RunQuery{Since: since})
	if errors.Is(err, forge.ErrForbidden) {
		r.Refused = err
	} else if err != nil {
		return nil, err
	}
	r.since, r.runs = since, runs
	return runs, nil
}

// Recent lists the runs that may still be going, or that this pass has listed already.
func (r *Runs) Recent(ctx context.Context) ([]forge.Run, error) {
	if r.runs != nil {
		return r.runs, nil
	}
	return r.Since(ctx, r.now().Add(-skew))
}

// Expire makes the next listing a new one.
func (r *Runs) Expire() { r.since = time.Time{} }
