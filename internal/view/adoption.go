package view

import (
	"context"
	"fmt"
	"time"

	"landfall/internal/change"
	"landfall/internal/cursor"
	"landfall/internal/forge"
)

// MaxSkew is how far the time on the forge's replies, which a proxy may have put there, can be ahead of the forge's own.
const MaxSkew = 24 * time.Hour

// Adoption is the moment when the bot first acted in a repository. What is older is left alone.
type Adoption struct {
	// At is by the time on the forge's replies, in whole seconds.
	At time.Time
	// Comments is that moment by the comments' own times.
	Comments forge.Moment
	// Commit was the default branch's head. After a rewrite of the history it is what took its place.
	Commit string

	// firstPass is false for an adoption that a release recorded which took every assignee for a writer.
	firstPass bool
}

// Precedes reports whether a comment was written after the adoption.
func (a Adoption) Precedes(c forge.Comment) bool { return a.Comments.Precedes(c) }

// parseAdoption reads a ref's name: "<unix time>-<comment id>", and then "-<that comment's unix time>" if it is known.
func parseAdoption(name string) (Adoption, bool) {
	var at, comment, written int64
	fields, _ := fmt.Sscanf(name, "%d-%d-%d", &at, &comment, &written)
	if fields < 3 {
		written = at
	}
	return Adoption{
		At: time.Unix(at, 0), Comments: forge.Moment{At: time.Unix(written, 0), LastComment: comment}, firstPass: fields == 3,
	}, fields >= 2
}

// Adopted returns the earliest adoption, since two first runs may each record one.
func (v *View) Adopted() (Adoption, bool) {
	var first Adoption
	for _, name := range v.Cursors.Names(cursor.Adopted) {
		a, ok := parseAdoption(name)
		if ok && (first.Commit == "" || a.At.Before(first.At) || a.At.Equal(first.At) && a.Comments.Before(first.Comments)) {
			first = a
			first.Commit = v.Cursors.At(cursor.Adopted.Prefix() + name)
		}
	}
	return first, first.Commit != ""
}

// Adopt returns the adoption, recording it first if there is none. A comment that brought the bot
// here may be given as cause, and then counts as newer. Where the ref cannot be written, each pass
// counts as the first.
func (v *View) Adopt(ctx context.Context, apply *change.Applier, cause *forge.Comment) (Adoption, error) {
	if adoption, ok := v.Adopted(); ok {
		return adoption, nil
	}
	adoption := Adoption{At: v.Refs.At, Commit: v.Head()}
	var err error
	if cause != nil {
		adoption.At, adoption.Comments = cause.Created, forge.Moment{At: cause.Created, LastComment: cause.ID - 1}
	} else if adoption.Comments, err = v.lastComment(ctx, MaxSkew); err != nil {
		return Adoption{}, err
	}
	if adoption.Commit == "" {
		return adoption, nil
	}
	ref := fmt.Sprintf("%s%d-%d-%d", cursor.Adopted.Prefix(), adoption.At.Unix(), adoption.Comments.LastComment, adoption.Comments.At.Unix())
	err = v.Cursors.Try(ctx, apply, cursor.Move{
		Ref: ref, To: adoption.Commit,
		Action: "adopt", Subject: v.Repo.Name().String(), Reason: "older comments and versions are left alone",
	})
	if err != nil {
		return Adoption{}, err
	}
	v.Refs.Targets[ref] = adoption.Commit
	return adoption, nil
}

// lastComment finds the newest comment from before the refs were read, looking so far back.
// A token that may not read comments gets the time of the refs.
func (v *View) lastComment(ctx context.Context, within time.Duration) (forge.Moment, error) {
	last := forge.Moment{At: v.Refs.At.Add(-within)}
	recent, err := v.Repo.RecentComments(ctx, last.At)
	if err != nil && !forge.Passing(err) && ctx.Err() == nil {
		return forge.Moment{At: v.Refs.At}, nil
	}
	for _, c := range recent {
		if last.Precedes(c) && !c.Created.After(v.Refs.At) {
			last = forge.Moment{At: c.Created, LastComment: c.ID}
		}
	}
	return last, err
}
