package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
	"landfall/internal/lazy"
)

var (
	eventEnding = lazy.Compile(` \((push|release|pull_request[a-z_]*)\)$`)
	jobPage     = lazy.Compile(`^/actions/runs/(\d{1,18})/jobs/(\d{1,9})$`)
)

// Checks leaves it to Gitea which statuses are the latest: from 1.27 on, two workflows may share a context.
func (r *repo) Checks(ctx context.Context, sha string) ([]forge.Check, error) {
	listed, err := listIn(ctx, r.client, r.under("/commits/"+url.PathEscape(sha)+"/status"),
		func(combined struct{ Statuses []*sdk.Status }) []*sdk.Status { return combined.Statuses })
	slices.SortFunc(listed, func(a, b *sdk.Status) int { return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(a.ID, b.ID)) })
	checks := convert(listed, func(s *sdk.Status) forge.Check { return r.check(sha, s) })
	return checks, forge.Wrap(err, "list the checks of %s in %s", forge.Short(sha), r.Name())
}

func (r *repo) check(sha string, s *sdk.Status) forge.Check {
	c := forge.Check{
		Name: eventEnding().ReplaceAllString(s.Context, ""), Context: s.Context, State: forge.CheckState(string(s.State)),
		Description: s.Description, URL: s.TargetURL, Updated: s.Created, SHA: sha,
	}
	c.Cancelled = c.State == forge.Failure && (s.Description == "Has been cancelled" || strings.HasPrefix(s.Description, "Canceled after"))
	// A job's address has no host, and starts with the folder that Gitea is served from.
	if base, err := url.Parse(r.client.url); err == nil && strings.HasPrefix(c.URL, "/") {
		c.URL = base.Scheme + "://" + base.Host + c.URL
	}
	return c
}

// CheckLog takes only two numbers from the check's address, and asks this repository for them.
func (r *repo) CheckLog(ctx context.Context, check forge.Check) (string, error) {
	page, ours := strings.CutPrefix(strings.ToLower(check.URL), strings.ToLower(r.Links().Home()))
	numbers := jobPage().FindStringSubmatch(page)
	if !ours || numbers == nil {
		return "", nil
	}
	address, err := r.logAddress(ctx, check.SHA, numbers[1], numbers[2])
	var raw []byte
	if err == nil {
		raw, err = transport.Download{Tail: forge.RawLog}.Get(ctx, r.client.http, address)
	}
	if refused(err) || errors.Is(err, forge.ErrStray) { // the download from the web page refuses in HTML
		err = nil
	}
	return forge.LogEnd(raw), forge.Wrap(err, "read the log of %s in %s", check.Context, r.Name())
}

// logAddress knows two ways. From Gitea 1.26 on, a job's page is named by the job's id, which the API takes.
// Before, it is named by the run's number and the job's place in it, and only an owner may look the id up.
// What is left is the page's own download, which takes no token and so serves a public repository only.
func (r *repo) logAddress(ctx context.Context, sha, run, job string) (string, error) {
	software, err := r.Software(ctx)
	if err != nil {
		return "", err
	}
	id := job
	switch {
	case software.Product != forge.GiteaProduct, software.Before(forge.GiteaProduct, "1.25"):
		id = ""
	case software.Before(forge.GiteaProduct, "1.26"):
		id, err = r.jobID(ctx, sha, run, job)
	}
	if id == "" {
		return fmt.Sprintf("%s/actions/runs/%s/jobs/%s/logs", r.Links().Home(), run, job), err
	}
	return r.client.url + "/api/v1" + r.under("/actions/jobs/"+id+"/logs"), nil
}

// jobID is "" for a token that may not list runs.
func (r *repo) jobID(ctx context.Context, sha, run, job string) (string, error) {
	type withPage struct {
		ID  int64  `json:"id"`
		URL string `json:"html_url"`
	}
	type reply struct {
		Runs []withPage `json:"workflow_runs"`
		Jobs []withPage `json:"jobs"`
	}
	find := func(list, page string) (string, error) {
		all, err := listIn(ctx, r.client, r.under(list), func(got reply) []withPage { return append(got.Runs, got.Jobs...) })
		if i := slices.IndexFunc(all, func(item withPage) bool { return strings.HasSuffix(item.URL, page) }); i >= 0 {
			return strconv.FormatInt(all[i].ID, 10), nil
		}
		return "", forge.Ignore(err, forge.ErrForbidden)
	}
	runID, err := find("/actions/runs?head_sha="+url.QueryEscape(sha), "/runs/"+run)
	if runID == "" {
		return "", err
	}
	return find("/actions/runs/"+runID+"/jobs", "/jobs/"+job)
}
