package forge

import (
	"context"
	"time"
)

// Work is what waves need: trees, diffs, pull requests and workflow runs. Branches are cut with
// git, which also serves a job's token.
type Work interface {
	Trees
	// CommitDiff is what a commit changes against its first parent, however many files that is.
	CommitDiff(ctx context.Context, sha string) (Diff, error)
	// UpdatedIssues lists the issues and pull requests, open or closed, that were updated at or after a
	// time. Where there are none it costs one request.
	UpdatedIssues(ctx context.Context, since time.Time) ([]Issue, error)

	Pull(ctx context.Context, number int) (Pull, error)
	// Pulls lists pull requests by rising number. With pull requests switched off it is empty.
	Pulls(ctx context.Context, q PullQuery) ([]Pull, error)
	// CreatePull returns the open pull request between the two branches, if there already is one.
	// It is ErrForbidden for a token that may not open one.
	CreatePull(ctx context.Context, head, base, title, body string) (Pull, error)
	// UpdatePull merges the base into the head branch; the forge may finish that after it returns.
	// It is ErrConflict if they do not merge cleanly.
	UpdatePull(ctx context.Context, number int) error
	// MergePull merges in the repository's own style if the head is still at sha, and never past the
	// base's protection, even as an administrator. Its refusals are ErrMergeConflict and the kinds beside it.
	// With a job's token on Gitea, the head may land by a merge commit and the pull request stay open.
	MergePull(ctx context.Context, number int, sha string) error
	// MergeRules tells what landing on a branch takes. It needs no administrator.
	MergeRules(ctx context.Context, branch string) (MergeRules, error)

	// Dispatch starts a workflow, named by its file, on a branch. After ErrUnclear it is not repeated.
	// It is ErrNotFound or ErrBlocked where the forge says that this workflow is absent or cannot run.
	Dispatch(ctx context.Context, workflow, branch string, inputs map[string]string) error
	// Runs lists workflow runs, newest first. With Actions switched off it is empty.
	Runs(ctx context.Context, q RunQuery) ([]Run, error)
}

// Diff is the size of a change.
type Diff struct {
	// Paths is sorted, and holds deletions and both sides of a rename.
	Paths                []string
	Additions, Deletions int
}
