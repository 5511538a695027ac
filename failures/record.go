package failures

import (
	"cmp"
	"slices"
	"time"
)

// These bound a record's size.
const (
	maxSeqs   = 500
	maxNonces = 2 * maxJournal
)

// record is what an issue knows of its cause. It is stored in the issue's body.
type record struct {
	Count int       `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Red is false after a recovery. It is apart from the issue's state, so that what a person does
	// to the issue stands until the cause itself changes.
	Red       bool      `json:"red"`
	Recovered time.Time `json:"recovered,omitzero"`

	// Latest is the Seq that Red goes by. Every Seq up to Floor or in Seqs has been counted.
	Latest int64    `json:"latest,omitempty"`
	Floor  int64    `json:"floor,omitempty"`
	Seqs   []int64  `json:"seqs,omitempty"`
	Nonces []string `json:"nonces,omitempty"`

	// These are of the latest failure.
	Message string `json:"message,omitempty"`
	Commit  string `json:"commit,omitempty"`
	URL     string `json:"url,omitempty"`
}

// delta is what some sightings add to a record.
type delta struct {
	counted int
	// relapse is the time of a new failure that no recovery follows.
	relapse time.Time
	// recovery is set if the record was red, or became so, and is no longer.
	recovery bool
}

func (r *record) counted(s Sighting) bool {
	if s.Seq == 0 {
		return slices.Contains(r.Nonces, s.nonce)
	}
	return s.Seq <= r.Floor || slices.Contains(r.Seqs, s.Seq)
}

// merge adds sightings to the record. They may come in any order, and more than once.
func (r *record) merge(sightings []Sighting) (n delta) {
	for _, s := range inOrder(sightings) {
		latest := s.Seq == 0 || s.Seq >= r.Latest
		switch {
		case !s.Failed:
			if latest && r.Red {
				r.Red, r.Recovered, r.Latest = false, s.At, max(r.Latest, s.Seq)
				n.relapse, n.recovery = time.Time{}, true
			}
		case r.counted(s), s.fromIssueEvent && r.Red:
		default:
			r.count(s)
			n.counted++
			if latest {
				r.Red, r.Latest = true, max(r.Latest, s.Seq)
				if !s.fromJournal {
					r.Message, r.Commit, r.URL = s.Message, s.Commit, s.URL
				}
				n.relapse, n.recovery = s.At, false
			}
		}
	}
	if over := len(r.Seqs) - maxSeqs; over > 0 {
		slices.Sort(r.Seqs)
		r.Floor, r.Seqs = r.Seqs[over-1], r.Seqs[over:]
	}
	slices.Sort(r.Nonces)
	r.Nonces = r.Nonces[max(0, len(r.Nonces)-maxNonces):]
	return n
}

func (r *record) count(s Sighting) {
	r.Count++
	if r.Count == 1 || s.At.Before(r.First) {
		r.First = s.At
	}
	if s.At.After(r.Last) {
		r.Last = s.At
	}
	if s.Seq == 0 {
		r.Nonces = append(r.Nonces, s.nonce)
	} else {
		r.Seqs = append(r.Seqs, s.Seq)
	}
}

// firstRecord starts after the last recovery: what failed before that needs no issue.
func firstRecord(sightings []Sighting) (r record) {
	for _, s := range sightings {
		if !s.Failed {
			r.Floor = max(r.Floor, s.Seq)
		}
	}
	r.merge(sightings)
	return r
}

func inOrder(sightings []Sighting) []Sighting {
	return slices.SortedStableFunc(slices.Values(sightings), func(a, b Sighting) int { return cmp.Compare(a.Seq, b.Seq) })
}
