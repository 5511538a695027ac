package github

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

type issue struct {
	sdk.Issue
	via
	// Pull takes the place of the SDK's field, which lacks the time.
	Pull *struct {
		MergedAt *time.Time `json:"merged_at"`
	} `json:"pull_request"`
}

func (i *issue) neutral() forge.Issue {
	out := forge.Issue{
		Number:    i.GetNumber(),
		Title:     i.GetTitle(),
		Body:      i.GetBody(),
		Author:    i.author(i.User),
		Open:      i.GetState() == "open",
		IsPull:    i.Pull != nil,
		Merged:    i.Pull != nil && i.Pull.MergedAt != nil,
		Comments:  i.GetComments(),
		Labels:    convert(i.Labels, (*sdk.Label).GetName),
		Assignees: convert(i.Assignees, (*sdk.User).GetLogin),
		Created:   i.GetCreatedAt().Time,
		Updated:   i.GetUpdatedAt().Time,
	}
	if !out.Open {
		out.Closed = i.GetClosedAt().Time
	}
	return out
}

func (r *repo) Issue(ctx context.Context, number int) (forge.Issue, error) {
	var found issue
	err := r.get(ctx, r.path("/issues/%d", number), &found)
	if err == nil && !isRepo(found.GetRepositoryURL(), r.Name()) {
		// GitHub redirects both for a renamed repository and for an issue that was moved to another.
		var info forge.RepoInfo
		info, err = r.Info(ctx)
		if err == nil && !isRepo(found.GetRepositoryURL(), info.Name) {
			err = &forge.Error{Kind: forge.ErrNotFound, Cause: "the issue was moved to another repository"}
		}
	}
	if err != nil {
		return forge.Issue{}, forge.Wrap(err, "read %s#%d", r.Name(), number)
	}
	return found.neutral(), nil
}

func isRepo(apiURL string, name forge.RepoName) bool {
	return apiURL == "" || strings.HasSuffix(strings.ToLower(apiURL), "/repos/"+name.Key())
}

func (r *repo) Issues(ctx context.Context, q forge.IssueQuery) ([]forge.Issue, error) {
	issues, err := r.issuesAndPulls(ctx, q)
	issues = slices.DeleteFunc(issues, func(i forge.Issue) bool { return i.IsPull })
	return issues, forge.Wrap(err, "list the issues of %s", r.Name())
}

func (r *repo) NewestIssues(ctx context.Context) ([]forge.Issue, error) {
	var listed []*issue
	err := r.get(ctx, r.path("/issues?state=all&per_page=%d", pageSize), &listed)
	issues := slices.DeleteFunc(convert(listed, (*issue).neutral), func(i forge.Issue) bool { return i.IsPull })
	return issues, forge.Wrap(err, "list the issues of %s", r.Name())
}

func (r *repo) UpdatedIssues(ctx context.Context, since time.Time) ([]forge.Issue, error) {
	issues, err := r.issuesAndPulls(ctx, forge.IssueQuery{Since: since})
	return issues, forge.Wrap(err, "list the recently updated issues of %s", r.Name())
}

func (r *repo) issuesAndPulls(ctx context.Context, q forge.IssueQuery) ([]forge.Issue, error) {
	query := url.Values{"state": {"all"}}
	if q.OpenOnly {
		query.Set("state", "open")
	}
	if q.Label != "" && !strings.Contains(q.Label, ",") { // a comma parts names
		query.Set("labels", q.Label)
	}
	listed, err := list[*issue](ctx, r.session, r.path("/issues"), sinceHour(query, q.Since))
	issues := slices.DeleteFunc(convert(listed, (*issue).neutral), func(i forge.Issue) bool {
		// GitHub ignores the letter case of a label.
		labelled := q.Label == "" || slices.ContainsFunc(i.Labels, func(name string) bool { return strings.EqualFold(name, q.Label) })
		return !labelled || before(i.Updated, q.Since)
	})
	slices.SortStableFunc(issues, func(a, b forge.Issue) int { return a.Number - b.Number })
	return slices.CompactFunc(issues, func(a, b forge.Issue) bool { return a.Number == b.Number }), err
}

// before compares a time of GitHub's, which is in whole seconds, with one that may not be.
func before(at, since time.Time) bool { return at.Before(since.Truncate(time.Second)) }

// sameText allows for GitHub trimming a text.
func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

func (r *repo) CreateIssue(ctx context.Context, title, body string) (forge.Issue, error) {
	since := time.Now().Add(-10 * time.Minute) // room for clocks that disagree
	made, err := transport.Once(ctx, r.retry, func() (forge.Issue, error) {
		var made issue
		err := r.post(ctx, r.path("/issues"), sdk.IssueRequest{Title: &title, Body: &body}, &made)
		return made.neutral(), err
	}, func() (forge.Issue, bool, error) {
		recent, err := r.Issues(ctx, forge.IssueQuery{OpenOnly: true, Since: since})
		for _, i := range slices.Backward(recent) {
			if sameText(i.Title, title) && sameText(i.Body, body) {
				return i, true, nil
			}
		}
		return forge.Issue{}, false, err
	})
	return made, forge.Wrap(err, "open an issue in %s", r.Name())
}

func (r *repo) EditIssue(ctx context.Context, number int, edit forge.IssueEdit) error {
	req, verb := &sdk.IssueRequest{Body: edit.Body}, "edit"
	if edit.Title != "" {
		req.Title = &edit.Title
	}
	if edit.Assignees != nil {
		req.Assignees = &edit.Assignees
	}
	if edit.Open != nil {
		req.State, verb = new("closed"), "close"
		if *edit.Open {
			req.State, verb = new("open"), "reopen"
		}
	}
	_, _, err := r.sdk().Issues.Edit(ctx, r.owner, r.name, number, req)
	return forge.Wrap(err, "%s %s#%d", verb, r.Name(), number)
}

// Blockers is always empty: on GitHub no dependency keeps an issue from being closed.
func (r *repo) Blockers(context.Context, int) ([]forge.Issue, error) { return nil, nil }
