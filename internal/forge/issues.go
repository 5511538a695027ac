package forge

import (
	"context"
	"slices"
	"time"
)

// Issues reads and writes issues and their comments. Calls that create something never create it
// twice on their own: after an unclear failure they look whether it happened.
type Issues interface {
	Issue(ctx context.Context, number int) (Issue, error)
	// Issues lists issues, never pull requests, by rising number. It does not use the search index.
	Issues(ctx context.Context, q IssueQuery) ([]Issue, error)
	// NewestIssues reads the first page of that list, newest first, in one request.
	NewestIssues(ctx context.Context) ([]Issue, error)
	// MergedPulls lists, as issues, the merged pull requests that were updated at or after a time.
	MergedPulls(ctx context.Context, since time.Time) ([]Issue, error)
	CreateIssue(ctx context.Context, title, body string) (Issue, error)
	// EditIssue is ErrBlocked for a close that open dependencies forbid.
	EditIssue(ctx context.Context, number int, edit IssueEdit) error
	// Blockers lists the open issues that keep this one from being closed.
	Blockers(ctx context.Context, number int) ([]Issue, error)
	// Timeline lists an issue's events, comments included, oldest first.
	Timeline(ctx context.Context, number int) ([]TimelineEvent, error)
	// TimelineOf is Timeline for an issue that has been read, which saves a request on Gitea.
	TimelineOf(ctx context.Context, issue Issue) ([]TimelineEvent, error)

	Comment(ctx context.Context, id int64) (Comment, error)
	// Comments lists an issue's comments, oldest first.
	Comments(ctx context.Context, number int) ([]Comment, error)
	// RecentComments lists the whole repository's comments written or edited at or after a time, oldest first.
	RecentComments(ctx context.Context, since time.Time) ([]Comment, error)
	CreateComment(ctx context.Context, number int, body string) (Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	// DeleteComment succeeds if the comment is already gone.
	DeleteComment(ctx context.Context, id int64) error
	Reactions(ctx context.Context, commentID int64) ([]Reaction, error)
	// React adds a reaction, such as "eyes", unless the token's user already gave it.
	React(ctx context.Context, commentID int64, content string) error
}

// Issue is an issue or, if IsPull, a pull request seen as one.
type Issue struct {
	Number int
	Title  string
	Body   string
	Author User
	Open   bool
	IsPull bool
	// Merged is set for a pull request that has been merged.
	Merged bool
	// Comments counts them.
	Comments  int
	Labels    []string
	Assignees []string
	Created   time.Time
	Updated   time.Time
	// Closed is zero for an open issue.
	Closed time.Time
}

// HasLabel reports whether the issue carries a label.
func (i Issue) HasLabel(name string) bool { return slices.Contains(i.Labels, name) }

// IssueQuery narrows a listing. The zero value lists all issues.
type IssueQuery struct {
	OpenOnly bool
	Label    string
	// Since keeps issues updated at or after it. A new comment or label is an update.
	Since time.Time
}

// IssueEdit changes the fields that are set.
type IssueEdit struct {
	Open      *bool
	Title     string
	Body      *string
	Assignees []string
}

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID     int64
	Issue  int
	OnPull bool
	Author User
	Body   string
	// Created and Updated are by the forge's clock, in whole seconds.
	Created, Updated time.Time
}

// Edited reports whether the comment's times show an edit. Gitea reads its clock once for each of them, so
// those of a new comment can be a second apart.
func (c Comment) Edited() bool { return c.Updated.Sub(c.Created) > time.Second }

// Reaction is one user's reaction to a comment.
type Reaction struct {
	User    User
	Content string
	Created time.Time
}
