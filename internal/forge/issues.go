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
	CreateIssue(ctx context.Context, title, body string) (Issue, error)
	// EditIssue is ErrBlocked for a close that open dependencies forbid.
	EditIssue(ctx context.Context, number int, edit IssueEdit) error
	// Blockers lists the open issues that keep this one from being closed.
	Blockers(ctx context.Context, number int) ([]Issue, error)
	// Timeline lists an issue's events, comments included, oldest first.
	Timeline(ctx context.Context, number int) ([]TimelineEvent, error)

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
	Number    int
	Title     string
	Body      string
	Author    User
	Open      bool
	IsPull    bool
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

// Reaction is one user's reaction to a comment.
type Reaction struct {
	User    User
	Content string
}

// TimelineKind sorts the timeline events that rules care about; adapters drop the rest.
type TimelineKind string

// The kinds of timeline event.
const (
	Commented       TimelineKind = "commented"
	Closed          TimelineKind = "closed"
	Reopened        TimelineKind = "reopened"
	CommitMentioned TimelineKind = "commit" // a pushed commit names the issue; once per sha
	PullWillClose   TimelineKind = "pull"   // a pull request says that it closes the issue
	Labeled         TimelineKind = "labeled"
	Unlabeled       TimelineKind = "unlabeled"
	DependencyAdded TimelineKind = "dependency" // Blockers is worth asking
)

// TimelineEvent is one entry of an issue's timeline.
type TimelineEvent struct {
	// ID is the comment's id for Commented.
	ID    int64
	Kind  TimelineKind
	Actor User
	At    time.Time
	// Body is set for Commented.
	Body string
	// SHA is set for CommitMentioned, and for Closed where the forge names the closing commit.
	SHA string
	// Label is set for Labeled and Unlabeled.
	Label string
	// Pull is set for PullWillClose, unless the pull request is in another repository.
	Pull int
}

// Labels manages a repository's labels and those on its issues.
type Labels interface {
	Labels(ctx context.Context) ([]Label, error)
	// CreateLabel does not check for a label of the same name, which Gitea allows.
	CreateLabel(ctx context.Context, label Label) error
	// AddLabels puts existing labels on an issue. Gitea silently ignores unknown names.
	AddLabels(ctx context.Context, number int, names ...string) error
	// RemoveLabel succeeds if the issue does not carry the label.
	RemoveLabel(ctx context.Context, number int, name string) error
}

// Label is a label's definition.
type Label struct {
	Name string
	// Color is six hex digits, with no '#'.
	Color       string
	Description string
}
