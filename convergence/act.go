package convergence

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/voice"
)

// act comments first and then closes or reopens, so that a run that is killed in between leaves a mark for the next.
func (r *run) act(ctx context.Context, on landing, t *task, h *history) error {
	d := t.decision
	if d.action == leave {
		return nil
	}
	subject, reason := voice.Subject(t.issue), fmt.Sprintf("%s landed on %s", forge.Short(d.causes[0].sha), on.branch)
	text := d.comment(on, t.touches)
	if !d.announced {
		err := r.apply.Apply(ctx, change.Change{Action: "comment", Subject: subject, Reason: reason, Do: func(ctx context.Context) error {
			return r.post(ctx, t, text)
		}})
		if !d.action.changesState() || forge.Ignore(err, forge.ErrLocked) != nil { // a lock stops only the comment
			return err
		}
	}
	verb, open := "reopen", true
	if d.action == closeIssue {
		verb, open = "close", false
	}
	err := r.apply.Apply(ctx, change.Change{Action: verb, Subject: subject, Reason: reason, Do: func(ctx context.Context) error {
		return forge.SetOpen(ctx, r.view.Repo, t.issue, open, h.timeline)
	}})
	return cmp.Or(r.correctComment(ctx, t, h, text, err), err)
}

// post comments. If the token may not push, it first tests its rights with an empty edit: a reader may comment,
// and would otherwise announce a close that it cannot make.
func (r *run) post(ctx context.Context, t *task, text string) error {
	info, err := r.repos.Own(ctx)
	if err != nil {
		return err
	}
	if !info.CanPush {
		me, err := r.view.Voice.Me(ctx)
		if err == nil && !me.Actions {
			err = r.view.Repo.EditIssue(ctx, t.issue, forge.IssueEdit{})
		}
		if err != nil {
			return err
		}
	}
	t.posted, err = r.view.Voice.Post(ctx, t.issue, text)
	t.took = time.Since(r.began)
	return err
}

// correctComment edits or deletes a comment to match how its close or reopen went. If that will be tried again the
// comment stays, since watchers would get an email each time that it was posted anew.
func (r *run) correctComment(ctx context.Context, t *task, h *history, text string, outcome error) error {
	edit := func(id int64, body, reason string) error {
		return r.apply.Apply(ctx, change.Change{
			Action: "edit comment", Subject: voice.Subject(t.issue), Reason: reason,
			Do: func(ctx context.Context) error {
				return forge.Ignore(r.view.Repo.EditComment(ctx, id, body), forge.ErrNotFound)
			},
		})
	}
	switch {
	case outcome == nil:
		for _, said := range h.unfinished {
			if body, refused := strings.CutPrefix(said.body, refusedLead); refused {
				return edit(said.id, body, "what it announced is done")
			}
		}
	case t.posted.ID == 0, forge.Passing(outcome), forge.StatusOf(outcome) == 0:
	case finalRefusal(outcome) == "":
		return edit(t.posted.ID, refusedLead+text, "what it announced is still owed")
	default:
		err := r.apply.Apply(ctx, deleteComment(r.view.Repo, t.issue, t.posted.ID, "what it announced was refused"))
		t.posted = forge.Comment{}
		return err
	}
	return nil
}
