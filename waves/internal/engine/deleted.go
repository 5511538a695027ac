package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
)

// orphan cancels a wave whose issue the forge cannot find, and reports whether it did. With issues
// switched off the forge finds none, and they may come back.
func (s *session) orphan(ctx context.Context, e store.Entry) (bool, error) {
	_, err := s.v.Repo.Issues(ctx, forge.IssueQuery{Since: s.v.Refs.At})
	if errors.Is(err, forge.ErrNotFound) || err == nil && !e.Sound() {
		s.warn("the issue of wave %d cannot be found: switch issues on, or free its locks with `landfall wave cancel %[1]d`", e.Issue)
		return false, nil
	} else if err != nil {
		return false, err
	}
	if _, err := s.reread(ctx, e.Issue); !errors.Is(err, forge.ErrNotFound) {
		return err == nil, err
	}
	return true, s.abandon(ctx, e, "issue:deleted", "its issue was deleted")
}

// rollCall is how often the holders of locks are asked for their issues while others are queued.
const rollCall = 15 * time.Minute

// sweepDeleted looks for deleted issues, which no list of changes shows.
func (s *session) sweepDeleted(live []store.Entry, events []forge.Event, todo agenda) {
	due := !s.mem.cold() && s.now().Sub(s.mem.called) >= rollCall &&
		slices.ContainsFunc(live, func(e store.Entry) bool { return e.Sound() && e.Contract.Phase == contract.Queued })
	if due || s.mem.cold() {
		s.mem.called = s.now()
	}
	for _, e := range live {
		told := slices.ContainsFunc(events, func(event forge.Event) bool {
			return event.Kind == forge.EventIssue && event.Action == "deleted" && event.Number == e.Issue
		})
		if told || due && e.Sound() && e.Contract.Phase.HoldsLocks() {
			delete(s.mem.issues, e.Issue)
			todo.look[e.Issue] = true
		}
	}
}
