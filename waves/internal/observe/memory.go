package observe

import (
	"maps"
	"slices"
	"time"

	"landfall/internal/workflows"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/store"
)

// Memory is what earlier passes saw of one repository. It only saves requests: with an empty one, a
// pass looks at every open wave.
type Memory struct {
	last   sweep
	issues map[int]decide.Issue
	pulls  pullList
	waves  map[int]*Wave
	// concluded holds the finished waves whose issues show their end.
	concluded map[generation]bool
	// workflows is by the id of a file's content.
	workflows map[string]workflows.Workflow
	// Unwritten stands in, by branch, for the cursors that cannot be written.
	Unwritten map[string]string
}

// sweep is how things stood at the last pass that left nothing out.
type sweep struct {
	// at is the time on the forge's reply.
	at     time.Time
	clock  forgeClock
	refs   map[string]string
	listed listing
	// config sums up the settings that the waves were looked at under.
	config string
	// rollCall is when the holders of locks were last asked for their issues.
	rollCall time.Time
}

// Wave is what is remembered of one wave.
type Wave struct {
	// File is the wave's file as the last look left it, and Next when to look again.
	File string
	Next decide.Next
	// Shown sums up its comments as its issue has them, and Checked is the fingerprint in their mark.
	Shown, Checked string
	// pushes holds the heads that events have named for its branch, until they are judged.
	pushes []string
}

type generation struct{ issue, number int }

// NewMemory returns an empty Memory.
func NewMemory() *Memory {
	return &Memory{
		issues: map[int]decide.Issue{}, pulls: newPullList(), waves: map[int]*Wave{},
		concluded: map[generation]bool{}, workflows: map[string]workflows.Workflow{}, Unwritten: map[string]string{},
	}
}

func (m *Memory) cold() bool { return m.last.at.IsZero() }

// Wave returns a wave's record, to read or to change.
func (m *Memory) Wave(issue int) *Wave {
	if m.waves[issue] == nil {
		m.waves[issue] = &Wave{}
	}
	return m.waves[issue]
}

// Wake asks for a look at a wave no later than a time.
func (m *Memory) Wake(issue int, at time.Time) {
	if next := &m.Wave(issue).Next; next.At.IsZero() || at.Before(next.At) {
		next.At = at
	}
}

// Conclude notes that a finished wave's issue shows its end.
func (m *Memory) Conclude(issue, number int) { m.concluded[generation{issue, number}] = true }

// Concluded reports whether a finished wave's issue is known to show its end.
func (m *Memory) Concluded(f store.Finished) bool {
	return m.concluded[generation{f.Issue, f.Generation}]
}

// Trim drops what no open wave needs.
func (m *Memory) Trim(ledger store.Snapshot, now time.Time) {
	maps.DeleteFunc(m.concluded, func(g generation, _ bool) bool {
		return !slices.ContainsFunc(ledger.State.Finished, func(f store.Finished) bool {
			return f.Owed && g == generation{f.Issue, f.Generation}
		})
	})
	needed := map[int]bool{}
	for _, e := range ledger.Open {
		needed[e.Issue] = true
		if e.Sound() {
			for _, issue := range e.Contract.Wave().After {
				needed[issue] = true
			}
		}
	}
	maps.DeleteFunc(m.issues, func(issue int, _ decide.Issue) bool { return !needed[issue] })
	maps.DeleteFunc(m.waves, func(issue int, w *Wave) bool { return !ledger.IsOpen(issue) && w.Next.At.IsZero() })
	m.pulls.trim(oldestAdmission(ledger, now))
}
