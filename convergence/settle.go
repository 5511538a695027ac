package convergence

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/voice"
)

const (
	// issuesAtOnce is about where Gitea stops getting faster.
	issuesAtOnce = 8
	// maxFailures ends a run early: with so many the forge is down, and the rest would only wait too.
	maxFailures = 5
)

// task is the work on one issue.
type task struct {
	issue    int
	touches  []touch
	decision decision
	// posted is the comment that this run made, or 0.
	posted int64
	// blocked says that open dependencies kept the issue from closing.
	blocked bool
	err     error
}

// settle brings each issue that a range touches to where the range leaves it.
func (r *run) settle(ctx context.Context, on landing, commits []forge.Commit) error {
	byIssue, err := r.commits.touches(ctx, commits, func(sha, why string) { r.warnf("commit %s is left out: %s", forge.Short(sha), why) })
	if err != nil {
		return err
	}
	var tasks []*task
	for _, issue := range slices.Sorted(maps.Keys(byIssue)) {
		if on.rules.Mentions && !on.undoOnly || slices.ContainsFunc(byIssue[issue], func(t touch) bool { return t.verb != mentions }) {
			tasks = append(tasks, &task{issue: issue, touches: byIssue[issue]})
		}
	}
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
	return errors.Join(append(failures, r.sweep(ctx, on, tasks))...)
}

var errNotTried = errors.New("not tried")

func (r *run) work(ctx context.Context, on landing, tasks []*task) {
	var group errgroup.Group
	var mu sync.Mutex
	done, failed := 0, 0
	group.SetLimit(issuesAtOnce)
	for _, t := range tasks {
		group.Go(func() error {
			mu.Lock()
			givenUp := failed >= maxFailures
			mu.Unlock()
			if t.err = errNotTried; !givenUp {
				t.err = r.settleIssue(ctx, on, t)
			}
			mu.Lock()
			defer mu.Unlock()
			if done++; t.err != nil {
				failed++
			}
			r.opts.Progress("issues", done, len(tasks))
			return nil
		})
	}
	_ = group.Wait() // each task keeps its own error
}

func (r *run) record(t *task) {
	switch d := t.decision; d.action {
	case leave, carry:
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

// settleIssue turns a lasting refusal into a skip. A token's lack of rights is not one: once that is
// mended, the work is still to be done.
func (r *run) settleIssue(ctx context.Context, on landing, t *task) error {
	t.blocked = false
	err := r.decideAndApply(ctx, on, t)
	switch {
	case errors.Is(err, forge.ErrNotFound):
		t.decision = decision{skip: "no such issue"}
	case errors.Is(err, forge.ErrArchived):
		t.decision = decision{skip: "the repository is archived"}
	case errors.Is(err, forge.ErrBlocked):
		t.decision, t.blocked = decision{skip: "it has open dependencies"}, true
	case errors.Is(err, forge.ErrInvalid), errors.Is(err, forge.ErrShunned):
		t.decision = decision{skip: err.Error()}
	default:
		return err
	}
	return nil
}

func (r *run) decideAndApply(ctx context.Context, on landing, t *task) error {
	issue, timeline, err := r.read(ctx, t.issue, t.touches)
	if err != nil {
		return err
	}
	if issue.IsPull {
		t.decision = decision{skip: "it is a pull request"}
		return nil
	}
	h, err := r.history(ctx, on, issue, timeline, t.touches)
	if err != nil {
		return err
	}
	t.decision = decide(on, t.touches, h)
	if t.decision.action == closeIssue && h.dependent {
		if err := r.checkBlockers(ctx, t, h); err != nil {
			return err
		}
	}
	var changes []change.Change
	for _, twin := range h.twins {
		changes = append(changes, deleteComment(r.view.Repo, t.issue, twin.id, saidFirst))
	}
	for _, stale := range t.decision.withdraw {
		changes = append(changes, deleteComment(r.view.Repo, t.issue, stale.id, "what it announced no longer holds"))
	}
	err = r.apply.Apply(ctx, append(changes, r.changes(on, t, h)...)...)
	if t.posted != 0 && forge.StatusOf(err) != 0 && !forge.Passing(err) {
		if undo := r.apply.Apply(ctx, deleteComment(r.view.Repo, t.issue, t.posted, "what it announced was refused")); undo != nil {
			return undo
		}
		t.posted = 0
	}
	return err
}

// checkBlockers asks first, since watchers are mailed even a comment that is taken back.
func (r *run) checkBlockers(ctx context.Context, t *task, h *history) error {
	blockers, err := r.view.Repo.Blockers(ctx, t.issue)
	if err != nil || len(blockers) == 0 {
		return err
	}
	var names []string
	for _, b := range blockers {
		names = append(names, voice.Subject(b.Number))
	}
	t.blocked = true
	t.decision = decision{skip: "it has open dependencies: " + strings.Join(names, ", "), withdraw: h.pending(markClosed)}
	return nil
}

// changes comments first and then closes or reopens, so that a run killed in between leaves a sign.
func (r *run) changes(on landing, t *task, h *history) []change.Change {
	d := t.decision
	if d.action == leave {
		return nil
	}
	subject, reason := voice.Subject(t.issue), fmt.Sprintf("%s landed on %s", forge.Short(d.causes[0].sha), on.branch)
	var changes []change.Change
	if !d.announced {
		changes = append(changes, change.Change{Action: "comment", Subject: subject, Reason: reason, Do: func(ctx context.Context) error {
			posted, err := r.view.Voice.Post(ctx, t.issue, d.comment(on, t.touches))
			t.posted = posted.ID
			return err
		}})
	}
	if d.action <= carry {
		return changes
	}
	verb, open := "reopen", true
	if d.action == closeIssue {
		verb, open = "close", false
	}
	return append(changes, change.Change{Action: verb, Subject: subject, Reason: reason, Do: func(ctx context.Context) error {
		return forge.SetOpen(ctx, r.view.Repo, t.issue, open, h.timeline)
	}})
}

// sweep lists the new comments once. Of two runs that said the same, the later one sees both.
func (r *run) sweep(ctx context.Context, on landing, tasks []*task) error {
	own := map[int64]*task{}
	for _, t := range tasks {
		if t.posted != 0 {
			own[t.posted] = t
		}
	}
	if len(own) == 0 {
		return nil
	}
	recent, err := r.view.Repo.RecentComments(ctx, r.since())
	if err != nil {
		return err
	}
	return dropTwins(ctx, r.view, r.apply, recent, func(c forge.Comment, fresh []voice.Mark) []change.Change {
		t := own[c.ID]
		if t == nil || len(t.decision.causes) > maxMarked {
			return nil
		}
		rest := decision{action: mention, causes: slices.DeleteFunc(slices.Clone(t.decision.causes), func(t touch) bool {
			return !slices.ContainsFunc(fresh, mark(markReferenced, t.commit).Is)
		})}
		if len(rest.causes) == 0 {
			return []change.Change{deleteComment(r.view.Repo, c.Issue, c.ID, saidFirst)}
		}
		return []change.Change{{Action: "edit comment", Subject: voice.Subject(c.Issue), Reason: "another run named some of its commits first", Do: func(ctx context.Context) error {
			return r.view.Repo.EditComment(ctx, c.ID, rest.comment(on, nil))
		}}}
	})
}
