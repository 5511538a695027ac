package bot

import (
	"context"
	"slices"

	"landfall/failures"
	"landfall/internal/forge"
)

func failureRules(opts Options) []rule {
	tracker := failures.New(failures.Options{Secrets: opts.Secrets, Gather: opts.Gather, Now: opts.Now})
	return []rule{{name: "failed workflows", wakes: []forge.EventKind{forge.EventRun}, run: func(ctx context.Context, p *pass) error {
		ended := slices.ContainsFunc(p.events, func(e forge.Event) bool {
			return e.Kind == forge.EventTick || e.Kind == forge.EventRun && e.Action != "requested" && e.Action != "queued" && e.Action != "in_progress"
		})
		if !p.Config.Failures.Watch || !ended {
			return nil
		}
		watched, err := tracker.Watch(ctx, p.View, p.apply, p.events)
		p.outcome.Again, p.outcome.Warnings = watched.Again, append(p.outcome.Warnings, watched.Warnings...)
		return err
	}}}
}
