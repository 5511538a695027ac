package convergence

import (
	"context"
	"errors"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/voice"
)

// settleIssue skips an issue only if the forge refuses that one issue for good. Any other error is returned,
// so the next run tries again.
func (r *run) settleIssue(ctx context.Context, on landing, t *task) error {
	t.blocked = false
	err := r.decideAndApply(ctx, on, t)
	t.listed = nil
	reason := finalRefusal(err)
	if reason == "" {
		return err
	}
	t.decision, t.blocked = decision{skip: reason}, errors.Is(err, forge.ErrBlocked)
	return nil
}

// finalRefusal gives the reason if an error is final for one issue, and otherwise "".
func finalRefusal(err error) string {
	switch {
	case errors.Is(err, forge.ErrNotFound):
		return "no such issue"
	case errors.Is(err, forge.ErrExternalTracker):
		return "the repository uses an external issue tracker"
	case errors.Is(err, forge.ErrArchived):
		return "the repository is archived"
	case errors.Is(err, forge.ErrBlocked):
		return "it has open dependencies"
	case errors.Is(err, forge.ErrLocked):
		return "it is locked"
	case errors.Is(err, forge.ErrShunned):
		return err.Error()
	}
	return ""
}

func (r *run) decideAndApply(ctx context.Context, on landing, t *task) error {
	h, err := r.read(ctx, on, t)
	if h == nil {
		return err
	}
	t.decision = decide(on, t.touches, h)
	if t.decision.action == closeIssue && h.dependent {
		if err := r.checkBlockers(ctx, t, h); err != nil {
			return err
		}
	}
	var changes []change.Change
	for _, duplicate := range h.duplicates {
		changes = append(changes, deleteComment(r.view.Repo, t.issue, duplicate.id, reasonDuplicate))
	}
	for _, stale := range t.decision.withdraw {
		changes = append(changes, deleteComment(r.view.Repo, t.issue, stale.id, "what it announced no longer holds"))
	}
	if err := r.apply.Apply(ctx, changes...); err != nil {
		return err
	}
	return r.act(ctx, on, t, h)
}

// read narrows a task's touches to those that can mean its issue, and returns what it takes to judge them.
// It returns no history for an issue that needs no decision.
func (r *run) read(ctx context.Context, on landing, t *task) (*history, error) {
	issue, err := r.issueOf(ctx, t)
	switch {
	case err != nil, on.openOnly && !issue.Open:
		return nil, err
	case issue.IsPull:
		t.decision = decision{skip: "it is a pull request"}
		return nil, nil
	}
	t.touches, err = r.dropForeign(ctx, on.branch, issue, t.touches)
	if err != nil || len(t.touches) == 0 {
		return nil, err
	}
	// All that a mention needs of a timeline is the bot's own comments.
	var timeline []forge.TimelineEvent
	if issue.Comments > 0 || anyDoes(t.touches, denies, fixes, reopens, reverts) {
		if timeline, err = r.view.Repo.TimelineOf(ctx, issue); err != nil {
			return nil, err
		}
	}
	t.touches = dropEdits(timeline, t.touches)
	return r.history(ctx, on, issue, timeline, t.touches)
}

func (r *run) issueOf(ctx context.Context, t *task) (forge.Issue, error) {
	if t.listed != nil {
		return *t.listed, nil
	}
	return r.view.Repo.Issue(ctx, t.issue)
}

// checkBlockers runs before the comment is posted, since watchers get an email even for one that is then deleted.
func (r *run) checkBlockers(ctx context.Context, t *task, h *history) error {
	blockers, err := r.view.Repo.Blockers(ctx, t.issue)
	if err != nil || len(blockers) == 0 {
		return err
	}
	var numbers []int
	for _, b := range blockers {
		numbers = append(numbers, b.Number)
	}
	t.blocked = true
	t.decision = decision{skip: "it has open dependencies: " + voice.Subjects(numbers), withdraw: h.pending(markClosed)}
	return nil
}
