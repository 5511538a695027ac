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
	issues map[int]filed
	// read is when the last listing began, or zero. complete is set once closed issues have been listed.
	read     time.Time
	complete bool
}

type filed struct {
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
	for _, issue := range issues {
		if err := x.note(ctx, v, issue); err != nil {
			return err
		}
	}
	x.read, x.complete = v.Refs.At, x.complete || q == forge.IssueQuery{}
	return nil
}

// note passes over outsiders' issues, with which anyone could otherwise swallow a cause's reports.
func (x *index) note(ctx context.Context, v *view.View, issue forge.Issue) error {
	key := parsePage(issue.Body).key
	if m := inTitle.FindStringSubmatch(issue.Title); key == "" && m != nil {
		key = Cause{Subsystem: m[1], Kind: m[2]}.key()
	}
	if key == "" {
		delete(x.issues, issue.Number)
		return nil
	}
	trusted, err := v.Voice.Trusts(ctx, issue.Author)
	if trusted {
		x.add(issue.Number, filed{key: key, open: issue.Open})
	}
	return err
}

func (x *index) add(number int, f filed) {
	if x.issues == nil {
		x.issues = map[int]filed{}
	}
	x.issues[number] = f
}

func (x *index) numbers(want filed) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(x.issues)), func(n int) bool { return x.issues[n] != want })
}

// find reads a cause's issue as it is now: the oldest open one, else if closed ones count the newest
// of those. Its Number is 0 if there is none. twins are the other open ones.
func (x *index) find(ctx context.Context, v *view.View, cause Cause, closedToo bool) (issue forge.Issue, twins []int, err error) {
	for {
		open, closed := x.numbers(filed{cause.key(), true}), x.numbers(filed{cause.key(), false})
		number := 0
		switch {
		case len(open) > 0:
			number, twins = open[0], open[1:]
		case !closedToo:
		case !x.complete:
			if err := x.list(ctx, v, forge.IssueQuery{}); err != nil {
				return forge.Issue{}, nil, err
			}
			continue
		case len(closed) > 0:
			number, twins = closed[len(closed)-1], nil
		}
		if number == 0 {
			return forge.Issue{}, nil, nil
		}
		listed := x.issues[number]
		if issue, err = v.Repo.Issue(ctx, number); errors.Is(err, forge.ErrNotFound) {
			delete(x.issues, number)
			continue
		}
		if err == nil {
			err = x.note(ctx, v, issue)
		}
		if err != nil || x.issues[number] == listed {
			return issue, twins, err
		}
	}
}
