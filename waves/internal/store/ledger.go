package store

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/ledger"
)

// Snapshot is what the ledger holds of the open waves at one commit. Its users change only copies.
type Snapshot struct {
	// Open is by rising number.
	Open   []Entry
	State  *State
	Routes *governor.State
}

// Update is one commit.
type Update struct {
	Waves []Rewrite
	// Steps word it, in the order in which they happened.
	Steps  []change.Change
	State  *State
	Routes *governor.State
}

// Rewrite replaces one wave's file.
type Rewrite struct {
	Before Entry
	After  *contract.Contract
}

// Ledger is one repository's waves during one pass. It is not safe for concurrent use.
type Ledger struct {
	*ledger.Ledger
	view    *view.View
	apply   *change.Applier
	objects *ledger.Cache
	files   *Cache
	// read is nil until it is asked for, and after each write.
	read *Snapshot
}

// Open makes no request. It starts at the head that the view saw.
func Open(v *view.View, apply *change.Applier, objects *ledger.Cache, files *Cache) *Ledger {
	return &Ledger{Ledger: ledger.Open(v, apply, objects), view: v, apply: apply, objects: objects, files: files}
}

// Follow moves to the ledger's head among the view's refs, and reports whether that is another.
func (l *Ledger) Follow() bool {
	if l.view.Refs.Branch(config.LedgerBranch) == l.Head() {
		return false
	}
	l.Ledger, l.read = ledger.Open(l.view, l.apply, l.objects), nil
	return true
}

// Find returns a wave's entry, open or archived.
func (l *Ledger) Find(ctx context.Context, issue int) (Entry, error) {
	return l.files.Find(ctx, l.Ledger, issue)
}

// Snapshot reads the open waves and the state beside them.
func (l *Ledger) Snapshot(ctx context.Context) (Snapshot, error) {
	if l.read != nil {
		return *l.read, nil
	}
	if err := l.Prefetch(ctx, StatePath, governor.Path, ledger.Contracts); err != nil {
		return Snapshot{}, err
	}
	read, err := l.files.Snapshot(ctx, l.Ledger)
	if err == nil {
		l.read = &read
	}
	return read, err
}

// Snapshot reads any ledger's open waves and the state beside them.
func (s *Cache) Snapshot(ctx context.Context, r ledger.Reader) (Snapshot, error) {
	open, err := s.Live(ctx, r)
	if err != nil {
		return Snapshot{}, err
	}
	state, err := LoadState(ctx, r)
	if err != nil {
		return Snapshot{}, err
	}
	routes, err := governor.Load(ctx, r)
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{Open: open, State: state, Routes: routes}, nil
}

// Commit makes one commit of what plan returns, or none if that has no steps. After a lost race plan
// runs again, and reads the new head.
func (l *Ledger) Commit(ctx context.Context, plan func() (Update, error)) error {
	defer l.Wrote(l.Head())
	return l.Transact(ctx, func(tx *ledger.Tx) error {
		l.read = nil
		update, err := plan()
		if err != nil || len(update.Steps) == 0 {
			return err
		}
		for _, step := range update.Steps {
			tx.Describe(step.Action, step.Subject, step.Reason)
		}
		for _, w := range update.Waves {
			if err := Save(tx, w.Before, w.After); err != nil {
				return err
			}
		}
		return errors.Join(update.State.Save(tx), update.Routes.Save(tx))
	})
}

// Wrote drops what was read before a transaction, and lets whoever uses the view next start from its commit.
func (l *Ledger) Wrote(before string) {
	l.read = nil
	if l.Head() != before && l.Head() != "" {
		l.view.Refs.Targets["refs/heads/"+config.LedgerBranch] = l.Head()
	}
}

// Entry returns an open wave's entry.
func (s Snapshot) Entry(issue int) (Entry, bool) {
	i, found := slices.BinarySearchFunc(s.Open, issue, func(e Entry, issue int) int { return e.Issue - issue })
	if !found {
		return Entry{}, false
	}
	return s.Open[i], true
}

// IsOpen reports whether an issue has an open wave.
func (s Snapshot) IsOpen(issue int) bool {
	_, open := s.Entry(issue)
	return open
}
