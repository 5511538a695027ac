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
	// base's protection, even as an administrator. It is ErrBlocked where the protection forbids it,
	// and ErrConflict where the head has moved or does not merge cleanly.
	MergePull(ctx context.Context, number int, sha string) error

	// Dispatch starts a workflow, named by its file, on a branch. After ErrUnclear it is not repeated.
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

// PullQuery narrows a listing. The zero value lists all pull requests.
type PullQuery struct {
	OpenOnly bool
	// Since keeps those updated at or after it.
	Since time.Time
}

// Pull is a pull request.
type Pull struct {
	Number      int
	Title, Body string
	Author      User
	Open        bool
	Draft       bool
	Merged      bool
	// Base and Head are branch names. Head stays the same after its branch is deleted.
	Base, Head string
	// Fork is set if Head is in another repository.
	Fork    bool
	HeadSHA string
	// BaseSHA is a commit of the base from before the merge: the pull request's commits are those
	// that HeadSHA reaches and BaseSHA does not.
	BaseSHA string
	// MergeSHA is the base's tip just after the merge, in every style. It is empty unless Merged.
	MergeSHA string
	// Closed is zero for an open pull request.
	Created, Updated, Closed time.Time
}

// RunQuery narrows a listing of runs.
type RunQuery struct {
	// Since ends the listing at the first page that reaches back before it; older runs on that page
	// are listed too. The zero time reads the newest page alone, in one request.
	Since time.Time
}

// Run is one run of a workflow. Gitea shows writers only the jobs that a runner has taken, so there
// a queued run is not listed, and a run looks completed while its next job waits for a runner.
type Run struct {
	// Number is the job's GITHUB_RUN_NUMBER. With Workflow it identifies the run, and it rises with time.
	Number int64
	// Workflow is the file's name, with no folder.
	Workflow string
	Branch   string
	SHA      string
	// Event is what started it, such as "push" or "workflow_dispatch".
	Event string
	Title string
	// Conclusion is empty until the run has completed.
	Conclusion Conclusion
	// URL is the run's page.
	URL string
	// Started is zero while the run is queued.
	Started, Updated time.Time
}

// Conclusion is how a run ended.
type Conclusion string

// The conclusions. A run that timed out or could not start has failed.
const (
	RunSucceeded Conclusion = "success"
	RunFailed    Conclusion = "failure"
	RunCancelled Conclusion = "cancelled"
	RunSkipped   Conclusion = "skipped"
)
