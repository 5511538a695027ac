// Package ledger is a transactional file store on the orphan branch landfall/ledger, held in memory.
// A transition is one fast-forward commit; the loser of a race rereads and decides again.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/view"
)

// The ledger's folders.
const (
	Contracts = "contracts"
	Archive   = "archive"
	Reports   = "reports"
)

// ErrReadOnly means that the branch is protected against the token's user, or that the token cannot push.
var ErrReadOnly = errors.New("this token cannot write the ledger")

var errLost = errors.New("another transition came first")

const (
	maxRaces  = 100
	maxPushes = 3
	// A push takes about half a second. With twenty racers, pauses of up to several seconds let
	// all arrive sooner than short ones do.
	firstPause, longestPause = 400 * time.Millisecond, 6 * time.Second
)

// Ledger is one repository's ledger during one pass. It is not safe for concurrent use.
type Ledger struct {
	// The overlay holds a dry run's pretended writes.
	snapshot
	refs  gitremote.Refs
	apply *change.Applier
}

// Open makes no request. It starts at the head that the view saw. cache may be nil.
func Open(v *view.View, apply *change.Applier, cache *Cache) *Ledger {
	if cache == nil {
		cache = NewCache()
	}
	l := &Ledger{snapshot: snapshot{store: store{v.Git, cache}, overlay: map[string][]byte{}}, apply: apply}
	l.see(v.Refs)
	return l
}

func (l *Ledger) see(refs gitremote.Refs) {
	l.refs, l.head = refs, refs.Branch(config.LedgerBranch)
	for _, id := range refs.Targets {
		l.format = gitremote.FormatOf(id)
		break
	}
}

// Head is the commit that reads see, or "" if there is no ledger yet.
func (l *Ledger) Head() string { return l.head }

// Tip returns the head's parent, and the forge's time when the head was made.
func (l *Ledger) Tip(ctx context.Context) (parent string, made time.Time, err error) {
	commit, err := l.commit(ctx, l.head, 1)
	if fields := strings.Fields(commit.Header("committer")); len(fields) > 2 {
		seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64) // an unreadable time counts as long ago
		made = time.Unix(seconds, 0)
	}
	return commit.Header("parent"), made, err
}

// Refresh moves to the branch's present head.
func (l *Ledger) Refresh(ctx context.Context) error {
	refs, err := l.git.Refs(ctx)
	if err == nil {
		l.see(refs)
	}
	return err
}

// Transact makes what decide writes one commit, or none if that changes nothing. After a lost race
// decide runs again on the new head, so it must have no other effect. Its error is returned as it is.
func (l *Ledger) Transact(ctx context.Context, decide func(tx *Tx) error) error {
	for race := range maxRaces {
		if err := l.attempt(ctx, decide); !errors.Is(err, errLost) {
			return err
		}
		if err := pause(ctx, race); err != nil {
			return err
		}
		if err := l.Refresh(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("write the ledger: others came first %d times; try again: %w", maxRaces, forge.ErrUnavailable)
}

func pause(ctx context.Context, tries int) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(rand.N(min(firstPause<<min(tries, 8), longestPause))):
		return nil
	}
}

func (l *Ledger) attempt(ctx context.Context, decide func(tx *Tx) error) error {
	tx := &Tx{snapshot: l.snapshot, written: map[string][]byte{}}
	tx.overlay = maps.Clone(l.overlay)
	if err := decide(tx); err != nil {
		return err
	}
	if err := tx.dropUnchanged(ctx, &l.snapshot); err != nil || len(tx.written) == 0 {
		return err
	}
	if err := l.room(); err != nil {
		return err
	}
	steps, published := tx.changes(), false
	steps[0].Do = func(ctx context.Context) error {
		published = true
		objects, err := tx.build(ctx, l.refs.At)
		if err != nil {
			return fmt.Errorf("write the ledger: %w", err)
		}
		return l.publish(ctx, objects)
	}
	err := l.apply.Apply(ctx, steps...)
	if err == nil && !published {
		l.overlay = tx.overlay
	}
	return err
}

// room checks that the branch can be created.
func (l *Ledger) room() error {
	switch {
	case l.head != "":
	case len(l.refs.Under("refs/heads/")) == 0:
		return change.Refuse("The repository is empty, and the ledger would become its default branch. Push a first commit, then try again.")
	case l.refs.Branch("landfall") != "":
		return change.Refuse("The branch `landfall` stands in the way of `%s`. Rename or delete it, then try again.", config.LedgerBranch)
	}
	return nil
}

// publish pushes objects, the last of which is the commit.
func (l *Ledger) publish(ctx context.Context, objects []gitremote.Object) error {
	update := gitremote.Update{Ref: "refs/heads/" + config.LedgerBranch, Old: l.head, New: objects[len(objects)-1].ID}
	pack := l.format.Pack(objects)
	for pushes := 1; ; pushes++ {
		err := l.git.Push(ctx, update, pack)
		switch {
		case err == nil:
			for _, o := range objects {
				l.cache.put(o.ID, o)
			}
			l.head = update.New
			return nil
		case errors.Is(err, gitremote.ErrRefused):
			return fmt.Errorf("%w (%w): use the bot's token, or let this user push to %s", ErrReadOnly, err, config.LedgerBranch)
		case !errors.Is(err, gitremote.ErrStale) && !forge.Passing(err):
			return err
		}
		// A push whose answer was lost may have arrived, and others may have built on it since.
		if lookErr := l.Refresh(ctx); lookErr != nil {
			return fmt.Errorf("write the ledger: %w: %w", forge.ErrUnclear, lookErr)
		}
		if l.head != update.Old {
			return l.arrived(ctx, update)
		}
		if pushes == maxPushes {
			return fmt.Errorf("write the ledger: %w", err)
		}
		if err := pause(ctx, pushes-1); err != nil {
			return err
		}
	}
}

// arrived returns nil if the update is in the head's history, and errLost if it is not.
func (l *Ledger) arrived(ctx context.Context, update gitremote.Update) error {
	if l.head == "" {
		return errLost
	}
	since, err := l.fetch(ctx, gitremote.Want{IDs: []string{l.head}, Have: update.Old})
	if err != nil {
		return fmt.Errorf("write the ledger: %w: %w", forge.ErrUnclear, err)
	}
	if _, ours := since[update.New]; !ours {
		return errLost
	}
	return nil
}
