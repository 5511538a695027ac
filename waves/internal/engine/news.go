package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
)

const (
	// lag covers an update that is dated before a listing and shows only after it.
	lag = 2 * time.Minute
	// mostRelisted keeps that overlap within one page after a burst of updates.
	mostRelisted = 40
)

// listing is the recently updated issues that a pass has seen.
type listing map[int]forge.Issue

// since is where the listing after one that was made at swept begins.
func (l listing) since(swept time.Time) time.Time {
	since := swept.Add(-lag)
	var times []time.Time
	for _, issue := range l {
		times = append(times, issue.Updated)
	}
	if len(times) > mostRelisted {
		slices.SortFunc(times, time.Time.Compare)
		since = slices.MaxFunc([]time.Time{since, times[len(times)-mostRelisted-1].Add(time.Second)}, time.Time.Compare)
	}
	return slices.MinFunc([]time.Time{since, swept.Add(-time.Second)}, time.Time.Compare)
}

// shows reports whether an issue is as the listing had it. Times are in whole seconds, so one from
// the listing's last moments may hide a second update.
func (l listing) shows(issue forge.Issue, swept time.Time) bool {
	return issue.Updated.Before(swept.Add(-time.Second)) && fmt.Sprint(l[issue.Number]) == fmt.Sprint(issue)
}

// news lists the issues and pull requests that may have changed, and notes in seen all that it read.
func (s *session) news(ctx context.Context, events []forge.Event, seen listing) (issues []forge.Issue, err error) {
	if s.mem.cold() {
		issues, err = s.coldNews(ctx)
	} else {
		since := s.mem.listed.since(s.mem.swept)
		for number, issue := range s.mem.listed {
			if issue.Updated.After(s.mem.swept.Add(-lag)) {
				seen[number] = issue
			}
		}
		issues, err = s.v.Repo.UpdatedIssues(ctx, since)
		issues = slices.DeleteFunc(issues, func(issue forge.Issue) bool {
			seen[issue.Number] = issue
			return s.mem.listed.shows(issue, s.mem.swept)
		})
	}
	for _, e := range events {
		if err == nil && e.Kind == forge.EventIssue && !slices.ContainsFunc(issues, func(i forge.Issue) bool { return i.Number == e.Number }) {
			var issue forge.Issue
			if issue, err = s.v.Repo.Issue(ctx, e.Number); err == nil {
				issues = append(issues, issue)
			}
			err = forge.Ignore(err, forge.ErrNotFound)
		}
	}
	return issues, forge.Ignore(err, forge.ErrNotFound) // issues are switched off
}

func (s *session) coldNews(ctx context.Context) ([]forge.Issue, error) {
	if s.ledger.Head() == "" {
		// For a label that does not exist, Gitea would list every issue of a repository that has no use for waves.
		labels, err := s.v.Repo.Labels(ctx)
		if err != nil || !slices.ContainsFunc(labels, func(l forge.Label) bool { return l.Name == contract.LabelReady }) {
			return nil, err
		}
	}
	ready, err := s.v.Repo.Issues(ctx, forge.IssueQuery{OpenOnly: true, Label: contract.LabelReady})
	if err != nil || s.ledger.Head() == "" {
		return ready, err
	}
	landed, err := s.v.Repo.Issues(ctx, forge.IssueQuery{Label: contract.Landed.Label(), Since: s.v.Refs.At.Add(-lookBack)})
	return append(ready, landed...), err
}
