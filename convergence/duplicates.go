package convergence

import (
	"context"
	"slices"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/internal/voice"
)

// removeOwnDuplicates removes the comments that a concurrent run has also posted. It lists the new comments once: of two
// runs that said the same, the later one sees both.
func (r *run) removeOwnDuplicates(ctx context.Context, on landing, tasks []*task) error {
	own, since := map[int64]*task{}, r.since()
	for _, t := range tasks {
		if t.posted.ID == 0 {
			continue
		}
		own[t.posted.ID] = t
		// The time on the forge's replies may be a proxy's, and ahead. That of a comment is the forge's own.
		if began := t.posted.Created.Add(-t.took - time.Second); began.Before(since) {
			since = began
		}
	}
	if len(own) == 0 {
		return nil
	}
	recent, err := r.view.Repo.RecentComments(ctx, since)
	if err != nil {
		return err
	}
	return dropDuplicates(ctx, r.view, r.apply, recent, func(c forge.Comment, fresh []voice.Mark) []change.Change {
		t := own[c.ID]
		if t == nil || len(t.decision.causes) > maxMarked {
			return nil
		}
		rest := decision{action: mention, causes: slices.DeleteFunc(slices.Clone(t.decision.causes), func(t touch) bool {
			return !slices.ContainsFunc(fresh, mark(markReferenced, t.commit).Is)
		})}
		if len(rest.causes) == 0 {
			return []change.Change{deleteComment(r.view.Repo, c.Issue, c.ID, reasonDuplicate)}
		}
		return []change.Change{{
			Action: "edit comment", Subject: voice.Subject(c.Issue), Reason: "another run named some of its commits first",
			Do: func(ctx context.Context) error {
				return r.view.Repo.EditComment(ctx, c.ID, rest.comment(on, nil))
			},
		}}
	})
}

func deleteComment(repo forge.Issues, issue int, id int64, reason string) change.Change {
	return change.Change{
		Action: "delete comment", Subject: voice.Subject(issue), Reason: reason,
		Do: func(ctx context.Context) error { return repo.DeleteComment(ctx, id) },
	}
}

const reasonDuplicate = "another run said the same first"

// DropTwins deletes those of some comments that repeat an older one among them. Each run does this
// for its own; a caller that lists comments anyway can remove the duplicate that a killed run has left.
func DropTwins(ctx context.Context, v *view.View, apply *change.Applier, oldestFirst []forge.Comment) error {
	return dropDuplicates(ctx, v, apply, oldestFirst, func(forge.Comment, []voice.Mark) []change.Change { return nil })
}

// dropDuplicates asks trim what to do with a comment that repeats older ones only in part.
func dropDuplicates(
	ctx context.Context, v *view.View, apply *change.Applier, oldestFirst []forge.Comment,
	trim func(forge.Comment, []voice.Mark) []change.Change,
) error {
	marked := map[int]int{}
	for _, c := range oldestFirst {
		if len(voice.ParseMarks(c.Body)) > 0 {
			marked[c.Issue]++
		}
	}
	older := map[int][]remark{}
	for _, c := range oldestFirst {
		if marked[c.Issue] < 2 {
			continue
		}
		r, ok, err := readRemark(ctx, v.Voice, c)
		if err != nil {
			return err
		}
		if !ok {
			continue
		}
		var changes []change.Change
		if fresh := r.fresh(older[c.Issue]); len(fresh) == 0 {
			changes = append(changes, deleteComment(v.Repo, c.Issue, c.ID, reasonDuplicate))
		} else if len(fresh) < len(r.marks) {
			changes = trim(c, fresh)
		}
		older[c.Issue] = append(older[c.Issue], r)
		if err := apply.Apply(ctx, changes...); err != nil {
			return err
		}
	}
	return nil
}
