package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
)

// StatePath is the file that holds the State.
const StatePath = "waves.json"

const (
	maxFinished = 500
	maxCommits  = 50
	shortID     = 12
)

// State is what must be known of finished waves without reading the archive. Its size is bounded.
type State struct {
	// Finished holds the latest waves to finish, oldest first.
	Finished  []Finished `json:"finished,omitempty"`
	Draining  []Drain    `json:"draining,omitempty"`
	Baselines []Baseline `json:"baselines,omitempty"`
	Lines     []Line     `json:"trains,omitempty"`
	// FreshStart is when a maintainer accepted the ledger as it stood, after it was deleted or rewound.
	FreshStart time.Time `json:"fresh_start,omitzero"`

	// Fault says why the file is damaged or too new.
	Fault error `json:"-"`
	data  []byte
}

// Finished is one generation of a wave that is over.
type Finished struct {
	Issue      int            `json:"issue"`
	Generation int            `json:"generation"`
	Phase      contract.Phase `json:"phase"`
	// Started is when it first built, or zero.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended"`
	// Branch is where it landed.
	Branch string `json:"branch,omitempty"`
	// Commits holds the abbreviated ids of its last landed commits, parted by spaces.
	Commits string `json:"commits,omitempty"`
	// Owed is set until its issue is known to show the end: closed, labelled and reported on.
	Owed bool `json:"owed,omitempty"`
}

// Has reports whether a commit, whose id may be abbreviated, is among Commits.
func (f Finished) Has(sha string) bool {
	return strings.Contains(" "+f.Commits, " "+sha[:min(len(sha), shortID)])
}

// Drain is the run of an attempt that was called off, which takes its lane until it ends.
type Drain struct {
	Issue   int              `json:"issue"`
	Attempt contract.Attempt `json:"attempt"`
	// LastRun, once a later attempt has started, is the number of the last run that can be this one's.
	LastRun int64 `json:"last_run,omitempty"`
	// Until is when the run counts as timed out.
	Until time.Time `json:"until"`
}

// Baseline is the last that was heard of a base branch whose proofs have failed.
type Baseline struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Red is false once the proofs have passed again, on Commit.
	Red bool `json:"red"`
	// Issue is the wave that ran the proofs.
	Issue  int       `json:"issue"`
	Proofs []string  `json:"proofs"`
	At     time.Time `json:"at"`
}

// LoadState reads the state, or of a damaged file its last readable version.
func LoadState(ctx context.Context, r ledger.Reader) (*State, error) {
	data, err := r.Read(ctx, StatePath)
	s := &State{}
	if err != nil || data == nil {
		return s, err
	}
	fault := ledger.Decode(data, schema, s)
	if errors.Is(fault, ledger.ErrDamaged) {
		s = &State{}
		data, err = r.LastReadable(ctx, StatePath, func(data []byte) bool { return ledger.Decode(data, schema, &State{}) == nil })
		if data != nil {
			_ = ledger.Decode(data, schema, s) // it was just found readable
		}
	}
	s.data = data
	if fault != nil {
		s.Fault = fmt.Errorf("%s: %w", StatePath, fault)
	}
	return s, err
}

// Clone returns a copy that can be changed.
func (s *State) Clone() *State {
	clone := *s
	clone.Finished, clone.Draining, clone.Baselines = slices.Clone(s.Finished), slices.Clone(s.Draining), slices.Clone(s.Baselines)
	clone.Lines = slices.Clone(s.Lines)
	return &clone
}

// Save writes the state, unless the file is too new to be rewritten.
func (s *State) Save(tx *ledger.Tx) error {
	if errors.Is(s.Fault, ledger.ErrNewer) || reflect.ValueOf(*s).IsZero() {
		return nil
	}
	data, err := ledger.Encode(s, schema, s.data)
	if err == nil {
		tx.Write(StatePath, data)
	}
	return err
}

// Finish notes that a wave has just finished.
func (s *State) Finish(c *contract.Contract) {
	w := c.Wave()
	f := Finished{Issue: w.Issue, Generation: w.Generation, Phase: c.Phase, Ended: c.Since().At, Owed: true}
	if len(w.Attempts) > 0 {
		f.Started = w.Attempts[0].Started
	}
	if w.Landing != nil {
		var ids []string
		for _, sha := range append(slices.Clone(w.Commits[max(0, len(w.Commits)-maxCommits):]), w.Landing.Head, w.Landing.Commit) {
			if id := sha[:min(len(sha), shortID)]; id != "" && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		f.Branch, f.Commits = w.Landing.Branch, strings.Join(ids, " ")
	}
	s.Finished = append(s.Finished[max(0, len(s.Finished)+1-maxFinished):], f)
}

// SetBaseline replaces what is known of a base branch.
func (s *State) SetBaseline(b Baseline) {
	s.Baselines = append(slices.DeleteFunc(s.Baselines, func(old Baseline) bool { return old.Branch == b.Branch }), b)
}
