package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func comment(c *sdk.Comment) forge.Comment {
	// A comment names its issue only in a URL.
	number, _ := strconv.Atoi(path.Base(cmp.Or(c.PRURL, c.IssueURL)))
	return forge.Comment{
		ID: c.ID, Issue: number, OnPull: c.PRURL != "", Author: user(c.Poster),
		Body: c.Body, Created: c.Created, Updated: c.Updated,
	}
}

func (r *repo) Comment(ctx context.Context, id int64) (forge.Comment, error) {
	found, _, err := r.sdk(ctx).GetIssueComment(r.owner, r.name, id)
	if err != nil {
		return forge.Comment{}, forge.Wrap(err, "read comment %d of %s", id, r.Name())
	}
	return comment(found), nil
}

func (r *repo) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	comments, err := r.listComments(ctx, fmt.Sprintf("/issues/%d/comments", number))
	return comments, forge.Wrap(r.unlessMissing(ctx, number, err), "list the comments of %s#%d", r.Name(), number)
}

func (r *repo) RecentComments(ctx context.Context, since time.Time) ([]forge.Comment, error) {
	comments, err := r.listComments(ctx, "/issues/comments?since="+url.QueryEscape(since.UTC().Format(time.RFC3339)))
	return comments, forge.Wrap(err, "list the recent comments of %s", r.Name())
}

// listComments asks for no page, which makes Gitea send the whole list as of one moment.
func (r *repo) listComments(ctx context.Context, path string) ([]forge.Comment, error) {
	var listed []*sdk.Comment
	err := r.get(ctx, path, &listed)
	slices.SortFunc(listed, func(a, b *sdk.Comment) int { return cmp.Compare(a.ID, b.ID) })
	return convert(listed, comment), err
}

func (r *repo) CreateComment(ctx context.Context, number int, body string) (forge.Comment, error) {
	made, err := transport.Once(ctx, r.client.retry, func() (forge.Comment, error) {
		made, _, err := r.sdk(ctx).CreateIssueComment(r.owner, r.name, int64(number), sdk.CreateIssueCommentOption{Body: body})
		if err != nil {
			return forge.Comment{}, err
		}
		return comment(made), nil
	}, func() (forge.Comment, bool, error) {
		// Gitea answers 500 to a comment on a missing issue, and to listing its comments.
		if _, err := r.Issue(ctx, number); err != nil {
			return forge.Comment{}, false, err
		}
		comments, err := r.Comments(ctx, number)
		for _, c := range slices.Backward(comments) {
			if c.Body == body {
				return c, true, nil
			}
		}
		return forge.Comment{}, false, err
	})
	return made, forge.Wrap(err, "comment on %s#%d", r.Name(), number)
}

func (r *repo) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := r.sdk(ctx).EditIssueComment(r.owner, r.name, id, sdk.EditIssueCommentOption{Body: body})
	return forge.Wrap(err, "edit comment %d of %s", id, r.Name())
}

func (r *repo) DeleteComment(ctx context.Context, id int64) error {
	_, err := r.sdk(ctx).DeleteIssueComment(r.owner, r.name, id)
	return forge.Wrap(forge.Ignore(err, forge.ErrNotFound), "delete comment %d of %s", id, r.Name())
}

func (r *repo) Reactions(ctx context.Context, commentID int64) ([]forge.Reaction, error) {
	listed, _, err := r.sdk(ctx).GetIssueCommentReactions(r.owner, r.name, commentID)
	reactions := convert(listed, func(re *sdk.Reaction) forge.Reaction {
		const ghostID = -1 // Gitea shows a job token's reactions as the Ghost's
		by := user(re.User)
		by.Actions = by.Actions || re.User != nil && re.User.ID == ghostID
		return forge.Reaction{User: by, Content: re.Reaction}
	})
	return reactions, forge.Wrap(err, "list the reactions to comment %d of %s", commentID, r.Name())
}

func (r *repo) React(ctx context.Context, commentID int64, content string) error {
	_, _, err := r.sdk(transport.Repeatable(ctx)).PostIssueCommentReaction(r.owner, r.name, commentID, content)
	return forge.Wrap(err, "react to comment %d of %s", commentID, r.Name())
}
