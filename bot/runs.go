package bot

import (
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
)

// sharedRuns lets later rules use the runs that the waves have listed, so that a running attempt
// costs an idle pass no request of its own.
type sharedRuns struct {
	forge.Repo
	// current is set once the waves are through, and have changed nothing.
	current bool
	since   time.Time
	runs    []forge.Run
}

func (s *sharedRuns) Runs(ctx context.Context, q forge.RunQuery) ([]forge.Run, error) {
	if s.current && !s.since.IsZero() && !q.Since.Before(s.since) {
		return slices.Clone(s.runs), nil
	}
	runs, err := s.Repo.Runs(ctx, q)
	if err == nil {
		s.since, s.runs = q.Since, slices.Clone(runs)
	}
	return runs, err
}
