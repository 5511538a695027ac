package github

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
)

// run adds the path, which the SDK's type lacks.
type run struct {
	sdk.WorkflowRun
	Path string `json:"path"`
}

type runPage struct {
	Runs []*run `json:"workflow_runs"`
}

func (r *repo) Runs(ctx context.Context, q forge.RunQuery) ([]forge.Run, error) {
	// Pages are half the size allowed, since each run comes with two whole repositories and the newest page is read on every pass.
	query := url.Values{"exclude_pull_requests": {"true"}, "per_page": {strconv.Itoa(pageSize / 2)}}
	listed, err := listIn(ctx, r.session, r.path("/actions/runs"), query, func(page runPage) []*run { return page.Runs },
		func(read []*run) bool {
			return q.Since.IsZero() || before(read[len(read)-1].GetCreatedAt().Time, q.Since)
		})
	err = r.dropIfNoEndpoint(ctx, err, r.path("/actions/runs?per_page=1")) // a server may have no Actions
	return convert(listed, r.run), forge.Wrap(err, "list the workflow runs of %s", r.Name())
}

func (r *repo) run(in *run) forge.Run {
	file, _, _ := strings.Cut(in.Path, "@")
	out := forge.Run{
		Number: int64(in.GetRunNumber()), Workflow: path.Base(file), Branch: in.GetHeadBranch(), SHA: in.GetHeadSHA(),
		Event: in.GetEvent(), Title: in.GetDisplayTitle(), URL: fmt.Sprintf("%s/actions/runs/%d", r.Links().Home(), in.GetID()),
		Started: in.GetCreatedAt().Time, Updated: in.GetUpdatedAt().Time,
	}
	if in.GetHeadRepository().GetID() != in.GetRepository().GetID() { // a fork's branch may have the name of one of ours
		out.Branch = in.GetHeadRepository().GetOwner().GetLogin() + ":" + out.Branch
	}
	if status := in.GetStatus(); status != "completed" {
		if status != "in_progress" {
			out.Started = time.Time{}
		}
		return out
	}
	switch in.GetConclusion() {
	case "success":
		out.Conclusion = forge.RunSucceeded
	case "failure", "timed_out", "startup_failure":
		out.Conclusion = forge.RunFailed
	case "cancelled", "stale":
		out.Conclusion = forge.RunCancelled
	default:
		out.Conclusion = forge.RunSkipped
	}
	return out
}
