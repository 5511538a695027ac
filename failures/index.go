package failures

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/view"
)

// index finds failure issues by listing, since the forge's search lags. Closed issues are listed
// only for a cause that has no open one, and from then on only what has changed is read.
type index struct {
	issues map[int]indexEntry
	// read is a time up to which all changes have been listed, or zero. complete is set once closed issues have been listed.
	read     time.Time
	complete bool
}

type indexEntry struct {
	key  string
	open bool
}

// overlap covers an update that is committed some time after it is stamped.
const overlap = time.Minute

func (x *index) refresh(ctx context.Context, v *view.View) error {
	if x.read.IsZero() {
		return x.list(ctx, v, forge.IssueQuery{OpenOnly: true})
	}
	return x.list(ctx, v, forge.IssueQuery{Since: x.read.Add(-overlap)})
}

func (x *index) list(ctx context.Context, v *view.View, q forge.IssueQuery) error {
	issues, err := v.Repo.Issues(ctx, q)
	if err != nil {
		return err
	}
	// It goes by the issues' own times, since the time on the forge's replies may be a proxy's, and ahead.
	times := []time.Time{x.read, v.Refs.At.Add(-view.MaxSkew)}
	for _, issue := range issues {
		if err := x.note(ctx, v, issue); err != nil {
			return err
		}
		times = append(times, issue.Updated)
	}
	x.read = slices.MinFunc([]time.Time{v.Refs.At, slices.MaxFunc(times, time.Time.Compare)}, time.Time.Compare)
	x.complete = x.complete || q == forge.IssueQuery{}
	return nil
}

// note adds an issue to the index. An outsider's is left out, or anyone could swallow a cause's reports.
func (x *index) note(ctx context.Context, v *view.View, issue forge.Issue) error {
	key := parseBody(issue.Body).key
	if m := inTitle().FindStringSubmatch(issue.Title); key == "" && m != nil {
		key = Cause{Subsystem: m[1], Kind: m[2]}.key()
	}
	if key == "" {
		delete(x.issues, issue.Number)
		return nil
	}
	trusted, err := v.Voice.CountsSince(ctx, issue.Author, issue.Created)
	if trusted {
		x.add(issue.Number, indexEntry{key: key, open: issue.Open})
	}
	return err
}

func (x *index) add(number int, f indexEntry) {
	if x.issues == nil {
		x.issues = map[int]indexEntry{}
	}
	x.issues[number] = f
}

func (x *index) numbers(want indexEntry) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(x.issues)), func(n int) bool { return x.issues[n] != want })
}

// find reads a cause's issue as it is now: the oldest open one, or else, with closedToo, the newest closed one.
// Its Number is 0 if there is none. duplicates are the other open ones.
func (x *index) find(ctx context.Context, v *view.View, cause Cause, closedToo bool) (issue forge.Issue, duplicates []int, err error) {
	for {
		open, closed := x.numbers(indexEntry{cause.key(), true}), x.numbers(indexEntry{cause.key(), false})
		number := 0
		switch {
		case len(open) > 0:
			number, duplicates = open[0], open[1:]
		case !closedToo:
		case !x.complete:
			if err := x.list(ctx, v, forge.IssueQuery{}); err != nil {
				return forge.Issue{}, nil, err
			}
			continue
		case len(closed) > 0:
			number, duplicates = closed[len(closed)-1], nil
		}
		if number == 0 {
			return forge.Issue{}, nil, nil
		}
		listed := x.issues[number]
		issue, err = v.Repo.Issue(ctx, number)
		if errors.Is(err, forge.ErrNotFound) {
			delete(x.issues, number)
			continue
		}
		if err == nil {
			err = x.note(ctx, v, issue)
		}
		if err != nil || x.issues[number] == listed {
			return issue, duplicates, err
		}
	}
}
