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
	// stale is the age past which a failure is history: its workflow may no longer exist.
	stale = 7 * 24 * time.Hour
	// A burst is over after quiet with no new failure, and is written after longestBurst in any case.
	quiet, longestBurst = 5 * time.Second, time.Minute
	// maxHeard bounds the runs that are remembered from events.
	maxHeard = 1000
)

type watchMemory struct {
	// since is how far back the next listing of runs must reach.
	since time.Time
	// heard holds runs known from events, so that a pass that comes late is still seen to be late.
	heard []forge.Run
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
	if errors.Is(err, forge.ErrForbidden) {
		watched.Warnings = append(watched.Warnings, "failures.watch goes by events alone, since this token may not list workflow runs: let it read actions")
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
	open := false
	for _, cause := range slices.SortedFunc(maps.Keys(byCause), func(a, b Cause) int { return strings.Compare(a.Kind, b.Kind) }) {
		settled, err := t.follow(ctx, t.filing(v, apply, cause, byCause[cause]), &watched)
		failures, open = append(failures, err), open || !settled
	}
	if !open {
		t.watch.since = next
	}
	return watched, errors.Join(failures...)
}

// withEvents adds the runs that only an event tells of. Of one that both tell of, the list knows the later state.
func (m *watchMemory) withEvents(v *view.View, runs []forge.Run, events []forge.Event) []forge.Run {
	type id struct {
		workflow string
		number   int64
	}
	known := map[id]int{}
	for i, run := range m.heard {
		known[id{run.Workflow, run.Number}] = i
	}
	for _, e := range events {
		run := forge.Run{
			Workflow: e.Ended.Workflow, Number: e.Ended.Number, Event: e.Ended.Event, Conclusion: e.Ended.Conclusion,
			Branch: e.Ref, SHA: e.SHA, Updated: v.Refs.At,
		}
		if i, ok := known[id{run.Workflow, run.Number}]; !ok && run.Number > 0 {
			known[id{run.Workflow, run.Number}], m.heard = len(m.heard), append(m.heard, run)
		} else if ok && m.heard[i].Conclusion != run.Conclusion {
			m.heard[i] = run
		}
	}
	for _, run := range runs {
		delete(known, id{run.Workflow, run.Number})
	}
	m.heard = slices.DeleteFunc(m.heard, func(run forge.Run) bool {
		_, unlisted := known[id{run.Workflow, run.Number}]
		return !unlisted
	})
	runs = append(runs, m.heard...)
	m.heard = m.heard[max(0, len(m.heard)-maxHeard):]
	return runs
}

// sightings sorts the runs that count by cause. A cancelled or skipped one says nothing.
func sightings(v *view.View, runs []forge.Run) map[Cause][]Sighting {
	byCause := map[Cause][]Sighting{}
	for _, run := range runs {
		failed := run.Conclusion == forge.RunFailed
		switch {
		case !failed && run.Conclusion != forge.RunSucceeded, failed && v.Refs.At.Sub(run.Updated) > stale:
		case strings.HasPrefix(run.Event, "pull_request"): // its branch may be a fork's
		case run.Branch == "", !v.Config.Converge.Watches(run.Branch, v.Refs.Default):
		default:
			cause := Cause{Subsystem: "workflow", Kind: fit(run.Workflow)}
			if run.Branch != v.Refs.Default {
				cause.Kind += "@" + fit(run.Branch)
			}
			byCause[cause] = append(byCause[cause], Sighting{
				Failed: failed, Seq: run.Number, At: run.Updated, Commit: run.SHA, URL: run.URL, echo: run.Event == "issues",
				Message: fmt.Sprintf("Run %d of %s failed on %s.\n%s", run.Number, run.Workflow, run.Branch, run.Title),
			})
		}
	}
	return byCause
}

// follow files a workflow's sightings, unless they are those that were filed last.
func (t *Tracker) follow(ctx context.Context, f *filing, watched *Watched) (settled bool, err error) {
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
	f.veto = func(ctx context.Context, repeatsOnly bool, n news) (bool, error) {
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
	return min(b.grew.Add(quiet).Sub(now), b.began.Add(longestBurst).Sub(now))
}

// unfinished looks at a run's commit statuses, which every token may read. Gitea lists a run as
// passed while its next job waits for a runner, or was cancelled waiting, but that job has a status.
func unfinished(ctx context.Context, v *view.View, s Sighting) (bool, error) {
	if s.URL == "" || s.Commit == "" {
		return false, nil
	}
	statuses, err := v.Repo.Statuses(ctx, s.Commit)
	if err != nil {
		return false, forge.Ignore(forge.Ignore(err, forge.ErrNotFound), forge.ErrForbidden)
	}
	_, page, _ := strings.Cut(s.URL, "/actions/runs/")
	jobs := map[string]forge.State{}
	for _, status := range statuses {
		if strings.Contains(status.TargetURL, "/actions/runs/"+page+"/") {
			jobs[status.Context] = status.State
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(jobs)), func(state forge.State) bool {
		return state == forge.Pending || state == forge.Failure
	}), nil
}

// Baseline is the cause for a base branch whose proofs fail before any wave has changed it.
func Baseline(branch string) Cause { return Cause{Subsystem: "baseline", Kind: fit(branch)} }
