package github

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

type comment struct {
	sdk.IssueComment
	via
}

func (c *comment) neutral() forge.Comment {
	// A comment names its issue, and says that it is a pull request, only in URLs.
	number, _ := strconv.Atoi(path.Base(c.GetIssueURL()))
	return forge.Comment{
		ID: c.GetID(), Issue: number, OnPull: path.Base(path.Dir(c.GetHTMLURL())) == "pull", Author: c.author(c.User),
		Body: c.GetBody(), Created: c.GetCreatedAt().Time, Updated: c.GetUpdatedAt().Time,
	}
}

func (r *repo) Comment(ctx context.Context, id int64) (forge.Comment, error) {
	var found comment
	err := r.get(ctx, r.path("/issues/comments/%d", id), &found)
	return found.neutral(), forge.Wrap(err, "read comment %d of %s", id, r.Name())
}

func (r *repo) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	comments, err := r.listComments(ctx, r.path("/issues/%d/comments", number), time.Time{})
	return comments, forge.Wrap(err, "list the comments of %s#%d", r.Name(), number)
}

func (r *repo) RecentComments(ctx context.Context, since time.Time) ([]forge.Comment, error) {
	comments, err := r.listComments(ctx, r.path("/issues/comments"), since)
	return comments, forge.Wrap(err, "list the recent comments of %s", r.Name())
}

func (r *repo) listComments(ctx context.Context, path string, since time.Time) ([]forge.Comment, error) {
	listed, err := list[*comment](ctx, r.session, path, sinceHour(url.Values{}, since))
	comments := slices.DeleteFunc(convert(listed, (*comment).neutral), func(c forge.Comment) bool { return before(c.Updated, since) })
	slices.SortStableFunc(comments, func(a, b forge.Comment) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(comments, func(a, b forge.Comment) bool { return a.ID == b.ID }), err
}

func (r *repo) CreateComment(ctx context.Context, number int, body string) (forge.Comment, error) {
	made, err := transport.Once(ctx, r.retry, func() (forge.Comment, error) {
		var made comment
		err := r.post(ctx, r.path("/issues/%d/comments", number), sdk.IssueComment{Body: &body}, &made)
		return made.neutral(), err
	}, func() (forge.Comment, bool, error) {
		comments, err := r.Comments(ctx, number)
		for _, c := range slices.Backward(comments) {
			if sameText(c.Body, body) {
				return c, true, nil
			}
		}
		return forge.Comment{}, false, err
	})
	return made, forge.Wrap(err, "comment on %s#%d", r.Name(), number)
}

func (r *repo) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := r.sdk().Issues.EditComment(ctx, r.owner, r.name, id, &sdk.IssueComment{Body: &body})
	return forge.Wrap(err, "edit comment %d of %s", id, r.Name())
}

func (r *repo) DeleteComment(ctx context.Context, id int64) error {
	_, err := r.sdk().Issues.DeleteComment(ctx, r.owner, r.name, id)
	return forge.Wrap(err, "delete comment %d of %s", id, r.Name())
}

func (r *repo) Reactions(ctx context.Context, commentID int64) ([]forge.Reaction, error) {
	type reaction struct {
		sdk.Reaction
		Created time.Time `json:"created_at"`
	}
	listed, err := list[*reaction](ctx, r.session, r.path("/issues/comments/%d/reactions", commentID), nil)
	reactions := convert(listed, func(re *reaction) forge.Reaction {
		return forge.Reaction{User: user(re.User), Content: re.GetContent(), Created: re.Created}
	})
	return reactions, forge.Wrap(err, "list the reactions to comment %d of %s", commentID, r.Name())
}

func (r *repo) React(ctx context.Context, commentID int64, content string) error {
	_, _, err := r.sdk().Reactions.CreateIssueCommentReaction(transport.Repeatable(ctx), r.owner, r.name, commentID, content)
	return forge.Wrap(err, "react to comment %d of %s", commentID, r.Name())
}
