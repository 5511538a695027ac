package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
)

const (
	// lag covers an update that is dated before a listing and shows only after it.
	lag = 2 * time.Minute
	// mostRelisted keeps that overlap within one page after a burst of updates.
	mostRelisted = 40
)

// listing is the recently updated issues that a pass has seen.
type listing map[int]forge.Issue

// forgeClock is what listings have shown of the forge's own time. The time on its replies may be a proxy's,
// and ahead, so that only measures how long has gone by.
type forgeClock struct {
	// newest is the latest update that was listed, and now the least that the time was at the last listing.
	newest, now time.Time
}

// after is the clock once some issues have been listed. replied and before are the times on this reply and the last.
func (c forgeClock) after(issues []forge.Issue, replied, before time.Time) forgeClock {
	c.newest = latest(c.newest, replied.Add(-view.MaxSkew))
	for _, issue := range issues {
		c.newest = latest(c.newest, issue.Updated)
	}
	if !before.IsZero() {
		c.now = c.now.Add(replied.Sub(before))
	}
	return forgeClock{newest: earliest(c.newest, replied), now: earliest(latest(c.now, c.newest), replied)}
}

func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }
func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// since is where the next listing begins.
func (l listing) since(clock forgeClock) time.Time {
	since := clock.newest.Add(-lag)
	var times []time.Time
	for _, issue := range l {
		times = append(times, issue.Updated)
	}
	if len(times) > mostRelisted {
		slices.SortFunc(times, time.Time.Compare)
		since = latest(since, times[len(times)-mostRelisted-1].Add(time.Second))
	}
	return earliest(since, clock.now.Add(-time.Second))
}

// shows reports whether an issue is as the listing had it. Times are in whole seconds, so one from
// the listing's last moments may hide a second update.
func (l listing) shows(issue forge.Issue, clock forgeClock) bool {
	return issue.Updated.Before(clock.now.Add(-time.Second)) && fmt.Sprint(l[issue.Number]) == fmt.Sprint(issue)
}

// news lists the issues and pull requests that may have changed, and notes in seen all that it read.
func (o *Observer) news(ctx context.Context, ledger store.Snapshot, events []forge.Event, seen listing) ([]forge.Issue, error) {
	var issues []forge.Issue
	var err error
	if o.Memory.cold() {
		issues, err = o.coldNews(ctx, ledger)
	} else {
		issues, err = o.warmNews(ctx, seen)
	}
	if err != nil {
		if len(ledger.Open) == 0 { // a repository that has no use for issues has none for waves
			err = forge.Ignore(err, forge.ErrNoTracker)
		}
		return nil, err
	}
	for _, e := range events {
		if e.Kind != forge.EventIssue || slices.ContainsFunc(issues, func(i forge.Issue) bool { return i.Number == e.Number }) {
			continue
		}
		issue, err := o.Issues.Fresh(ctx, e.Number)
		if err == nil {
			issues = append(issues, issue)
		} else if forge.Ignore(err, forge.ErrNotFound) != nil {
			return nil, err
		}
	}
	return issues, nil
}

func (o *Observer) warmNews(ctx context.Context, seen listing) ([]forge.Issue, error) {
	last := o.Memory.last
	for number, issue := range last.listed {
		if !issue.Updated.Before(last.clock.newest.Add(-lag)) {
			seen[number] = issue
		}
	}
	issues, err := o.view.Repo.UpdatedIssues(ctx, last.listed.since(last.clock))
	return slices.DeleteFunc(issues, func(issue forge.Issue) bool {
		seen[issue.Number] = issue
		o.Issues.Saw(issue)
		return last.listed.shows(issue, last.clock)
	}), err
}

// coldNews reads, in a few listings, what a pass with no memory would otherwise ask for wave by wave.
func (o *Observer) coldNews(ctx context.Context, ledger store.Snapshot) ([]forge.Issue, error) {
	repo := o.view.Repo
	if o.ledger.Head() == "" {
		if has, err := o.hasLabel(ctx, contract.LabelReady); !has {
			return nil, err
		}
		return repo.Issues(ctx, forge.IssueQuery{OpenOnly: true, Label: contract.LabelReady})
	}
	ready, err := repo.Issues(ctx, forge.IssueQuery{OpenOnly: true, Label: contract.LabelReady})
	if err != nil {
		return nil, err
	}
	issues, err := repo.UpdatedIssues(ctx, o.coldReach(ledger))
	if err != nil {
		return nil, err
	}
	unlisted := map[contract.Phase]int{}
	for _, e := range ledger.Open {
		if e.Sound() && !slices.ContainsFunc(issues, func(i forge.Issue) bool { return i.Number == e.Issue }) {
			unlisted[e.Contract.Phase]++
		}
	}
	for phase, count := range unlisted {
		if count > 1 && phase != contract.Draft {
			older, err := repo.Issues(ctx, forge.IssueQuery{OpenOnly: true, Label: phase.Label()})
			if err != nil {
				return nil, err
			}
			issues = append(issues, older...)
		}
	}
	return append(ready, issues...), nil
}

// coldReach is how far back a pass with no memory lists issues and comments.
func (o *Observer) coldReach(ledger store.Snapshot) time.Time {
	return earliest(o.reach(contracts(ledger.Open)), o.view.Refs.At.Add(-lookBack))
}

func contracts(entries []store.Entry) []*contract.Contract {
	var waves []*contract.Contract
	for _, e := range entries {
		if e.Contract != nil {
			waves = append(waves, e.Contract)
		}
	}
	return waves
}

// hasLabel is asked before a listing by label: for one that does not exist, Gitea would list every issue.
func (o *Observer) hasLabel(ctx context.Context, name string) (bool, error) {
	if o.labels == nil {
		labels, err := o.view.Repo.Labels(ctx)
		if err != nil {
			return false, err
		}
		o.labels = append([]forge.Label{}, labels...)
	}
	return slices.ContainsFunc(o.labels, func(l forge.Label) bool { return l.Name == name }), nil
}
