package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
)

func (r *repo) Dispatch(ctx context.Context, workflow, branch string, inputs map[string]string) error {
	body := struct {
		Ref    string            `json:"ref"`
		Inputs map[string]string `json:"inputs"`
	}{"refs/heads/" + branch, inputs}
	_, err := r.call(ctx, http.MethodPost, "/actions/workflows/"+url.PathEscape(path.Base(workflow))+"/dispatches", body, nil)
	if forge.StatusOf(err) == http.StatusInternalServerError && r.lacksWorkflow(ctx, branch, path.Base(workflow)) {
		// Forgejo answers 500 for that, which would pass for a run that may have started.
		err = &forge.Error{Kind: forge.ErrNotFound, Cause: "that branch has no such workflow"}
	}
	return forge.Wrap(err, "dispatch %s on %s in %s", workflow, branch, r.Name())
}

func (r *repo) lacksWorkflow(ctx context.Context, branch, file string) bool {
	return !slices.ContainsFunc([]string{".forgejo", ".gitea", ".github"}, func(folder string) bool {
		_, err := r.File(ctx, branch, folder+"/workflows/"+file)
		return !errors.Is(err, forge.ErrNotFound)
	})
}

// Runs gathers runs from their tasks, since only an owner may list the runs themselves.
func (r *repo) Runs(ctx context.Context, q forge.RunQuery) ([]forge.Run, error) {
	var tasks []*sdk.ActionTask
	for page := 1; ; page++ {
		var listed sdk.ActionTaskResponse
		if err := r.get(ctx, fmt.Sprintf("/actions/tasks?page=%d&limit=%d", page, pageSize), &listed); err != nil {
			return nil, forge.Wrap(forge.Ignore(err, forge.ErrNotFound), "list the workflow runs of %s", r.Name())
		}
		tasks = append(tasks, listed.WorkflowRuns...)
		if len(listed.WorkflowRuns) == 0 || int64(len(tasks)) >= listed.TotalCount || q.Since.IsZero() || tasks[len(tasks)-1].CreatedAt.Before(q.Since) {
			return r.runsOf(tasks), nil
		}
	}
}

func (r *repo) runsOf(tasks []*sdk.ActionTask) []forge.Run {
	slices.SortFunc(tasks, func(a, b *sdk.ActionTask) int {
		return cmp.Or(cmp.Compare(b.RunNumber, a.RunNumber), cmp.Compare(b.ID, a.ID))
	})
	// A run has the conclusion of whichever of its jobs stands latest in this list.
	weight := []forge.Conclusion{forge.RunSkipped, forge.RunSucceeded, forge.RunCancelled, forge.RunFailed, ""}
	var runs []forge.Run
	var jobs []string
	for _, t := range tasks {
		if len(runs) == 0 || runs[len(runs)-1].Number != t.RunNumber {
			jobs = nil
			runs = append(runs, forge.Run{
				Number: t.RunNumber, Workflow: t.WorkflowID, Branch: t.HeadBranch, SHA: t.HeadSHA, Event: t.Event, Title: t.DisplayTitle,
				Conclusion: forge.RunSkipped, URL: r.Links().Home() + "/actions/runs/" + url.PathEscape(path.Base(t.URL)),
			})
		}
		if slices.Contains(jobs, t.Name) { // the job has been run again since
			continue
		}
		jobs = append(jobs, t.Name)
		run, conclusion := &runs[len(runs)-1], forge.Conclusion(t.Status)
		if !slices.Contains(weight, conclusion) {
			conclusion = ""
		}
		if slices.Index(weight, conclusion) > slices.Index(weight, run.Conclusion) {
			run.Conclusion = conclusion
		}
		run.Started = t.CreatedAt
		if t.UpdatedAt.After(run.Updated) {
			run.Updated = t.UpdatedAt
		}
	}
	return runs
}
