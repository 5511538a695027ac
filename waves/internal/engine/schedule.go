package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

// ownMachine is the route of a wave that an agent has claimed. No config can have it, so such a wave
// keeps its place in the queue and is given no lane.
const ownMachine = "(own machine)"

// lane is the route whose lane a wave takes, or "".
func lane(c *contract.Contract) string {
	if c.Phase != contract.Building {
		return ""
	}
	if a := c.Wave().Running(); a != nil {
		return a.Route
	}
	return c.Ext.Activation.Builder
}

// locks is what a wave locks while it holds its locks.
func (s *session) locks(c *contract.Contract) []string {
	return schedule.Board{Shared: s.settings().Shared, Solo: s.settings().Solo}.Locks(c.Identities.Scope)
}

// board is all that a decision rests on.
func (s *session) board(ctx context.Context, live []store.Entry, state *store.State, routes *governor.State) (schedule.Board, error) {
	board := routes.Board(s.settings(), s.snapshots.Snapshot(ctx), s.now())
	for _, e := range live {
		c := e.Contract
		if c == nil {
			continue
		}
		w := c.Wave()
		wave := schedule.Wave{
			Issue: e.Issue, Scope: c.Identities.Scope, Locks: c.Phase.HoldsLocks(), Lane: lane(c), Queued: c.Phase == contract.Queued && e.Sound(),
			QueuedAt: w.QueuedAt, Priority: w.Priority, Passed: w.Passed, Held: w.Held, Route: w.Route, Difficulty: w.Difficulty,
		}
		if w.Agent != "" {
			wave.Route = ownMachine
		}
		if issue, known := s.mem.issues[e.Issue]; known && !issue.Open {
			wave.Queued = false // the next look ends it
		}
		for _, number := range w.After {
			if !wave.Queued {
				break
			}
			issue, err := s.issue(ctx, number)
			if errors.Is(err, forge.ErrNotFound) {
				s.mem.issues[number] = forge.Issue{Number: number}
			} else if err != nil {
				return board, err
			}
			if issue.Open {
				wave.After = append(wave.After, number)
			}
		}
		board.Waves = append(board.Waves, wave)
	}
	for _, d := range state.Draining {
		board.Waves = append(board.Waves, schedule.Wave{Issue: d.Issue, Lane: d.Attempt.Route, Cancelled: true})
	}
	return board, nil
}

// readBoard is the board as the ledger has it now.
func (s *session) readBoard(ctx context.Context) (schedule.Board, *governor.State, error) {
	live, err := s.live(ctx)
	if err != nil {
		return schedule.Board{}, nil, err
	}
	state, err := s.readState(ctx)
	if err != nil {
		return schedule.Board{}, nil, err
	}
	routes, err := governor.Load(ctx, s.ledger)
	if err != nil {
		return schedule.Board{}, nil, err
	}
	board, err := s.board(ctx, live, state, routes)
	return board, routes, err
}

// decide is the scheduler's plan, with the waves that agents have claimed, which need no lane.
func decide(board schedule.Board) schedule.Plan {
	board.Waves = slices.Clone(board.Waves)
	claims := schedule.Plan{Waits: map[int]schedule.Wait{}}
	for i, w := range board.Waves {
		if !w.Queued || w.Route != ownMachine || len(board.Routes) == 0 {
			continue
		}
		if start, wait := board.Claim(w.Issue); wait != nil {
			claims.Waits[w.Issue] = *wait
		} else {
			claims.Starts, board.Waves[i].Queued, board.Waves[i].Locks = append(claims.Starts, start), false, true
		}
	}
	plan := schedule.Decide(board)
	maps.Copy(plan.Waits, claims.Waits)
	plan.Starts = append(claims.Starts, plan.Starts...)
	return plan
}

// schedule starts every wave that can start, in one transition.
func (s *session) schedule(ctx context.Context) error {
	live, err := s.live(ctx)
	if err != nil || !slices.ContainsFunc(live, func(e store.Entry) bool { return e.Sound() && e.Contract.Phase == contract.Queued }) {
		return err
	}
	var started []int
	err = s.transact(ctx, func(b books) error {
		started = nil
		live, err := s.shelf.Live(ctx, b)
		if err != nil {
			return err
		}
		plan, err := s.plan(ctx, live, b)
		if err != nil || len(plan.Starts) == 0 {
			return cmp.Or(err, errNothing)
		}
		// The base is read after the locks and issues, so that it holds the work that was waited for.
		if err := s.v.Refresh(ctx); err != nil {
			return err
		}
		started, err = s.record(ctx, live, plan.Starts, b)
		return err
	})
	if err != nil {
		return err
	}
	var failures []error
	for _, issue := range started {
		s.changed[issue] = true
		if err := s.launchWave(ctx, issue); err != nil {
			delete(s.changed, issue)
			failures = append(failures, fmt.Errorf("wave %d: %w", issue, err))
		}
	}
	if live, err = s.live(ctx); err == nil && slices.ContainsFunc(live, func(e store.Entry) bool {
		return slices.Contains(started, e.Issue) && e.Sound() && e.Contract.Phase == contract.Blocked
	}) {
		err = s.schedule(ctx) // a wave that could not start has freed its locks
	}
	return errors.Join(append(failures, err)...)
}

func (s *session) plan(ctx context.Context, live []store.Entry, b books) (schedule.Plan, error) {
	for listened := false; ; {
		board, err := s.board(ctx, live, b.state, b.routes)
		if err != nil {
			return schedule.Plan{}, err
		}
		plan, settled := decide(board), true
		for _, start := range plan.Starts {
			if _, known := s.mem.issues[start.Issue]; known {
				continue
			}
			if _, err := s.reread(ctx, start.Issue); errors.Is(err, forge.ErrNotFound) {
				s.mem.issues[start.Issue] = forge.Issue{Number: start.Issue}
			} else if err != nil {
				return plan, err
			}
			settled = settled && s.mem.issues[start.Issue].Open
		}
		if settled && !listened {
			learned, err := s.learnFromHeartbeats(ctx, live, plan, b.routes)
			if err != nil {
				return plan, err
			}
			listened, settled = true, !learned
		}
		if settled {
			return plan, nil
		}
	}
}

// learnFromHeartbeats gives the governor the running attempts' samples, where a wave waits for a lane
// that they could earn. They reach the ledger only with a start.
func (s *session) learnFromHeartbeats(ctx context.Context, live []store.Entry, plan schedule.Plan, routes *governor.State) (learned bool, err error) {
	wanted := map[string]bool{}
	for _, wait := range plan.Waits {
		for _, name := range wait.Routes {
			wanted[name] = wanted[name] || wait.Kind == schedule.WaitLane
		}
	}
	for _, e := range live {
		if !e.Sound() || e.Contract.Wave().Running() == nil {
			continue
		}
		a := e.Contract.Wave().Running()
		if route, _ := s.route(lane(e.Contract)); route.Learn && wanted[route.Name] && routes.Cap(route) < route.Lanes {
			heard, err := word.Listen(ctx, s.v, e.Issue, a.Number)
			if err != nil {
				return false, err
			}
			routes.Record(route, sample(live, e.Issue, a, heard))
			learned = learned || heard.Units > 0
		}
	}
	return learned, nil
}
