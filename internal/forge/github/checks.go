package github

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// Checks is ErrForbidden for a token that may read neither check runs nor jobs, since a list without them would look green.
func (r *repo) Checks(ctx context.Context, sha string) ([]forge.Check, error) {
	statuses, err := r.Statuses(ctx, sha)
	if err != nil {
		return nil, err
	}
	runs, err := listIn(ctx, r.session, r.path("/commits/%s/check-runs", url.PathEscape(sha)), nil,
		func(page sdk.ListCheckRunsResults) []*sdk.CheckRun { return page.CheckRuns }, nil)
	if withheld(err) {
		runs, err = r.jobsAsChecks(ctx, sha)
	}
	if err != nil {
		return nil, forge.Wrap(asMissingRevision(err), "list the check runs of %s in %s", forge.Short(sha), r.Name())
	}
	checks := slices.Concat(convert(latestStatuses(statuses), statusCheck), convert(currentRuns(runs), runCheck))
	slices.SortStableFunc(checks, func(a, b forge.Check) int { return cmp.Compare(a.Context, b.Context) })
	return checks, nil
}

// jobsAsChecks serves a token that lacks the permission "checks". It misses the check runs of other apps.
func (r *repo) jobsAsChecks(ctx context.Context, sha string) ([]*sdk.CheckRun, error) {
	runs, err := listIn(ctx, r.session, r.path("/actions/runs"), url.Values{"head_sha": {sha}},
		func(page sdk.WorkflowRuns) []*sdk.WorkflowRun { return page.WorkflowRuns }, nil)
	if err != nil {
		return nil, err
	}
	var all []*sdk.CheckRun
	for _, run := range runs {
		// A job has the fields of its check run.
		jobs, err := listIn(ctx, r.session, r.path("/actions/runs/%d/jobs", run.GetID()), nil,
			func(page struct{ Jobs []*sdk.CheckRun }) []*sdk.CheckRun { return page.Jobs }, nil)
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			job.App = &sdk.App{Slug: new(strings.TrimSuffix(actionsLogin, botSuffix))}
		}
		all = append(all, jobs...)
	}
	return all, nil
}

func latestStatuses(statuses []forge.Status) []forge.Status {
	slices.SortFunc(statuses, func(a, b forge.Status) int { return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID)) })
	return slices.CompactFunc(statuses, func(a, b forge.Status) bool { return a.Context == b.Context })
}

// currentRuns drops a cancelled run that a later one of its name has replaced. GitHub lists the latest of
// each suite, and every workflow run is a suite of its own.
func currentRuns(runs []*sdk.CheckRun) []*sdk.CheckRun {
	return slices.DeleteFunc(slices.Clone(runs), func(run *sdk.CheckRun) bool {
		replaces := func(other *sdk.CheckRun) bool { return other.GetName() == run.GetName() && other.GetID() > run.GetID() }
		return run.GetConclusion() == "cancelled" && slices.ContainsFunc(runs, replaces)
	})
}

func statusCheck(s forge.Status) forge.Check {
	return forge.Check{
		Name: s.Context, Context: s.Context, State: forge.CheckState(string(s.State)),
		Description: s.Description, URL: s.TargetURL, Updated: s.Created,
	}
}

func runCheck(run *sdk.CheckRun) forge.Check {
	c := forge.Check{
		Name: run.GetName(), Context: run.GetName(), State: forge.CheckState(run.GetConclusion()),
		Cancelled: run.GetConclusion() == "cancelled", Description: run.GetOutput().GetTitle(), URL: run.GetHTMLURL(),
		Updated: cmp.Or(run.CompletedAt, run.StartedAt, &sdk.Timestamp{}).Time,
	}
	if run.GetApp().GetSlug()+botSuffix == actionsLogin { // a job has its check run's id
		c.Job = run.GetID()
	}
	return c
}

func (r *repo) CheckLog(ctx context.Context, check forge.Check) (string, error) {
	if check.Job == 0 {
		return "", nil
	}
	address := r.api.String() + r.path("/actions/jobs/%d/logs", check.Job)
	raw, err := transport.Download{Tail: forge.RawLog, Elsewhere: true}.Get(ctx, r.http, address)
	// The store of logs refuses in XML, which looks like a proxy's answer.
	if errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrForbidden) || errors.Is(err, forge.ErrStray) {
		err = nil
	}
	return forge.LogEnd(raw), forge.Wrap(err, "read the log of %s in %s", check.Context, r.Name())
}
