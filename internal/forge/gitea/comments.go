package gitea

import (
	"cmp"
	"context"
	"net/http"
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
	listed, err := r.issueComments(ctx, number)
	return inOrder(listed), forge.Wrap(r.unlessMissing(ctx, number, err), "list the comments of %s#%d", r.Name(), number)
}

// issueComments also ends at a page that repeats the first: every version so far ignores the page here,
// and a proxy may drop the count.
func (r *repo) issueComments(ctx context.Context, number int) ([]*sdk.Comment, error) {
	var first int64
	return allPages(func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		listed, resp, err := r.sdk(ctx).ListIssueComments(r.owner, r.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
		switch {
		case len(listed) == 0:
		case page.Page == 1:
			first = listed[0].ID
		case listed[0].ID == first:
			listed = nil
		}
		return listed, resp, err
	})
}

func (r *repo) RecentComments(ctx context.Context, since time.Time) ([]forge.Comment, error) {
	path := r.under("/issues/comments?since=" + url.QueryEscape(since.UTC().Format(time.RFC3339)))
	// Asked for no page, Gitea before 1.26 sends the whole list, and a later one the first 30. The count tells which.
	var listed []*sdk.Comment
	header, err := r.client.call(ctx, http.MethodGet, path, nil, &listed)
	if err == nil && header.Get("X-Total-Count") != strconv.Itoa(len(listed)) {
		listed, err = listAll[*sdk.Comment](ctx, r.client, path)
	}
	return inOrder(listed), forge.Wrap(err, "list the recent comments of %s", r.Name())
}

func inOrder(listed []*sdk.Comment) []forge.Comment {
	slices.SortFunc(listed, func(a, b *sdk.Comment) int { return cmp.Compare(a.ID, b.ID) })
	return convert(slices.CompactFunc(listed, func(a, b *sdk.Comment) bool { return a.ID == b.ID }), comment)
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
	return forge.Wrap(err, "delete comment %d of %s", id, r.Name())
}

// Reactions asks for no page, since no version pages those of a comment.
func (r *repo) Reactions(ctx context.Context, commentID int64) ([]forge.Reaction, error) {
	listed, _, err := r.sdk(ctx).GetIssueCommentReactions(r.owner, r.name, commentID)
	reactions := convert(listed, func(re *sdk.Reaction) forge.Reaction {
		by := user(re.User)
		by.Actions = by.Actions || by.Deleted // Gitea shows a job token's reactions as the Ghost's
		return forge.Reaction{User: by, Content: re.Reaction, Created: re.Created}
	})
	return reactions, forge.Wrap(err, "list the reactions to comment %d of %s", commentID, r.Name())
}

func (r *repo) React(ctx context.Context, commentID int64, content string) error {
	_, _, err := r.sdk(transport.Repeatable(ctx)).PostIssueCommentReaction(r.owner, r.name, commentID, content)
	return forge.Wrap(err, "react to comment %d of %s", commentID, r.Name())
}
