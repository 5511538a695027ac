package forge

import "time"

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
