package gitea

import (
	"context"
	"errors"
	"fmt"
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
		if _, issueErr := r.Issue(ctx, number); errors.Is(issueErr, forge.ErrNotFound) {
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
	// 404 means that dependencies are switched off.
	return open, forge.Wrap(forge.Ignore(err, forge.ErrNotFound), "list the dependencies of %s#%d", r.Name(), number)
}

// timelineEntry is decoded here because the SDK's type fails on a label event.
type timelineEntry struct {
	ID        int64      `json:"id"`
	Type      string     `json:"type"`
	User      *sdk.User  `json:"user"`
	Body      string     `json:"body"`
	Created   time.Time  `json:"created_at"`
	SHA       string     `json:"ref_commit_sha"`
	RefAction string     `json:"ref_action"`
	Label     *sdk.Label `json:"label"`
	RefIssue  *sdk.Issue `json:"ref_issue"`
}

// Timeline asks for no page, which makes Gitea send all of it.
func (r *repo) Timeline(ctx context.Context, number int) ([]forge.TimelineEvent, error) {
	var entries []timelineEntry
	if _, err := r.call(ctx, http.MethodGet, fmt.Sprintf("/issues/%d/timeline", number), nil, &entries); err != nil {
		return nil, forge.Wrap(r.unlessMissing(ctx, number, err), "read the timeline of %s#%d", r.Name(), number)
	}
	var events []forge.TimelineEvent
	for _, entry := range entries {
		if event := r.timelineEvent(entry); event.Kind != "" {
			events = append(events, event)
		}
	}
	return events, nil
}

func (r *repo) timelineEvent(entry timelineEntry) forge.TimelineEvent {
	event := forge.TimelineEvent{ID: entry.ID, Actor: user(entry.User), At: entry.Created}
	switch entry.Type {
	case "comment":
		event.Kind, event.Body = forge.Commented, entry.Body
	case "close":
		event.Kind = forge.Closed
	case "reopen":
		event.Kind = forge.Reopened
	case "commit_ref":
		event.Kind, event.SHA = forge.CommitMentioned, entry.SHA
	case "add_dependency":
		event.Kind = forge.DependencyAdded
	case "pull_ref", "comment_ref":
		if from := entry.RefIssue; entry.RefAction == "closes" && from != nil && from.PullRequest != nil {
			event.Kind = forge.PullWillClose
			if from.Repository != nil && (forge.RepoName{Owner: from.Repository.Owner, Name: from.Repository.Name}).Key() == r.Name().Key() {
				event.Pull = int(from.Index)
			}
		}
	case "label":
		if entry.Label != nil {
			event.Kind, event.Label = forge.Unlabeled, entry.Label.Name
			if entry.Body == "1" {
				event.Kind = forge.Labeled
			}
		}
	}
	return event
}
