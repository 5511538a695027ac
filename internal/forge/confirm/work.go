package confirm

import (
	"context"
	"errors"
	"net/http"
	"time"

	"landfall/internal/forge"
)

// Pull takes the issue of that number for its second route.
func (r repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	pull, err := r.Repo.Pull(ctx, number)
	return pull, r.ofPull(ctx, number, err)
}

func (r repo) ofPull(ctx context.Context, number int, err error) error {
	return confirmBy(err, func() error {
		issue, err := r.Issue(ctx, number)
		if err == nil && !issue.IsPull || errors.Is(err, forge.ErrExternalTracker) {
			return forge.ErrNotFound
		}
		return err
	})
}

func (r repo) UpdatePull(ctx context.Context, number int) error {
	return r.ofPull(ctx, number, r.Repo.UpdatePull(ctx, number))
}

func (r repo) MergedBy(ctx context.Context, sha string) (forge.Pull, error) {
	return readTwice(func() (forge.Pull, error) { return r.Repo.MergedBy(ctx, sha) }, func() error { return r.reachable(ctx) })
}

// MergedPulls is forge.ErrNoPulls for a token that cannot see pull requests.
func (r repo) MergedPulls(ctx context.Context, since time.Time) ([]forge.Issue, error) {
	merged, err := r.Repo.MergedPulls(ctx, since)
	if !notFound(err) {
		return merged, err
	}
	_, secondErr := r.Pulls(ctx, forge.PullQuery{Since: time.Now()})
	switch {
	case forge.StatusOf(secondErr) == http.StatusNotFound && errors.Is(secondErr, forge.ErrForbidden):
		return nil, forge.ErrNoPulls
	case secondErr != nil:
		return nil, secondErr
	}
	return nil, r.dropIfSwitchedOff(ctx, err, hasPulls)
}

func hasPulls(info forge.RepoInfo) bool { return info.HasPulls && !info.Empty && !info.Mirror }

func (r repo) Pulls(ctx context.Context, q forge.PullQuery) ([]forge.Pull, error) {
	pulls, err := r.Repo.Pulls(ctx, q)
	return pulls, r.dropIfSwitchedOff(ctx, err, hasPulls)
}

func (r repo) Runs(ctx context.Context, q forge.RunQuery) ([]forge.Run, error) {
	runs, err := r.Repo.Runs(ctx, q)
	return runs, r.dropIfSwitchedOff(ctx, err, func(info forge.RepoInfo) bool { return info.HasActions })
}
