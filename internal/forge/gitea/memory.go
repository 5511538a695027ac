package gitea

import (
	"slices"
	"sync"
	"time"

	"landfall/internal/forge"
)

// rememberFor is how long a forge's upgrade, or a token's new right, may go unnoticed.
const rememberFor = 15 * time.Minute

// memory holds what a client has learnt of its forge.
type memory struct {
	// refused holds, by path, when a request that has a fallback was last refused.
	refused sync.Map
	// postponed holds, by repository, the labels that CreateLabel has left for AddLabels to create.
	postponed   map[string][]forge.Label
	postponedMu sync.Mutex
}

func (m *memory) noteRefused(path string) { m.refused.Store(path, time.Now()) }

func (m *memory) wasRefused(path string) bool {
	at, ok := m.refused.Load(path)
	return ok && time.Since(at.(time.Time)) < rememberFor
}

func (m *memory) postponeLabel(repo forge.RepoName, label forge.Label) {
	m.postponedMu.Lock()
	defer m.postponedMu.Unlock()
	if m.postponed == nil {
		m.postponed = map[string][]forge.Label{}
	}
	if !slices.Contains(m.postponed[repo.Key()], label) {
		m.postponed[repo.Key()] = append(m.postponed[repo.Key()], label)
	}
}

// takeLabels returns the labels that were postponed, and forgets them.
func (m *memory) takeLabels(repo forge.RepoName) []forge.Label {
	m.postponedMu.Lock()
	defer m.postponedMu.Unlock()
	defer delete(m.postponed, repo.Key())
	return m.postponed[repo.Key()]
}
