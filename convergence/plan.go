package convergence

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"landfall/internal/forge"
)

// plan makes a task of each issue that a range touches.
func (r *run) plan(ctx context.Context, on landing, s span) ([]*task, error) {
	if len(s.commits) == 0 {
		return nil, nil
	}
	rd, err := r.reading(ctx, on, s)
	if err != nil {
		return nil, err
	}
	byIssue, err := rd.touches(ctx, s, func(sha, why string) { r.warnf("commit %s is left out: %s", forge.Short(sha), why) })
	if err != nil {
		return nil, err
	}
	var tasks []*task
	for _, issue := range slices.Sorted(maps.Keys(byIssue)) {
		if on.rules.Mentions && !on.undoOnly || anyDoes(byIssue[issue], denies, fixes, reopens, reverts) {
			tasks = append(tasks, &task{issue: issue, touches: byIssue[issue]})
		}
	}
	if len(tasks) == 0 {
		return nil, nil
	}
	info, err := r.repos.Own(ctx)
	if err == nil && info.Name.Key() != r.view.Repo.Name().Key() { // timelines and links go by the present name
		r.view.Repo = r.view.Other(info.Name)
	}
	return tasks, err
}

// reading gathers what a range's messages do not say: its pull requests, and the repository's earlier names.
func (r *run) reading(ctx context.Context, on landing, s span) (*reading, error) {
	var texts []string
	for _, c := range s.commits {
		texts = append(texts, c.Message)
	}
	var ahead sync.WaitGroup
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "#") }) {
		ahead.Go(func() { _, _ = r.repos.Own(ctx) }) // whoever needs it asks again after a failure
	}
	merged, err := r.view.Repo.MergedPulls(ctx, r.mergedSince(on, s))
	ahead.Wait()
	if errors.Is(err, forge.ErrNoPulls) { // the commits' own keywords need no such right
		r.warnf("the token may not read pull requests, so the keywords in their texts are missed: " +
			"give it that right, and then run `landfall converge --from` for what has been merged")
	} else if err != nil {
		return nil, err
	}
	for _, pull := range merged {
		texts = append(texts, pull.Title, pull.Body)
	}
	r.commits.add(s.commits)
	rd := &reading{view: r.view, commits: r.commits, pulls: map[string]mergedPull{}, bySubject: map[string]forge.Commit{}}
	if rd.parser, err = r.parserFor(ctx, texts); err != nil {
		return nil, err
	}
	return rd, rd.addPulls(ctx, merged)
}

// One page of the list of issues costs about as much as reading fewIssues, and a listing by time as manyIssues.
const fewIssues, manyIssues = 3, 10

// list reads many issues at once: the newest, and then those that the push has updated, as it does on Gitea.
// An issue that it does not find, for whatever reason, is read by itself.
func (r *run) list(ctx context.Context, tasks []*task, s span) {
	unread := map[int]*task{}
	for _, t := range tasks {
		unread[t.issue] = t
	}
	take := func(issues []forge.Issue, _ error) {
		for _, issue := range issues {
			if t := unread[issue.Number]; t != nil {
				t.listed = &issue
				delete(unread, issue.Number)
			}
		}
	}
	if len(unread) >= fewIssues {
		take(r.view.Repo.NewestIssues(ctx))
	}
	if pushed := s.commits[len(s.commits)-1].Committed; len(unread) >= manyIssues && r.since().Sub(pushed) < forge.MaxClockError {
		take(r.view.Repo.Issues(ctx, forge.IssueQuery{Since: pushed}))
	}
}
