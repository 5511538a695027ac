package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/proof"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

const (
	// lookBack is how far a pass with no memory looks for news of finished waves.
	lookBack = 24 * time.Hour
	// strayFor is how long such a pass looks at the branch of a cancelled wave.
	strayFor = 30 * 24 * time.Hour
)

// agenda is where a pass has to look.
type agenda struct {
	// look holds waves, and ready the issues that carry the label that dispatches.
	look, ready map[int]bool
	// wide is false for a command, which looks at its own wave alone.
	wide bool
	// follow is set where convergence has just seen the watched branches.
	follow bool
	// polls is set where the runs are to be asked for, which no sweep shows.
	polls bool
	// listed is what the sweep has read.
	listed listing
}

// sweep finds what has happened since the last pass. Where nothing has, that costs one request.
func (s *session) sweep(ctx context.Context, events []forge.Event) (agenda, error) {
	woke := func(kinds ...forge.EventKind) bool {
		return slices.ContainsFunc(events, func(e forge.Event) bool { return e.Kind == forge.EventTick || slices.Contains(kinds, e.Kind) })
	}
	todo := agenda{
		look: map[int]bool{}, ready: map[int]bool{}, wide: true, listed: listing{},
		follow: woke(forge.EventPush), polls: woke(forge.EventRun, forge.EventStatus, forge.EventPull),
	}
	issues, err := s.news(ctx, events, todo.listed)
	if err != nil {
		return todo, err
	}
	live, err := s.live(ctx)
	if err != nil {
		return todo, err
	}
	pullsMoved := s.mem.cold() || slices.ContainsFunc(events, func(e forge.Event) bool { return e.Kind == forge.EventPull })
	for _, issue := range issues {
		if _, known := s.mem.issues[issue.Number]; known {
			s.mem.issues[issue.Number] = issue
		}
		delete(s.mem.shown, issue.Number)
		switch {
		case issue.IsPull:
			if pullsMoved = true; issue.Updated.Before(s.mem.pullsRead) && !s.mem.cold() { // it has shown late
				s.mem.pullsRead = issue.Updated
			}
		case issue.Open && issue.HasLabel(contract.LabelReady):
			todo.ready[issue.Number] = true
		case isLive(live, issue.Number), issue.HasLabel(contract.Landed.Label()) && (!s.mem.cold() || issue.HasLabel(contract.LabelUnverified)):
			todo.look[issue.Number] = true
		}
	}
	for _, branch := range s.movedBranches(events) {
		if wave := contract.OfBranch(branch); wave > 0 {
			todo.look[wave] = true
		}
	}
	if s.ledger.Head() == "" {
		return todo, nil
	}
	s.notePushes(events)
	s.sweepDeleted(live, events, todo)
	return todo, errors.Join(s.sweepOpen(ctx, live, events, todo), s.sweepFinished(ctx, events, issues, todo), s.sweepPulls(ctx, pullsMoved, todo))
}

func isLive(live []store.Entry, issue int) bool {
	_, found := slices.BinarySearchFunc(live, issue, func(e store.Entry, issue int) int { return e.Issue - issue })
	return found
}

// movedBranches names the branches that an event names, or that differ from the last pass.
func (s *session) movedBranches(events []forge.Event) []string {
	var names []string
	for _, e := range events {
		if e.Kind == forge.EventPush {
			names = append(names, e.Ref)
		}
	}
	for _, name := range s.v.Refs.Under("refs/heads/") {
		if !s.mem.cold() && s.mem.refs["refs/heads/"+name] != s.v.Refs.Branch(name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *session) sweepOpen(ctx context.Context, live []store.Entry, events []forge.Event, todo agenda) error {
	settings := fmt.Sprint(s.settings(), s.v.Config.Domains, s.v.Config.Converge.Branches)
	reconfigured := settings != s.mem.config
	s.mem.config = settings
	proved := slices.ContainsFunc(events, func(e forge.Event) bool { return strings.HasPrefix(e.Context, proof.ContextPrefix) })
	checked := slices.ContainsFunc(events, func(e forge.Event) bool {
		return e.Kind == forge.EventRun || e.Kind == forge.EventStatus || e.Kind == forge.EventPull
	})
	for issue, at := range s.mem.due {
		if !at.After(s.now()) {
			todo.look[issue] = true
		}
	}
	for _, e := range live {
		if e.Fault != nil {
			s.warn("%v", e.Fault)
		}
		look := reconfigured || s.mem.tended[e.Issue] != string(e.Data) || checked && s.mem.polled[e.Issue]
		if c := e.Contract; e.Sound() && !look {
			baseMoved := s.mem.refs["refs/heads/"+s.base(c)] != s.baseHead(c)
			look = baseMoved && (c.Phase == contract.Review || c.Phase == contract.Blocked) || proved && c.Phase.HoldsLocks()
			if a := c.Wave().Running(); !look && todo.polls && a != nil && a.Workflow != "" {
				run, err := s.runOf(ctx, e.Issue, a, nil)
				if err != nil {
					return err
				}
				look = run.Conclusion != ""
			}
		}
		if look {
			todo.look[e.Issue] = true
		}
	}
	return nil
}

func (s *session) sweepFinished(ctx context.Context, events []forge.Event, issues []forge.Issue, todo agenda) error {
	state, err := s.readState(ctx)
	if err != nil {
		return err
	}
	for _, f := range state.Finished {
		proved := slices.ContainsFunc(events, func(e forge.Event) bool {
			return e.SHA != "" && strings.HasPrefix(e.Context, proof.ContextPrefix) && f.Has(e.SHA)
		})
		stray := s.mem.cold() && f.Phase == contract.Cancelled && s.now().Sub(f.Ended) < strayFor && s.v.Refs.Branch(contract.Branch(f.Issue)) != ""
		if proved || stray || f.Owed && !s.mem.settled[ending{f.Issue, f.Generation}] {
			todo.look[f.Issue] = true
		}
	}
	// A worker's word after the landing may bring notes or proofs.
	for _, issue := range issues {
		if !s.mem.cold() || issue.Open || !issue.HasLabel(contract.Landed.Label()) {
			continue
		}
		comments, err := s.v.Repo.RecentComments(ctx, s.v.Refs.At.Add(-lookBack))
		for _, c := range comments {
			if w, ok := word.Parse(c); ok && slices.ContainsFunc(state.Finished, func(f store.Finished) bool {
				return f.Issue == w.Wave && !c.Created.Before(f.Ended.Add(-time.Second))
			}) {
				todo.look[w.Wave] = true
			}
		}
		return err
	}
	return nil
}

func (s *session) sweepPulls(ctx context.Context, moved bool, todo agenda) error {
	for number, p := range s.mem.pulls {
		head := s.v.Refs.Targets[pullRef(number)]
		moved = moved || p.Open && head != s.mem.refs[pullRef(number)]
	}
	if !moved {
		return nil
	}
	changed, err := s.readPulls(ctx)
	for _, p := range changed {
		issues, readErr := s.heldTo(ctx, p)
		err = errors.Join(err, readErr)
		for _, issue := range issues {
			if p.Open || !s.mem.cold() { // with no memory, the open waves are all looked at anyway
				todo.look[issue] = true
			}
		}
	}
	return err
}
