// Package share decides who has the lanes of the pools that several repositories share, and whose turn is next.
// It makes no request and reads no clock.
//
// Two ledgers cannot be written in one commit. So a lane is recorded first, for the one commit that follows the
// head of the repository's own ledger. After that the lane is worth what that ledger says, to whoever reads it.
package share

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"landfall/waves/internal/governor"
	"landfall/waves/internal/ledger"
)

const (
	// Path is the State's file in the ledger of the extended repository, which is its home.
	Path   = "pools.json"
	schema = 1
	// Home stands for the home itself among the repositories, whatever its name.
	Home = "."
)

// State is the stored state of one home's pools. It names repositories by their keys.
type State struct {
	Pools map[string]*Pool `json:"pools,omitempty"`
	// Members has those that hold a lane or a place in a line.
	Members map[string]Member `json:"repos,omitempty"`
	// Fault says why the file is damaged or too new.
	Fault error `json:"-"`

	stored []byte
}

// Pool is one shared pool.
type Pool struct {
	Lanes []Lane `json:"lanes,omitempty"`
	// Line holds the repositories that wait for a lane, the next one first.
	Line []Turn `json:"line,omitempty"`
	governor.Common
}

// Lane is one attempt's hold on a pool.
type Lane struct {
	Repo    string    `json:"repo"`
	Issue   int       `json:"issue"`
	Attempt int       `json:"attempt"`
	Since   time.Time `json:"since"`
	// After is the head of the repository's ledger that the attempt's start was to follow.
	After string `json:"after,omitempty"`
	// Stalled says that the attempt waits for a person.
	Stalled bool `json:"stalled,omitempty"`

	// unused is set by Sync on a lane whose attempt has yet to start.
	unused bool
}

// Turn is a repository's place in a line.
type Turn struct {
	Repo string `json:"repo"`
	// Offered is set while a free lane is kept for it.
	Offered time.Time `json:"offered,omitzero"`
	// Away is when it let an offer lapse. It is passed over until its next pass. Missed counts those offers.
	Away   time.Time `json:"away,omitzero"`
	Missed int       `json:"missed,omitempty"`
}

// Member is what is known of a repository beside its lanes.
type Member struct {
	// Bot is the account that could last write for it.
	Bot string `json:"bot"`
	// Unread is when another repository's pass first failed to read it.
	Unread time.Time `json:"unread,omitzero"`
}

// Load reads the State, or of a damaged file its last readable version.
func Load(ctx context.Context, r ledger.Reader) (*State, error) {
	data, err := r.Read(ctx, Path)
	if err != nil {
		return nil, err
	}
	b := decode(data)
	if fault := b.Fault; errors.Is(fault, ledger.ErrDamaged) {
		data, err = r.LastReadable(ctx, Path, func(old []byte) bool { return decode(old).Fault == nil })
		b = decode(data)
		b.Fault = fault
	}
	return b, err
}

func decode(data []byte) *State {
	b := &State{stored: data}
	if data == nil {
		return b
	}
	if err := ledger.Decode(data, schema, b); err != nil {
		b.Fault = fmt.Errorf("%s: %w", Path, err)
	}
	maps.DeleteFunc(b.Pools, func(_ string, pool *Pool) bool { return pool == nil })
	return b
}

// Exists reports whether the State was read from a file. Until there is one, nobody shares the home's pools.
func (b *State) Exists() bool { return b.stored != nil || b.Fault != nil }

// Save writes the State. It refuses to rewrite a file of a newer schema.
func (b *State) Save(tx *ledger.Tx) error {
	data, err := ledger.Encode(b, schema, b.stored)
	if err != nil {
		return fmt.Errorf("%s: %w", Path, err)
	}
	tx.Write(Path, data)
	return nil
}

// Clone returns a copy that can be changed.
func (b *State) Clone() *State {
	clone := &State{Pools: map[string]*Pool{}, Members: map[string]Member{}, Fault: b.Fault, stored: b.stored}
	maps.Copy(clone.Members, b.Members)
	for name, pool := range b.Pools {
		clone.Pools[name] = &Pool{Lanes: slices.Clone(pool.Lanes), Line: slices.Clone(pool.Line), Common: pool.Common}
	}
	return clone
}

// Same reports whether two states would be stored alike.
func (b *State) Same(other *State) bool { return same(b, other) }

func same[T *State | governor.Common](a, b T) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
