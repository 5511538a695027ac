package gitea

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
)

// timelineEntry is decoded here because the SDK's type fails on a label event.
type timelineEntry struct {
	ID        int64      `json:"id"`
	Type      string     `json:"type"`
	User      *sdk.User  `json:"user"`
	Body      string     `json:"body"`
	Created   time.Time  `json:"created_at"`
	Updated   time.Time  `json:"updated_at"`
	SHA       string     `json:"ref_commit_sha"`
	RefAction string     `json:"ref_action"`
	Label     *sdk.Label `json:"label"`
	RefIssue  *sdk.Issue `json:"ref_issue"`
	Review    int64      `json:"review_id"`
}

// Gitea cuts a page of the timeline first, and then drops from it what the token may not see, such as a
// reference from a private repository. So neither a short page nor an empty one is the end, and no header
// says what is. The issue does: every entry moves its time of update.
const (
	// shortPage is so few entries that only a long run of hidden ones could make such a page of a full one.
	shortPage = 20
	// After so many empty pages in a row the timeline is over: if only its last update is unexplained,
	// as by an edit, and if it also lacks a comment or the issue's state, as when the issue was imported.
	emptyIfAgreeing, emptyIfNot = 2, 10
)

func (r *repo) Timeline(ctx context.Context, number int) ([]forge.TimelineEvent, error) {
	issue, err := r.Issue(ctx, number)
	if err != nil {
		return nil, err
	}
	return r.TimelineOf(ctx, issue)
}

func (r *repo) timelineEntries(ctx context.Context, issue forge.Issue) ([]timelineEntry, error) {
	return readTimeline(issue, func(page int) (entries []timelineEntry, err error) {
		err = r.get(ctx, paged(fmt.Sprintf("/issues/%d/timeline", issue.Number), page), &entries)
		return entries, err
	})
}

func (r *repo) TimelineOf(ctx context.Context, issue forge.Issue) ([]forge.TimelineEvent, error) {
	entries, err := r.timelineEntries(ctx, issue)
	if err != nil {
		return nil, forge.Wrap(r.unlessMissing(ctx, issue.Number, err), "read the timeline of %s#%d", r.Name(), issue.Number)
	}
	var events []forge.TimelineEvent
	for _, entry := range entries {
		if event := r.timelineEvent(entry); event.Kind != "" {
			events = append(events, event)
		}
	}
	return events, nil
}

func readTimeline(issue forge.Issue, read func(page int) ([]timelineEntry, error)) ([]timelineEntry, error) {
	var all []timelineEntry
	known := map[int64]bool{}
	for page, empty := 1, 0; ; page++ {
		entries, err := read(page)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e timelineEntry) bool { return known[e.ID] })
		for _, entry := range entries {
			known[entry.ID] = true
		}
		all = append(all, entries...)
		empty++
		if len(entries) > 0 {
			empty = 0
		}
		latest := issue.Created
		if len(all) > 0 {
			latest = all[len(all)-1].Created
		}
		agrees := agreesWith(issue, all)
		switch {
		case len(entries) >= shortPage:
		case latest.After(issue.Updated) && empty > 0, agrees && !latest.Before(issue.Updated):
			return all, nil
		case agrees && empty >= emptyIfAgreeing, empty >= emptyIfNot:
			return all, nil
		}
	}
}

// agreesWith reports whether entries hold all of an issue's comments, and leave it in its state.
func agreesWith(issue forge.Issue, entries []timelineEntry) bool {
	comments, open := 0, true
	for _, entry := range entries {
		switch entry.Type {
		case "comment", "review":
			comments++
		case "close", "merge_pull":
			open = false
		case "reopen":
			open = true
		}
	}
	return comments >= issue.Comments && open == issue.Open
}

func (r *repo) timelineEvent(entry timelineEntry) forge.TimelineEvent {
	event := forge.TimelineEvent{ID: entry.ID, Actor: user(entry.User), At: entry.Created}
	switch entry.Type {
	case "comment":
		event.Kind, event.Body, event.Updated = forge.Commented, entry.Body, entry.Updated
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
			if from.Repository != nil &&
				(forge.RepoName{Owner: from.Repository.Owner, Name: from.Repository.Name}).Key() == r.Name().Key() {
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
