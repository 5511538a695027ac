package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/failures"
	"landfall/internal/forge"
)

// failureWatch holds the rules of failures.watch.
type failureWatch struct{ tracker *failures.Tracker }

func failureRules(opts Options) []rule {
	w := failureWatch{failures.New(failures.Options{Secrets: opts.Secrets, Gather: opts.Gather, Now: opts.Now})}
	return []rule{
		{name: "failed workflows", wakes: []forge.EventKind{forge.EventRun}, run: w.workflows},
		{
			name: "red baselines", run: w.baselines,
			wakes: []forge.EventKind{
				forge.EventPush, forge.EventIssue, forge.EventComment, forge.EventPull, forge.EventStatus, forge.EventRun,
			},
			inputs: func(p *pass) string { return fmt.Sprint(p.Config.Failures, p.Watched(), p.baselines) },
		},
	}
}

func (w failureWatch) workflows(ctx context.Context, p *pass) error {
	ended := slices.ContainsFunc(p.events, func(e forge.Event) bool {
		return e.Kind == forge.EventTick ||
			e.Kind == forge.EventRun && !slices.Contains([]string{"requested", "queued", "in_progress"}, e.Action)
	})
	if !p.Config.Failures.Watch || !ended {
		return nil
	}
	watched, err := w.tracker.Watch(ctx, p.View, p.apply, p.events)
	p.outcome.Again, p.outcome.Warnings = watched.Again, append(p.outcome.Warnings, watched.Warnings...)
	return err
}

func (w failureWatch) baselines(ctx context.Context, p *pass) error {
	var faults []error
	for _, b := range p.baselines {
		if !p.Config.Failures.Watch || !slices.Contains(p.Watched(), b.Branch) {
			continue
		}
		_, err := w.tracker.Record(ctx, p.View, p.apply, failures.Baseline(b.Branch), failures.Sighting{
			Failed: b.Red, Seq: b.At.UnixMilli(), At: b.At, Commit: b.Commit,
			Message: fmt.Sprintf("Before wave %d began its work, %s failed these proofs: %s.", b.Issue, b.Branch, strings.Join(b.Proofs, ", ")),
		})
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}
