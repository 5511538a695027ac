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
	"strings"
	"time"

	"landfall/internal/forge"
)

// Runs reads the list of runs, which also has those that no runner has taken. Where the forge is too
// old to show that to this token, it goes by the tasks.
func (r *repo) Runs(ctx context.Context, q forge.RunQuery) ([]forge.Run, error) {
	runs, err := r.runs(ctx, q)
	return runs, forge.Wrap(err, "list the workflow runs of %s", r.Name())
}

func (r *repo) runs(ctx context.Context, q forge.RunQuery) ([]forge.Run, error) {
	memory, list := &r.client.memory, r.Name().Key()+"/actions/runs"
	if !memory.wasRefused(list) {
		runs, err := r.listedRuns(ctx, q)
		if _, tooOld := r.lacksRoute(ctx, err, forge.FeatureEveryRun); !tooOld && !refused(err) {
			return runs, err
		}
		memory.noteRefused(list)
	}
	runs, err := r.runsFromTasks(ctx, q)
	if software, tooOld := r.lacksRoute(ctx, err, forge.FeatureRunList); tooOld {
		err = &forge.Error{
			Kind: forge.ErrForbidden, Cause: software.String() + " shows no runs to any token",
			Mend: "upgrade it to " + software.Oldest(forge.FeatureRunList) + " or later",
		}
	}
	return runs, err
}

// lacksRoute reports whether a 404 is that of a forge too old for a feature. By itself it looks like a proxy's.
func (r *repo) lacksRoute(ctx context.Context, err error, feature forge.Feature) (forge.Software, bool) {
	if forge.StatusOf(err) != http.StatusNotFound {
		return forge.Software{}, false
	}
	software, err := r.Software(ctx)
	return software, err == nil && software.Lacks(feature)
}

func refused(err error) bool {
	return errors.Is(err, forge.ErrForbidden) || errors.Is(err, forge.ErrNotFound)
}

// listedRun is a run as Gitea lists it, or as Forgejo does. No key means one thing here and another there.
type listedRun struct {
	Status string `json:"status"`
	Event  string `json:"event"`
	URL    string `json:"html_url"`
	giteaRun
	forgejoRun
}

type giteaRun struct {
	Number int64 `json:"run_number"`
	// Path is FILE@REF.
	Path        string    `json:"path"`
	Branch      string    `json:"head_branch"`
	HeadSHA     string    `json:"head_sha"`
	Display     string    `json:"display_title"`
	Conclusion  string    `json:"conclusion"`
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
}

type forgejoRun struct {
	Index     int64     `json:"index_in_repo"`
	Workflow  string    `json:"workflow_id"`
	Ref       string    `json:"prettyref"`
	CommitSHA string    `json:"commit_sha"`
	Title     string    `json:"title"`
	Trigger   string    `json:"trigger_event"`
	Started   time.Time `json:"started"`
	Updated   time.Time `json:"updated"`
}

func (r *repo) run(l listedRun) forge.Run {
	file, _, _ := strings.Cut(l.Path, "@")
	run := forge.Run{
		Number: cmp.Or(l.Number, l.Index), Workflow: path.Base(cmp.Or(file, l.Workflow)), Branch: cmp.Or(l.Branch, l.Ref),
		SHA: cmp.Or(l.HeadSHA, l.CommitSHA), Event: cmp.Or(l.Trigger, l.Event), Title: cmp.Or(l.Display, l.Title),
		URL: r.runPage(l.URL), Started: latest(l.StartedAt, l.Started), Updated: latest(l.StartedAt, l.CompletedAt, l.Updated),
	}
	switch conclusion := forge.Conclusion(cmp.Or(l.Conclusion, l.Status)); conclusion {
	case forge.RunSucceeded, forge.RunFailed, forge.RunCancelled, forge.RunSkipped:
		run.Conclusion = conclusion
	}
	return run
}

// runPage keeps to the operator's address of the forge, which the forge's own may differ from.
func (r *repo) runPage(given string) string {
	return r.Links().Home() + "/actions/runs/" + url.PathEscape(path.Base(given))
}

// latest passes over unset times, which come as 1970.
func latest(times ...time.Time) time.Time {
	if newest := slices.MaxFunc(times, time.Time.Compare); newest.Unix() > 0 {
		return newest
	}
	return time.Time{}
}

// runsPage also returns how many runs there are in all.
func (r *repo) runsPage(ctx context.Context, page int) ([]forge.Run, int, error) {
	var listed struct {
		Total int         `json:"total_count"`
		Runs  []listedRun `json:"workflow_runs"`
	}
	err := r.get(ctx, fmt.Sprintf("/actions/runs?exclude_pull_requests=true&page=%d&limit=%d", page, pageSize), &listed)
	return convert(listed.Runs, r.run), listed.Total, err
}

func newestFirst(a, b forge.Run) int { return cmp.Compare(b.Number, a.Number) }

func (r *repo) listedRuns(ctx context.Context, q forge.RunQuery) ([]forge.Run, error) {
	runs, total, err := r.runsPage(ctx, 1)
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	pages := (total + len(runs) - 1) / len(runs)
	// Forgejo 12 asks its database for no order, which mostly gives the oldest first. Then the newest
	// are on the last pages, and the tasks make up for those that the database puts elsewhere.
	ordered := slices.IsSortedFunc(runs, newestFirst)
	page := runs
	for n := 1; n < pages && (!ordered && n == 1 || !reachesBack(page, q.Since)); n++ {
		next := n + 1
		if !ordered {
			next = pages + 1 - n
		}
		if page, _, err = r.runsPage(ctx, next); err != nil {
			return nil, err
		}
		runs = append(runs, page...)
	}
	if !ordered && pages > 1 {
		taken, err := r.runsFromTasks(ctx, q)
		if err != nil {
			return nil, err
		}
		runs = append(runs, taken...)
	}
	slices.SortStableFunc(runs, newestFirst)
	return slices.CompactFunc(runs, func(a, b forge.Run) bool { return a.Number == b.Number }), nil
}

// reachesBack reports whether a page ends a listing. A run that waits for a runner has no time to tell by.
func reachesBack(page []forge.Run, since time.Time) bool {
	return since.IsZero() || len(page) == 0 || slices.ContainsFunc(page, func(run forge.Run) bool {
		began := cmp.Or(run.Started, run.Updated)
		return !began.IsZero() && began.Before(since)
	})
}
