package failures

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/view"
)

// withEvents adds the runs that are known only from events. Where the list has a run too, its state is the newer.
func (m *watchMemory) withEvents(v *view.View, runs []forge.Run, events []forge.Event) []forge.Run {
	type id struct {
		workflow string
		number   int64
	}
	known := map[id]int{}
	for i, run := range m.fromEvents {
		known[id{run.Workflow, run.Number}] = i
	}
	for _, e := range events {
		run := forge.Run{
			Workflow: e.Ended.Workflow, Number: e.Ended.Number, Event: e.Ended.Event, Conclusion: e.Ended.Conclusion,
			Branch: e.Ref, SHA: e.SHA, Updated: v.Refs.At,
		}
		if i, ok := known[id{run.Workflow, run.Number}]; !ok && run.Number > 0 {
			known[id{run.Workflow, run.Number}] = len(m.fromEvents)
			m.fromEvents = append(m.fromEvents, run)
		} else if ok && m.fromEvents[i].Conclusion != run.Conclusion {
			m.fromEvents[i] = run
		}
	}
	for _, run := range runs {
		delete(known, id{run.Workflow, run.Number})
	}
	m.fromEvents = slices.DeleteFunc(m.fromEvents, func(run forge.Run) bool {
		_, unlisted := known[id{run.Workflow, run.Number}]
		return !unlisted
	})
	runs = append(runs, m.fromEvents...)
	m.fromEvents = m.fromEvents[max(0, len(m.fromEvents)-maxHeard):]
	return runs
}

// sightings sorts the runs that count by cause. A cancelled or skipped one says nothing.
func sightings(v *view.View, runs []forge.Run) map[Cause][]Sighting {
	byCause := map[Cause][]Sighting{}
	for _, run := range runs {
		failed := run.Conclusion == forge.RunFailed
		switch {
		case !failed && run.Conclusion != forge.RunSucceeded, failed && v.Refs.At.Sub(run.Updated) > maxFailureAge:
		case strings.HasPrefix(run.Event, "pull_request"): // its branch may be a fork's
		case run.Branch == "", !v.Config.Converge.Watches(run.Branch, v.Refs.Default):
		default:
			cause := Cause{Subsystem: "workflow", Kind: safePart(run.Workflow)}
			if run.Branch != v.Refs.Default {
				cause.Kind += "@" + safePart(run.Branch)
			}
			byCause[cause] = append(byCause[cause], Sighting{
				Failed: failed, Seq: run.Number, At: run.Updated, Commit: run.SHA, URL: run.URL, fromIssueEvent: run.Event == "issues",
				Message: fmt.Sprintf("Run %d of %s failed on %s.\n%s", run.Number, run.Workflow, run.Branch, run.Title),
			})
		}
	}
	return byCause
}

// unfinished looks at a run's commit statuses. Gitea lists a run as
// passed while its next job waits for a runner, or was cancelled waiting, but that job has a status.
func unfinished(ctx context.Context, v *view.View, s Sighting) (bool, error) {
	if s.URL == "" || s.Commit == "" {
		return false, nil
	}
	statuses, err := v.Repo.Statuses(ctx, s.Commit)
	if err != nil {
		if forge.Says(err, http.StatusForbidden, "not accessible") { // a job's token on GitHub, which lists runs in full
			return false, nil
		}
		return false, forge.Ignore(err, forge.ErrNotFound)
	}
	_, run, _ := strings.Cut(s.URL, "/actions/runs/")
	jobs := map[string]forge.State{}
	for _, status := range statuses {
		if strings.Contains(status.TargetURL, "/actions/runs/"+run+"/") {
			jobs[status.Context] = status.State
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(jobs)), func(state forge.State) bool {
		return state == forge.Pending || state == forge.Failure
	}), nil
}
