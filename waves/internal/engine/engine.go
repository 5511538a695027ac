// Package engine moves waves through their phases. It reads the forge and the ledger, decides, and
// records each transition before it acts on it, so that any pass can pick up where another died.
package engine

import (
	"log/slog"
	"sync"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
)

// Options configures an Engine. The zero value is ready to use.
type Options struct {
	// Logger defaults to one that discards.
	Logger *slog.Logger
	// Now defaults to time.Now.
	Now func() time.Time
	// Secrets are removed from whatever a worker says.
	Secrets []string
	// SnapshotURL is where the routes' availability is read. It is optional.
	SnapshotURL string
}

// Engine serves any number of repositories, and is safe for concurrent use. What it remembers
// between calls only saves requests.
type Engine struct {
	opts      Options
	objects   *ledger.Cache
	snapshots *governor.Client

	mu    sync.Mutex
	repos map[string]*repoMemory
}

type repoMemory struct {
	shelf store.Shelf
	// mu is held through a whole pass.
	mu     sync.Mutex
	passes *memory
}

// New makes no request.
func New(opts Options) *Engine {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Engine{
		opts: opts, objects: ledger.NewCache(), snapshots: governor.NewClient(opts.SnapshotURL, opts.Now, opts.Logger),
		repos: map[string]*repoMemory{},
	}
}

func (e *Engine) remember(repo forge.RepoName) *repoMemory {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.repos[repo.Key()] == nil {
		e.repos[repo.Key()] = &repoMemory{passes: newMemory()}
	}
	return e.repos[repo.Key()]
}

// memory is what earlier passes saw. With an empty one, a pass looks at every open wave.
type memory struct {
	// swept is the forge's time at the last pass, and refs what stood then.
	swept time.Time
	refs  map[string]string
	// listed is what that pass had seen of the latest updates.
	listed listing
	// config sums up the settings that the waves were last looked at under.
	config string
	// issues holds those that waves depend on. Each sweep brings them up to date.
	issues map[int]forge.Issue
	// pulls is complete as of pullsRead.
	pulls     map[int]forge.Pull
	pullsRead time.Time
	// tended holds each wave's file as it was when the wave was last looked at.
	tended map[int]string
	// due holds when to look at a wave though nothing has happened.
	due map[int]time.Time
	// polled holds the waves that wait on what no sweep shows, such as a commit status.
	polled map[int]bool
	// behind holds, for a wave that waits for its turn to land, the one that is being proved.
	behind map[int]int
	// shown holds each wave's status as its issue has it.
	shown map[int]string
	// waits holds what each wave in review was last found waiting for.
	waits map[int]string
	// settled holds the finished waves whose issues show their end.
	settled map[ending]bool
	// called is when the holders of locks were last asked for their issues.
	called time.Time
	// pushes holds the heads that events have named for each wave's branch, until they are judged.
	pushes map[int][]string
	// closes holds, for the head of an open pull request, the issues that its commits close.
	closes map[string][]int
	// cursors stand in for those that cannot be written.
	cursors map[string]string
}

type ending struct{ issue, generation int }

func newMemory() *memory {
	return &memory{
		issues: map[int]forge.Issue{}, pulls: map[int]forge.Pull{}, tended: map[int]string{}, due: map[int]time.Time{}, polled: map[int]bool{},
		shown: map[int]string{}, waits: map[int]string{}, settled: map[ending]bool{}, cursors: map[string]string{},
		pushes: map[int][]string{}, closes: map[string][]int{}, behind: map[int]int{},
	}
}

func (m *memory) cold() bool { return m.swept.IsZero() }

// wake asks for a look at a wave no later than a time.
func (m *memory) wake(issue int, at time.Time) {
	if due, set := m.due[issue]; !set || at.Before(due) {
		m.due[issue] = at
	}
}
