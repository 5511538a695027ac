package convergence

import (
	"context"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/internal/voice"
)

// The kinds of mark. Each has a commit as its key and the commit's twin as its note. A comment's
// first mark says what the comment is.
const (
	markClosed     = "closed"     // the commit closes the issue
	markReopened   = "reopened"   // its keyword reopens it, which is a person's decision
	markRestored   = "restored"   // the bot reopens it because of the commit: a revert, or a wrong close
	markCarried    = "carried"    // the commit keeps the issue closed, in place of a reverted fix or a wrong close
	markUndone     = "undone"     // the commit is a fix that was reverted
	markReferenced = "referenced" // the commit is accounted for
	markThrough    = "through"    // so is every one before it in its range, of which there were too many to mark
)

func mark(kind string, c commit) voice.Mark { return voice.Mark{Kind: kind, Key: c.sha, Note: c.twin} }

func markedCommit(m voice.Mark) commit { return commit{sha: m.Key, twin: m.Note} }

// remark is a trusted comment of convergence.
type remark struct {
	id    int64
	marks []voice.Mark
}

// commits lists those that a remark marks with one kind.
func (r remark) commits(kind string) []commit {
	var marked []commit
	for _, m := range r.marks {
		if m.Kind == kind {
			marked = append(marked, markedCommit(m))
		}
	}
	return marked
}

func readRemark(ctx context.Context, v *voice.Voice, id int64, author forge.User, body string) (remark, bool, error) {
	marks := voice.ParseMarks(body)
	if len(marks) == 0 || !slices.Contains([]string{markClosed, markCarried, markReopened, markRestored, markReferenced}, marks[0].Kind) {
		return remark{}, false, nil
	}
	trusted, err := v.Trusts(ctx, author)
	return remark{id: id, marks: marks}, trusted, err
}

// fresh lists the marks of a remark that say something new after some older remarks. With none, it is a twin.
func (r remark) fresh(older []remark) []voice.Mark {
	said := map[voice.Mark]bool{}
	for _, o := range older {
		for _, m := range o.marks {
			said[voice.Mark{Kind: m.Kind, Key: m.Key}], said[voice.Mark{Key: m.Key}] = true, true
		}
	}
	if first := r.marks[0]; first.Kind != markReferenced {
		if said[voice.Mark{Kind: first.Kind, Key: first.Key}] {
			return nil
		}
		return r.marks
	}
	return slices.DeleteFunc(slices.Clone(r.marks), func(m voice.Mark) bool { return said[voice.Mark{Key: m.Key}] })
}

func deleteComment(repo forge.Issues, issue int, id int64, reason string) change.Change {
	return change.Change{
		Action: "delete comment", Subject: voice.Subject(issue), Reason: reason,
		Do: func(ctx context.Context) error { return repo.DeleteComment(ctx, id) },
	}
}

const saidFirst = "another run said the same first"

// DropTwins deletes those of some comments that repeat an older one among them. Each run does this
// for its own; a caller that lists comments anyway can catch the twin of a run that was killed.
func DropTwins(ctx context.Context, v *view.View, apply *change.Applier, oldestFirst []forge.Comment) error {
	return dropTwins(ctx, v, apply, oldestFirst, func(forge.Comment, []voice.Mark) []change.Change { return nil })
}

// dropTwins leaves it to trim what becomes of a comment that repeats only in part.
func dropTwins(ctx context.Context, v *view.View, apply *change.Applier, oldestFirst []forge.Comment, trim func(forge.Comment, []voice.Mark) []change.Change) error {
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
		r, ok, err := readRemark(ctx, v.Voice, c.ID, c.Author, c.Body)
		if err != nil {
			return err
		}
		if !ok {
			continue
		}
		var changes []change.Change
		if fresh := r.fresh(older[c.Issue]); len(fresh) == 0 {
			changes = append(changes, deleteComment(v.Repo, c.Issue, c.ID, saidFirst))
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
