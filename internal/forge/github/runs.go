package github

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
)

// Dispatch drops the inputs that the workflow does not declare, as Gitea does. GitHub refuses them by name.
func (r *repo) Dispatch(ctx context.Context, workflow, branch string, inputs map[string]string) error {
	body := struct {
		Ref    string            `json:"ref"`
		Inputs map[string]string `json:"inputs,omitempty"`
	}{"refs/heads/" + branch, maps.Clone(inputs)}
	to := r.path("/actions/workflows/%s/dispatches", url.PathEscape(path.Base(workflow)))
	err := r.post(ctx, to, body, nil)
	if said(err, http.StatusUnprocessableEntity, "unexpected inputs") {
		maps.DeleteFunc(body.Inputs, func(name, _ string) bool {
			return said(err, http.StatusUnprocessableEntity, strings.ToLower(strconv.Quote(name)))
		})
		err = r.post(ctx, to, body, nil)
	}
	if said(err, http.StatusUnprocessableEntity, "no ref found") {
		err = rekind(err, forge.ErrNotFound, "")
	}
	return forge.Wrap(err, "dispatch %s on %s in %s", workflow, branch, r.Name())
}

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
	return convert(listed, r.run), forge.Wrap(forge.Ignore(err, forge.ErrNotFound), "list the workflow runs of %s", r.Name())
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
