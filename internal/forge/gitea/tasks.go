package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
)

// runsFromTasks gathers runs from the jobs that runners have taken, which every reader may list.
func (r *repo) runsFromTasks(ctx context.Context, q forge.RunQuery) ([]forge.Run, error) {
	var tasks []*sdk.ActionTask
	for page := 1; ; page++ {
		var listed sdk.ActionTaskResponse
		if err := r.get(ctx, fmt.Sprintf("/actions/tasks?page=%d&limit=%d", page, pageSize), &listed); err != nil {
			return nil, err
		}
		tasks = append(tasks, listed.WorkflowRuns...)
		ended := len(listed.WorkflowRuns) == 0 || int64(len(tasks)) >= listed.TotalCount
		if ended || q.Since.IsZero() || tasks[len(tasks)-1].CreatedAt.Before(q.Since) {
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
				Number: t.RunNumber, Workflow: t.WorkflowID, Branch: t.HeadBranch, SHA: t.HeadSHA, Event: t.Event,
				Title: t.DisplayTitle, Conclusion: forge.RunSkipped, URL: r.runPage(t.URL),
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
