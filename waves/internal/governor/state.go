// Package governor decides how many lanes each route has now: it learns a cap from measured
// throughput, rests pools that are out of capacity, and heeds an optional snapshot.
package governor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"landfall/waves/internal/ledger"
)

const (
	// Path is the state's file in the ledger.
	Path   = "routes.json"
	schema = 1
	// AssumedRest is how long a pool rests when nobody says how long.
	AssumedRest = 5 * time.Hour
)

// State is what the ledger keeps of routes and pools. The zero value is ready.
type State struct {
	Routes map[string]Route `json:"routes,omitempty"`
	Pools  map[string]Pool  `json:"pools,omitempty"`
	// Usage is by pool, and Outages by route.
	Usage   map[string]Usage  `json:"usage,omitempty"`
	Outages map[string]Outage `json:"outages,omitempty"`
	// Throttles is by route.
	Throttles map[string]Throttle `json:"throttles,omitempty"`
	// Fault is why the stored file could not be read as it stands, or nil.
	Fault error `json:"-"`

	// stored is the file that the state was read from, and loaded the state as it was then.
	stored, loaded []byte
}

// Pool is a pool's rest.
type Pool struct {
	RestsUntil time.Time `json:"rests_until"`
	// Assumed means that no worker named the time.
	Assumed bool `json:"assumed,omitempty"`
}

// Load reads the state. For a damaged file it sets Fault, and takes the last readable version or none.
func Load(ctx context.Context, r ledger.Reader) (*State, error) {
	data, err := r.Read(ctx, Path)
	if err != nil {
		return nil, err
	}
	s := decode(data)
	if fault := s.Fault; errors.Is(fault, ledger.ErrDamaged) {
		data, err = r.LastReadable(ctx, Path, func(old []byte) bool { return !errors.Is(decode(old).Fault, ledger.ErrDamaged) })
		if err != nil {
			return nil, err
		}
		s = decode(data)
		s.Fault = errors.Join(fault, s.Fault)
	}
	s.loaded, err = json.Marshal(s)
	return s, err
}

func decode(data []byte) *State {
	s := &State{stored: data}
	if data != nil {
		s.Fault = ledger.Decode(data, schema, s)
	}
	return s
}

// Clone returns a copy that can be changed.
func (s *State) Clone() *State {
	clone := *s
	clone.Routes, clone.Pools = maps.Clone(s.Routes), maps.Clone(s.Pools)
	clone.Usage, clone.Outages = maps.Clone(s.Usage), maps.Clone(s.Outages)
	clone.Throttles = maps.Clone(s.Throttles)
	for name, route := range clone.Routes {
		route.Samples = slices.Clone(route.Samples)
		clone.Routes[name] = route
	}
	return &clone
}

// Save writes the state if it has changed. A file of a newer schema is left as it is, so that it
// stops no wave; what was to be recorded is then lost.
func (s *State) Save(tx *ledger.Tx) error {
	now, err := json.Marshal(s)
	if err != nil || bytes.Equal(now, s.loaded) || errors.Is(s.Fault, ledger.ErrNewer) {
		return err
	}
	data, err := ledger.Encode(s, schema, s.stored)
	if err == nil {
		tx.Write(Path, data)
		s.loaded = now
	}
	return err
}

// Rest rests a pool until a time, or for AssumedRest if that is zero. A time that a worker named
// replaces an assumed one, is never replaced by one, and is never shortened.
func (s *State) Rest(pool string, now, until time.Time) {
	rest := Pool{RestsUntil: until.UTC(), Assumed: until.IsZero()}
	if rest.Assumed {
		rest.RestsUntil = now.Add(AssumedRest).UTC()
	}
	if old := s.Pools[pool]; !old.Assumed && old.RestsUntil.After(now) && (rest.Assumed || old.RestsUntil.After(until)) {
		return
	}
	if s.Pools == nil {
		s.Pools = map[string]Pool{}
	}
	s.Pools[pool] = rest
}

// Succeeded ends a pool's rest if that was only assumed. A success from before the rest, which
// may be heard after it, shows nothing. The forge's times are in whole seconds.
func (s *State) Succeeded(pool string, at time.Time) {
	if rest := s.Pools[pool]; rest.Assumed && at.Unix() >= rest.RestsUntil.Add(-AssumedRest).Unix() {
		delete(s.Pools, pool)
	}
	usage := s.Usage[pool]
	usage.Succeeded = later(usage.Succeeded, at.UTC())
	s.setUsage(pool, usage)
}
