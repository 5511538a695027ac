package convergence

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"landfall/internal/forge"
)

const (
	// issuesAtOnce is about where Gitea stops getting faster.
	issuesAtOnce = 8
	// maxFailures is how many issues may fail before a run asks whether the forge is down.
	maxFailures = 5
)

// task is the work on one issue.
type task struct {
	issue   int
	touches []touch
	// listed is the issue, if a listing had it.
	listed   *forge.Issue
	decision decision
	// posted is the comment that this run made, or zero, and took how long the run had gone on by then.
	posted forge.Comment
	took   time.Duration
	// blocked says that open dependencies kept the issue from closing.
	blocked bool
	err     error
}

// settle brings each issue that a range touches to where the range leaves it.
func (r *run) settle(ctx context.Context, on landing, s span) ([]*task, error) {
	tasks, err := r.plan(ctx, on, s)
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	r.list(ctx, tasks, s)
	// Closing one issue may free another that depends on it.
	for round := tasks; len(round) > 0; {
		r.work(ctx, on, round)
		if !slices.ContainsFunc(round, func(t *task) bool { return t.err == nil && t.decision.action == closeIssue }) {
			break
		}
		round = slices.DeleteFunc(slices.Clone(round), func(t *task) bool { return !t.blocked })
	}
	var failures []error
	for _, t := range tasks {
		if t.err == nil {
			r.record(t)
		} else if !errors.Is(t.err, errNotTried) && len(failures) < maxFailures {
			failures = append(failures, t.err)
		}
	}
	failures = append(failures, r.removeOwnDuplicates(ctx, on, tasks))
	return tasks, errors.Join(failures...)
}

var errNotTried = errors.New("not tried")

// work settles tasks in parallel. It stops early only if the forge is down.
func (r *run) work(ctx context.Context, on landing, tasks []*task) {
	var group errgroup.Group
	var mu sync.Mutex
	var down atomic.Bool
	done, failed := 0, 0
	group.SetLimit(issuesAtOnce)
	for _, t := range tasks {
		group.Go(func() error {
			t.err = errNotTried
			if !down.Load() {
				t.err = r.settleIssue(ctx, on, t)
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			r.opts.Progress("issues", done, len(tasks))
			if t.err != nil && !down.Load() {
				failed++
			}
			if failed == maxFailures {
				_, err := r.view.Repo.NewestIssues(ctx)
				down.Store(err != nil)
				failed = 0
			}
			return nil
		})
	}
	_ = group.Wait() // each task keeps its own error
}

func (r *run) record(t *task) {
	switch d := t.decision; d.action {
	case leave, keepClosed:
	case mention:
		r.result.Referenced = append(r.result.Referenced, t.issue)
	case closeIssue:
		r.result.Closed = append(r.result.Closed, t.issue)
	default:
		r.result.Reopened = append(r.result.Reopened, t.issue)
	}
	if t.decision.skip != "" {
		r.result.Skipped = append(r.result.Skipped, Skip{Issue: t.issue, Reason: t.decision.skip})
	}
}
