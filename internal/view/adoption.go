package view

import (
	"context"
	"errors"
	"fmt"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

// adoptedPrefix is followed by "<unix time>-<comment id>", so that listing the refs tells both.
const adoptedPrefix = "refs/landfall/adopted/"

// Adoption is the moment when the bot first acted in a repository. What is older is left alone.
type Adoption struct {
	// At is by the forge's clock, in whole seconds.
	At time.Time
	// LastComment parts the comments of that second: those up to this id are older.
	LastComment int64
	// Commit was the default branch's head.
	Commit string
}

// Precedes reports whether a comment was written after the adoption.
func (a Adoption) Precedes(c forge.Comment) bool {
	return !c.Created.Before(a.At) && c.ID > a.LastComment
}

// Adopted returns the earliest adoption, since two first runs may each record one.
func (v *View) Adopted() (Adoption, bool) {
	var first Adoption
	for _, name := range v.Refs.Under(adoptedPrefix) {
		var seconds, comment int64
		if _, err := fmt.Sscanf(name, "%d-%d", &seconds, &comment); err != nil {
			continue
		}
		at := time.Unix(seconds, 0)
		if first.Commit == "" || at.Before(first.At) || at.Equal(first.At) && comment < first.LastComment {
			first = Adoption{At: at, LastComment: comment, Commit: v.Refs.Targets[adoptedPrefix+name]}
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
	if cause != nil {
		adoption.At, adoption.LastComment = cause.Created, cause.ID-1
	} else {
		recent, err := v.Repo.RecentComments(ctx, adoption.At)
		if forge.Passing(err) {
			return Adoption{}, err
		}
		for _, c := range recent {
			if !c.Created.After(adoption.At) {
				adoption.LastComment = max(adoption.LastComment, c.ID)
			}
		}
	}
	if adoption.Commit == "" {
		return adoption, nil
	}
	ref := fmt.Sprintf("%s%d-%d", adoptedPrefix, adoption.At.Unix(), adoption.LastComment)
	err := apply.Apply(ctx, change.Change{
		Action: "adopt", Subject: v.Repo.Name().String(), Reason: "older comments and versions are left alone",
		Do: func(ctx context.Context) error {
			return v.Git.Push(ctx, gitremote.Update{Ref: ref, New: adoption.Commit}, nil)
		},
	})
	if err != nil && !errors.Is(err, gitremote.ErrRefused) && !errors.Is(err, gitremote.ErrStale) {
		return Adoption{}, err
	}
	v.Refs.Targets[ref] = adoption.Commit
	return adoption, nil
}
