package convergence

import (
	"context"
	"slices"

	"landfall/internal/forge"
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

// remark is a comment that convergence wrote, under a trusted account.
type remark struct {
	id    int64
	marks []voice.Mark
	body  string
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

func readRemark(ctx context.Context, v *voice.Voice, c forge.Comment) (remark, bool, error) {
	marks := voice.ParseMarks(c.Body)
	if len(marks) == 0 || !slices.Contains([]string{markClosed, markCarried, markReopened, markRestored, markReferenced}, marks[0].Kind) {
		return remark{}, false, nil
	}
	counts, err := v.Counts(ctx, c)
	return remark{id: c.ID, marks: marks, body: c.Body}, counts, err
}

// fresh lists the marks of a remark that no older remark has. With none, it is a duplicate.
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
