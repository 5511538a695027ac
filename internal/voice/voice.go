// Package voice is how the bot speaks on issues: each thing once, however many runs try to say it.
package voice

import (
	"context"
	"sync"

	"landfall/internal/change"
	"landfall/internal/forge"
)

// MaxComment is the longest text, in bytes, that a rule should post. GitHub takes 65,536 characters.
const MaxComment = 60_000

// Forge is what a Voice needs of a repository.
type Forge interface {
	forge.Writers
	Comments(ctx context.Context, number int) ([]forge.Comment, error)
	CreateComment(ctx context.Context, number int, body string) (forge.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	DeleteComment(ctx context.Context, id int64) error
}

// Voice speaks in one repository for one pass, since it remembers who the writers are.
// It is safe for concurrent use.
type Voice struct {
	forge   Forge
	whoami  func(context.Context) (forge.User, error)
	setting Setting

	me     memo[forge.User]
	roster memo[forge.Roster]
	// confirmed holds a *memo[bool] for each login that was asked about by itself.
	confirmed sync.Map
}

// New makes no request.
func New(f Forge, whoami func(context.Context) (forge.User, error), setting Setting) *Voice {
	return &Voice{forge: f, whoami: whoami, setting: setting}
}

// Find lists the trusted comments on an issue that carry a mark, oldest first.
func (v *Voice) Find(ctx context.Context, issue int, mark Mark) ([]forge.Comment, error) {
	comments, err := v.forge.Comments(ctx, issue)
	if err != nil {
		return nil, err
	}
	var found []forge.Comment
	for _, c := range comments {
		if !Carries(c.Body, mark) {
			continue
		}
		if trusted, err := v.Counts(ctx, c); err != nil {
			return nil, err
		} else if trusted {
			found = append(found, c)
		}
	}
	return found, nil
}

// Post writes a comment, with no check for an earlier one.
func (v *Voice) Post(ctx context.Context, issue int, body string) (forge.Comment, error) {
	posted, err := v.forge.CreateComment(ctx, issue, body)
	if err == nil {
		v.me.set(posted.Author)
	}
	return posted, err
}

// Say plans a comment that is made once: nothing, if one with the mark is already there.
func (v *Voice) Say(ctx context.Context, issue int, mark Mark, text, reason string) ([]change.Change, error) {
	found, err := v.Find(ctx, issue, mark)
	switch {
	case err != nil:
		return nil, err
	case len(found) > 0:
		return v.DropTwins(found), nil
	}
	return []change.Change{v.postOnce(issue, mark, text, reason)}, nil
}

// Keep plans a comment that is edited in place: nothing, if it already says this.
func (v *Voice) Keep(ctx context.Context, issue int, mark Mark, text, reason string) ([]change.Change, error) {
	found, err := v.Find(ctx, issue, mark)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return []change.Change{v.postOnce(issue, mark, text, reason)}, nil
	}
	changes := v.DropTwins(found)
	if body := Sign(text, mark); found[0].Body != body {
		changes = append(changes, change.Change{
			Action: "edit comment", Subject: Subject(issue), Reason: reason,
			Do: func(ctx context.Context) error { return v.forge.EditComment(ctx, found[0].ID, body) },
		})
	}
	return changes, nil
}

// postOnce comments and then looks again: of two runs that both commented, the later one sees both.
func (v *Voice) postOnce(issue int, mark Mark, text, reason string) change.Change {
	return change.Change{Action: "comment", Subject: Subject(issue), Reason: reason, Do: func(ctx context.Context) error {
		if _, err := v.Post(ctx, issue, Sign(text, mark)); err != nil {
			return err
		}
		found, err := v.Find(ctx, issue, mark)
		for _, drop := range v.DropTwins(found) {
			if err == nil {
				err = drop.Do(ctx)
			}
		}
		return err
	}}
}

// DropTwins plans the deletion of all but the first of some comments that say the same.
func (v *Voice) DropTwins(same []forge.Comment) []change.Change {
	var changes []change.Change
	for _, twin := range same[min(1, len(same)):] {
		changes = append(changes, change.Change{
			Action: "delete comment", Subject: Subject(twin.Issue), Reason: "another run said the same first",
			Do: func(ctx context.Context) error { return v.forge.DeleteComment(ctx, twin.ID) },
		})
	}
	return changes
}
