package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/history"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
)

// session is one pass or one command in one repository.
type session struct {
	*Engine
	v       *view.View
	apply   *change.Applier
	ledger  *ledger.Ledger
	shelf   *store.Shelf
	mem     *memory
	parser  *references.Parser
	history *history.History

	// waves, state, runs and pulls are read on demand. A transition drops the first two.
	waves      []store.Entry
	state      *store.State
	runs       []forge.Run
	runsSince  time.Time
	pullsFresh bool

	// changed holds the waves whose issues may need bringing up to date.
	changed map[int]bool
	// followed holds the head up to which each branch's commits have been through convergence.
	followed map[string]string
	// guarded holds the statuses that are known to stand.
	guarded map[string]bool
	// postponed, unless it is nil, gathers by wave the attempts that are to be dispatched last.
	postponed map[int]int
	// merged is set when the session has moved a base.
	merged bool
	// noPulls is set once the token was refused a pull request.
	noPulls  bool
	warnings []string
}

// open starts a session with no memory of earlier ones.
func (e *Engine) open(v *view.View, apply *change.Applier) *session {
	parser := references.NewParser(v.Repo.Links().Base, v.Repo.Name())
	return &session{
		Engine: e, v: v, apply: apply, ledger: ledger.Open(v, apply, e.objects), shelf: &e.remember(v.Repo.Name()).shelf, mem: newMemory(),
		parser: parser, history: history.New(v.Repo, parser), changed: map[int]bool{}, followed: map[string]string{}, guarded: map[string]bool{},
	}
}

func (s *session) now() time.Time { return s.opts.Now().UTC().Truncate(time.Millisecond) }

func (s *session) settings() config.Waves { return s.v.Config.Waves }

func (s *session) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.warnings, text) {
		s.warnings = append(s.warnings, text)
	}
}

func (s *session) do(ctx context.Context, action, subject, reason string, write func(context.Context) error) error {
	return s.apply.Apply(ctx, change.Change{Action: action, Subject: subject, Reason: reason, Do: write})
}

// say comments on an issue, once for each mark.
func (s *session) say(ctx context.Context, issue int, mark voice.Mark, text, reason string) error {
	changes, err := s.v.Voice.Say(ctx, issue, mark, text, reason)
	if err != nil {
		return err
	}
	return s.apply.Apply(ctx, changes...)
}

// keep keeps one comment on an issue saying a text.
func (s *session) keep(ctx context.Context, issue int, mark voice.Mark, text, reason string) error {
	changes, err := s.v.Voice.Keep(ctx, issue, mark, text, reason)
	if err != nil {
		return err
	}
	return s.apply.Apply(ctx, changes...)
}

func (s *session) live(ctx context.Context) (waves []store.Entry, err error) {
	if s.waves == nil {
		if waves, err = s.shelf.Live(ctx, s.ledger); err == nil {
			s.waves = append([]store.Entry{}, waves...)
		}
	}
	return s.waves, err
}

func (s *session) find(ctx context.Context, issue int) (store.Entry, error) {
	return s.shelf.Find(ctx, s.ledger, issue)
}

func (s *session) readState(ctx context.Context) (state *store.State, err error) {
	if s.state == nil {
		if state, err = store.LoadState(ctx, s.ledger); err != nil {
			return nil, err
		}
		s.state = state
	}
	return s.state, nil
}

// issue returns an issue as the last sweep saw it. It is ErrNotFound for a deleted one.
func (s *session) issue(ctx context.Context, number int) (forge.Issue, error) {
	if issue, known := s.mem.issues[number]; known {
		return issue, nil
	}
	return s.reread(ctx, number)
}

func (s *session) reread(ctx context.Context, number int) (forge.Issue, error) {
	issue, err := s.v.Repo.Issue(ctx, number)
	if err == nil {
		s.mem.issues[number] = issue
	}
	return issue, err
}

// refresh reads the refs again, and moves to the ledger's head among them.
func (s *session) refresh(ctx context.Context) error {
	if err := s.v.Refresh(ctx); err != nil {
		return err
	}
	s.pullsFresh = false
	if s.v.Refs.Branch(config.LedgerBranch) != s.ledger.Head() {
		s.ledger, s.waves, s.state = ledger.Open(s.v, s.apply, s.objects), nil, nil
	}
	return nil
}

// base is the branch that a wave builds on.
func (s *session) base(c *contract.Contract) string { return cmp.Or(c.Wave().Base, s.v.Refs.Default) }

func (s *session) baseHead(c *contract.Contract) string { return s.v.Refs.Branch(s.base(c)) }

// books is all that one transition may write.
type books struct {
	*ledger.Tx
	state  *store.State
	routes *governor.State
}

// transact makes one commit of what decide writes. decide runs again after a lost race.
func (s *session) transact(ctx context.Context, decide func(b books) error) error {
	before := s.ledger.Head()
	err := s.ledger.Transact(ctx, func(tx *ledger.Tx) (err error) {
		b := books{Tx: tx}
		if b.state, err = store.LoadState(ctx, tx); err != nil {
			return err
		}
		if b.routes, err = governor.Load(ctx, tx); err != nil {
			return err
		}
		if err := decide(b); err != nil {
			return err
		}
		// Debts that have been paid are struck off by the next transition, to save one of their own.
		for i, f := range b.state.Finished {
			b.state.Finished[i].Owed = f.Owed && !s.mem.settled[ending{f.Issue, f.Generation}]
		}
		return errors.Join(b.state.Save(tx), b.routes.Save(tx))
	})
	s.wrote(before)
	return forge.Ignore(err, errNothing)
}

// wrote drops what was read before a transaction, and lets whoever uses the view next start from its commit.
func (s *session) wrote(before string) {
	s.waves, s.state = nil, nil
	if head := s.ledger.Head(); head != before && head != "" {
		s.v.Refs.Targets["refs/heads/"+config.LedgerBranch] = head
	}
}

var (
	// errMoved means that a wave is no longer as it was when the decision was made.
	errMoved = errors.New("the wave has moved on")
	// errNothing ends a transaction that has nothing to write.
	errNothing = errors.New("nothing to write")
)

// move changes a wave that is still as it was seen, and otherwise returns errMoved.
func (s *session) move(ctx context.Context, seen store.Entry, action, reason string, edit func(c *contract.Contract, b books) error) error {
	s.changed[seen.Issue] = true
	return s.transact(ctx, func(b books) error {
		now, err := s.shelf.Find(ctx, b, seen.Issue)
		if err != nil {
			return err
		}
		if !bytes.Equal(now.Data, seen.Data) {
			return errMoved
		}
		c, err := now.Copy()
		if err == nil {
			err = edit(c, b)
		}
		if err != nil {
			return err
		}
		return b.save(now, c, action, reason)
	})
}

// save writes a contract, and words the transition.
func (b books) save(previous store.Entry, c *contract.Contract, action, reason string) error {
	if c.Phase.Finished() && previous.Open() {
		b.state.Finish(c)
	}
	b.Describe(action, "wave "+voice.Subject(c.Issue()), reason)
	return store.Save(b.Tx, previous, c)
}
