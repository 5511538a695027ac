package gitea

import (
	"context"
	"net/http"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func issue(i *sdk.Issue) forge.Issue {
	out := forge.Issue{
		Number:    int(i.Index),
		Title:     i.Title,
		Body:      i.Body,
		Author:    user(i.Poster),
		Open:      i.State == sdk.StateOpen,
		IsPull:    i.PullRequest != nil,
		Merged:    i.PullRequest != nil && i.PullRequest.HasMerged,
		Comments:  i.Comments,
		Labels:    convert(i.Labels, func(l *sdk.Label) string { return l.Name }),
		Assignees: convert(i.Assignees, login),
		Created:   i.Created,
		Updated:   i.Updated,
	}
	if i.Closed != nil && !out.Open {
		out.Closed = *i.Closed
	}
	return out
}

func (r *repo) Issue(ctx context.Context, number int) (forge.Issue, error) {
	found, _, err := r.sdk(ctx).GetIssue(r.owner, r.name, int64(number))
	if err != nil {
		return forge.Issue{}, forge.Wrap(err, "read %s#%d", r.Name(), number)
	}
	return issue(found), nil
}

// unlessMissing tells a missing issue from a passing fault, since Gitea answers 500 for the lists of both.
func (r *repo) unlessMissing(ctx context.Context, number int, err error) error {
	if forge.StatusOf(err) == http.StatusInternalServerError {
		if _, issueErr := r.Issue(ctx, number); forge.StatusOf(issueErr) == http.StatusNotFound {
			return issueErr
		}
	}
	return err
}

func (r *repo) Issues(ctx context.Context, q forge.IssueQuery) ([]forge.Issue, error) {
	opts := sdk.ListIssueOption{State: sdk.StateAll, Type: sdk.IssueTypeIssue, Since: q.Since}
	if q.OpenOnly {
		opts.State = sdk.StateOpen
	}
	if q.Label != "" {
		opts.Labels = []string{q.Label}
	}
	listed, err := allPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		opts.ListOptions = page
		return r.sdk(ctx).ListRepoIssues(r.owner, r.name, opts)
	})
	// For a label that does not exist, Gitea lists every issue.
	issues := slices.DeleteFunc(convert(listed, issue), func(i forge.Issue) bool { return q.Label != "" && !i.HasLabel(q.Label) })
	slices.SortFunc(issues, func(a, b forge.Issue) int { return a.Number - b.Number })
	issues = slices.CompactFunc(issues, func(a, b forge.Issue) bool { return a.Number == b.Number })
	return issues, forge.Wrap(err, "list the issues of %s", r.Name())
}

func (r *repo) NewestIssues(ctx context.Context) ([]forge.Issue, error) {
	opts := sdk.ListIssueOption{ListOptions: sdk.ListOptions{Page: 1, PageSize: pageSize}, State: sdk.StateAll, Type: sdk.IssueTypeIssue}
	listed, _, err := r.sdk(ctx).ListRepoIssues(r.owner, r.name, opts)
	return convert(listed, issue), forge.Wrap(err, "list the issues of %s", r.Name())
}

// MergedPulls goes by the list of issues, since that of pull requests opens the git repository for each.
func (r *repo) MergedPulls(ctx context.Context, since time.Time) ([]forge.Issue, error) {
	listed, err := allPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		opts := sdk.ListIssueOption{ListOptions: page, State: sdk.StateClosed, Type: sdk.IssueTypePull, Since: since}
		return r.sdk(ctx).ListRepoIssues(r.owner, r.name, opts)
	})
	merged := slices.DeleteFunc(convert(listed, issue), func(i forge.Issue) bool { return !i.Merged })
	return merged, forge.Wrap(err, "list the merged pull requests of %s", r.Name())
}

func (r *repo) CreateIssue(ctx context.Context, title, body string) (forge.Issue, error) {
	since := time.Now().Add(-10 * time.Minute) // room for clocks that disagree
	made, err := transport.Once(ctx, r.client.retry, func() (forge.Issue, error) {
		made, _, err := r.sdk(ctx).CreateIssue(r.owner, r.name, sdk.CreateIssueOption{Title: title, Body: body})
		if err != nil {
			return forge.Issue{}, err
		}
		return issue(made), nil
	}, func() (forge.Issue, bool, error) {
		recent, err := r.Issues(ctx, forge.IssueQuery{OpenOnly: true, Since: since})
		for _, i := range slices.Backward(recent) {
			if i.Title == title && i.Body == body {
				return i, true, nil
			}
		}
		return forge.Issue{}, false, err
	})
	return made, forge.Wrap(err, "open an issue in %s", r.Name())
}

func (r *repo) EditIssue(ctx context.Context, number int, edit forge.IssueEdit) error {
	opts, verb := sdk.EditIssueOption{Title: edit.Title, Body: edit.Body, Assignees: edit.Assignees}, "edit"
	if edit.Open != nil {
		opts.State, verb = new(sdk.StateClosed), "close"
		if *edit.Open {
			opts.State, verb = new(sdk.StateOpen), "reopen"
		}
	}
	_, _, err := r.sdk(ctx).EditIssue(r.owner, r.name, int64(number), opts)
	return forge.Wrap(err, "%s %s#%d", verb, r.Name(), number)
}

func (r *repo) Blockers(ctx context.Context, number int) ([]forge.Issue, error) {
	listed, err := allPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return r.sdk(ctx).ListIssueDependencies(r.owner, r.name, int64(number), sdk.ListIssueDependenciesOptions{ListOptions: page})
	})
	open := slices.DeleteFunc(convert(listed, issue), func(i forge.Issue) bool { return !i.Open })
	// 404 means that dependencies are switched off. If it does not, the close is refused and nothing is lost.
	if forge.StatusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return open, forge.Wrap(err, "list the dependencies of %s#%d", r.Name(), number)
}

func (r *repo) UpdatedIssues(ctx context.Context, since time.Time) ([]forge.Issue, error) {
	listed, err := allPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return r.sdk(ctx).ListRepoIssues(r.owner, r.name, sdk.ListIssueOption{ListOptions: page, State: sdk.StateAll, Since: since})
	})
	return convert(listed, issue), forge.Wrap(err, "list the recently updated issues of %s", r.Name())
}
