package failures

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
)

const (
	// lookBack is how far back a new process reads the runs, if the newest page does not reach further.
	lookBack = 24 * time.Hour
	// maxFailureAge is the age past which a failure is history: its workflow may no longer exist.
	maxFailureAge = 7 * 24 * time.Hour
	// A burst is over after burstGap with no new failure, and is written after longestBurst in any case.
	burstGap, longestBurst = 5 * time.Second, time.Minute
	// maxHeard bounds the runs that are remembered from events.
	maxHeard = 1000
)

type watchMemory struct {
	// since is how far back the next listing of runs must reach.
	since time.Time
	// fromEvents holds the runs that only events have told of, so that a success that arrives late is ordered by its number.
	fromEvents []forge.Run
	// settled holds, by cause, the sightings that its issue is known to have.
	settled map[string]string
	bursts  map[string]burst
}

type burst struct {
	began, grew time.Time
	size        int
}

// Watched is what a look at the workflows leaves to its caller.
type Watched struct {
	// Again, if not zero, means that repeats were held back: call Watch with the same events after this long.
	Again    time.Duration
	Warnings []string
}

// Watch keeps an issue for each workflow that fails on a watched branch. It goes by the forge's list
// of runs, so missed events do no harm, and costs one request while nothing has run.
func (t *Tracker) Watch(ctx context.Context, v *view.View, apply *change.Applier, events []forge.Event) (Watched, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var watched Watched
	if t.watch.since.IsZero() {
		t.watch.since = v.Refs.At.Add(-lookBack)
	}
	runs, err := v.Repo.Runs(ctx, forge.RunQuery{Since: t.watch.since})
	unlisted := errors.Is(err, forge.ErrForbidden)
	if unlisted {
		watched.Warnings = append(watched.Warnings,
			"failures.watch goes by events alone, since this token may not list workflow runs: "+err.Error())
	} else if err != nil {
		return watched, err
	}
	next := v.Refs.At
	for _, run := range runs {
		if run.Conclusion == "" && !run.Started.IsZero() && run.Started.Before(next) && next.Sub(run.Started) < lookBack {
			next = run.Started
		}
	}
	byCause := sightings(v, t.watch.withEvents(v, runs, events))
	var failures []error
	retry := unlisted // the next call must list the same runs again
	for _, cause := range slices.SortedFunc(maps.Keys(byCause), func(a, b Cause) int { return strings.Compare(a.Kind, b.Kind) }) {
		settled, err := t.fileWorkflow(ctx, t.filing(v, apply, cause, byCause[cause]), &watched)
		failures = append(failures, err)
		retry = retry || !settled
	}
	if !retry {
		t.watch.since = next
	}
	return watched, errors.Join(failures...)
}

// fileWorkflow files a workflow's sightings, unless they are those that were filed last.
func (t *Tracker) fileWorkflow(ctx context.Context, f *filing, watched *Watched) (settled bool, err error) {
	key, ordered := f.cause.key(), inOrder(f.sightings)
	var sum strings.Builder
	for _, s := range ordered {
		fmt.Fprintln(&sum, s.Seq, s.Failed)
	}
	// Older runs drop off the list as time goes by, and that is no news.
	if strings.HasSuffix(t.watch.settled[key], "\n"+sum.String()) {
		return true, nil
	}
	later := false
	f.postpone = func(ctx context.Context, repeatsOnly bool, n delta) (bool, error) {
		var err error
		if n.recovery {
			later, err = unfinished(ctx, f.view, ordered[len(ordered)-1])
		} else if wait := t.holdBack(key, n.counted); repeatsOnly && wait > 0 {
			later, watched.Again = true, max(watched.Again, wait)
		}
		return later, err
	}
	if _, err := f.run(ctx); err != nil || later {
		return false, forge.Wrap(err, "file %s", f.cause.Marker())
	}
	t.watch.settled[key] = "\n" + sum.String()
	delete(t.watch.bursts, key)
	return true, nil
}

// holdBack says how much longer a cause's repeats should wait for the rest of their burst.
func (t *Tracker) holdBack(key string, size int) time.Duration {
	if !t.opts.Gather {
		return 0
	}
	now := t.opts.Now()
	b, known := t.watch.bursts[key]
	if !known {
		b.began = now
	}
	if size != b.size {
		b.grew, b.size = now, size
	}
	t.watch.bursts[key] = b
	return min(b.grew.Add(burstGap).Sub(now), b.began.Add(longestBurst).Sub(now))
}
