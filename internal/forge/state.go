package forge

import (
	"context"
	"errors"
)

// ErrOvertaken ends a request whose repeat was no longer wanted.
var ErrOvertaken = errors.New("no longer wanted")

type recheckKey struct{}

// Recheck asks the context's owner, if it wishes, whether a request with an unclear outcome is to be
// repeated. It is ErrOvertaken if not.
func Recheck(ctx context.Context) error {
	if recheck, ok := ctx.Value(recheckKey{}).(func() error); ok {
		return recheck()
	}
	return nil
}

// SetOpen closes or reopens an issue, on the strength of a timeline that the caller has read. If a
// reply is lost, the request is repeated only while no close or reopen has joined that timeline: a
// person may have answered the first one already.
func SetOpen(ctx context.Context, issues Issues, number int, open bool, seen []TimelineEvent) error {
	return EditState(ctx, issues, number, IssueEdit{Open: &open}, seen)
}

// EditState is SetOpen for an edit that changes more than the state.
func EditState(ctx context.Context, issues Issues, number int, edit IssueEdit, seen []TimelineEvent) error {
	guarded := context.WithValue(ctx, recheckKey{}, func() error {
		now, err := issues.Timeline(ctx, number)
		if err == nil && flips(now) > flips(seen) {
			return ErrOvertaken
		}
		return err
	})
	return Ignore(issues.EditIssue(guarded, number, edit), ErrOvertaken)
}

// Flips reports whether the event closed or reopened the issue.
func (e TimelineEvent) Flips() bool { return e.Kind == Closed || e.Kind == Reopened }

func flips(timeline []TimelineEvent) (n int) {
	for _, e := range timeline {
		if e.Flips() {
			n++
		}
	}
	return n
}
