package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
)

// maxRounds bounds how often one pass goes round after a landing.
const maxRounds = 20

// Outcome is what a pass has to tell beside its changes. It is valid beside an error.
type Outcome struct {
	// Baselines holds the last that was heard of each base whose proofs have failed.
	Baselines []store.Baseline
	// Warnings are for the operator.
	Warnings []string
}

// Pass brings every wave up to date with the forge, and starts those that can start. Events only
// say where to look first. A wave that fails stops no other, and a second pass changes nothing.
func (e *Engine) Pass(ctx context.Context, v *view.View, apply *change.Applier, events ...forge.Event) (Outcome, error) {
	repo := e.remember(v.Repo.Name())
	repo.mu.Lock()
	defer repo.mu.Unlock()
	s := e.open(v, apply)
	s.mem = repo.passes
	if len(events) == 0 {
		events = []forge.Event{{Kind: forge.EventTick}}
	}
	err := s.pass(ctx, events)
	state, stateErr := s.readState(ctx)
	if stateErr != nil {
		return Outcome{Warnings: s.warnings}, errors.Join(err, stateErr)
	}
	if state.Fault != nil {
		s.warn("%v", state.Fault)
	}
	return Outcome{Baselines: state.Baselines, Warnings: s.warnings}, err
}

func (s *session) pass(ctx context.Context, events []forge.Event) error {
	if s.v.Head() == "" {
		return nil
	}
	refs, at := maps.Clone(s.v.Refs.Targets), s.v.Refs.At
	todo, err := s.sweep(ctx, events)
	if err != nil {
		return err
	}
	var failures []error
	for _, issue := range sorted(todo.ready) {
		failures = append(failures, s.dispatchByLabel(ctx, issue))
	}
	ready := errors.Join(failures...)
	if s.ledger.Head() != "" || len(todo.look)+len(s.changed) > 0 {
		failures = append(failures, s.work(ctx, todo))
	}
	if ready == nil { // or the next sweep would not show the label again
		s.mem.swept, s.mem.refs, s.mem.listed = at, refs, todo.listed
	}
	return errors.Join(append(failures, s.forget(ctx))...)
}

// work looks at waves, fills the lanes, and shows the result.
func (s *session) work(ctx context.Context, todo agenda) error {
	maps.Copy(todo.look, s.changed)
	s.postponed = map[int]int{}
	for issue := range todo.look {
		s.mem.wake(issue, s.now()) // until it has been looked at
	}
	var failures []error
	for range maxRounds {
		s.merged = false
		failures = append(failures, s.round(ctx, todo))
		live, err := s.live(ctx)
		if failures, todo.look = append(failures, err), s.unsettled(live); len(todo.look) == 0 && !s.merged {
			break
		}
	}
	return errors.Join(append(failures, s.drain(ctx, todo.polls), s.schedule(ctx), s.present(ctx, todo.wide), s.launchPostponed(ctx))...)
}

// unsettled returns the waves that a round has left behind a base that it moved, or free to be brought up to date.
func (s *session) unsettled(live []store.Entry) map[int]bool {
	look := map[int]bool{}
	for _, e := range live {
		ahead, waits := s.mem.behind[e.Issue]
		if waits && !slices.ContainsFunc(live, func(other store.Entry) bool { return other.Issue == ahead && beingProved(other) }) ||
			s.merged && e.Sound() && (e.Contract.Phase == contract.Review || e.Contract.Phase == contract.Blocked) {
			look[e.Issue] = true
		}
	}
	return look
}

func (s *session) round(ctx context.Context, todo agenda) error {
	arrivals, err := s.arrivals(ctx, todo.follow)
	if err != nil {
		return err
	}
	named, err := s.concerned(ctx, arrivals)
	if err != nil {
		return err
	}
	maps.Copy(todo.look, named)
	failures := []error{s.reportTrespass(ctx, arrivals)}
	for _, issue := range sorted(todo.look) {
		delete(s.mem.due, issue)
		if err := s.tend(ctx, issue, named[issue]); err != nil {
			s.mem.wake(issue, s.now())
			delete(s.changed, issue) // its label must not claim what has not been done
			failures = append(failures, fmt.Errorf("wave %d: %w", issue, err))
		}
	}
	if err := errors.Join(append(failures, s.guardCancelled(ctx, arrivals), s.followReverts(ctx, arrivals))...); err != nil {
		return err
	}
	return s.moveCursors(ctx, arrivals)
}

// forget drops from the memory what no open wave needs.
func (s *session) forget(ctx context.Context) error {
	live, err := s.live(ctx)
	if err != nil {
		return err
	}
	state, err := s.readState(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(s.mem.settled, func(e ending, _ bool) bool {
		return !slices.ContainsFunc(state.Finished, func(f store.Finished) bool { return f.Owed && e == ending{f.Issue, f.Generation} })
	})
	needed := map[int]bool{}
	for _, e := range live {
		if needed[e.Issue] = true; e.Sound() {
			for _, issue := range e.Contract.Wave().After {
				needed[issue] = true
			}
		}
	}
	oldest := oldestAdmission(live, s.now())
	maps.DeleteFunc(s.mem.issues, func(issue int, _ forge.Issue) bool { return !needed[issue] })
	maps.DeleteFunc(s.mem.pulls, func(_ int, p forge.Pull) bool { return !p.Open && p.Updated.Before(oldest) })
	maps.DeleteFunc(s.mem.polled, func(issue int, _ bool) bool { return !needed[issue] })
	maps.DeleteFunc(s.mem.behind, func(issue, _ int) bool { return !needed[issue] })
	for _, texts := range []map[int]string{s.mem.tended, s.mem.shown, s.mem.waits} {
		maps.DeleteFunc(texts, func(issue int, _ string) bool { return !needed[issue] })
	}
	return nil
}

func sorted(set map[int]bool) []int { return slices.Sorted(maps.Keys(set)) }
