package web

import (
	"context"
	"sync"
	"time"

	"landfall/cmd/internal/inbox"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/tags"
	"landfall/waves"
)

const (
	// patience is how long a page waits for the forge before it shows what was read before.
	patience = 3 * time.Second
	// readTimeout allows for the first audit of a long history.
	readTimeout = 10 * time.Minute
	// mostBoards is how many repositories' waves are read at once.
	mostBoards = 8
)

// reading is the newest answer to one question about a repository.
type reading[T any] struct {
	Value T
	// At is when Value was read, or zero if it never was.
	At time.Time
	// Error is from the newest try, if that failed.
	Error string
	// Stale says that Value is from before this page was asked for.
	Stale bool
}

func (r reading[T]) loading() bool { return r.At.IsZero() && r.Error == "" }

// question is asked in the background and once at a time, however many pages want the answer.
type question[T any] struct {
	ask func(ctx context.Context, v *view.View) (T, error)
	// turns, if set, bounds how many such questions are asked at once.
	turns chan struct{}

	mu       sync.Mutex
	last     reading[T]
	answered chan struct{}
}

func (q *question[T]) answer(ctx context.Context, l *forgeReader, repo forge.RepoName) reading[T] {
	q.mu.Lock()
	if q.answered == nil {
		q.answered, q.last.Stale = make(chan struct{}), true
		go q.read(l, repo)
	}
	answered := q.answered
	q.mu.Unlock()
	select {
	case <-answered:
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.last
}

func (q *question[T]) read(l *forgeReader, repo forge.RepoName) {
	if q.turns != nil {
		q.turns <- struct{}{}
		defer func() { <-q.turns }()
	}
	ctx, cancel := context.WithTimeout(l.running, readTimeout)
	defer cancel()
	var value T
	v, err := l.reader.Open(ctx, repo)
	if err == nil {
		value, err = q.ask(ctx, v)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil {
		q.last.Error = l.opts.Redact(err.Error())
	} else {
		q.last = reading[T]{Value: value, At: l.opts.Now()}
	}
	close(q.answered)
	q.answered = nil
}

// forgeReader reads the forge only when a page is opened, so an unwatched server spends no request on it.
type forgeReader struct {
	running context.Context
	opts    Options
	reader  *view.Reader
	engine  *waves.Engine
	turns   chan struct{}

	mu    sync.Mutex
	repos map[string]*questions
}

type questions struct {
	waves question[waves.Board]
	tags  question[audit]
}

// audit is the tag findings, and whether the config gave the audit anything to compare with.
type audit struct {
	Findings   []tags.Finding
	Configured bool
}

// repoReadings is what the forge says of one repository.
type repoReadings struct {
	Waves reading[waves.Board]
	Tags  reading[audit]
}

func newForgeReader(running context.Context, opts Options) *forgeReader {
	return &forgeReader{
		running: running, opts: opts, reader: view.NewReader(opts.Client), repos: map[string]*questions{},
		engine: waves.New(waves.Options{Logger: opts.Logger, Now: opts.Now, SnapshotURL: opts.SnapshotURL}),
		turns:  make(chan struct{}, mostBoards),
	}
}

func (l *forgeReader) look(ctx context.Context, repo forge.RepoName) repoReadings {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	q := l.questionsOn(repo)
	var p repoReadings
	var both sync.WaitGroup
	both.Go(func() { p.Tags = q.tags.answer(ctx, l, repo) })
	p.Waves = q.waves.answer(ctx, l, repo)
	both.Wait()
	return p
}

// boards reads the waves of many repositories, and leaves their tags alone.
func (l *forgeReader) boards(ctx context.Context, repos []inbox.Repo) []board {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	boards := make([]board, len(repos))
	var all sync.WaitGroup
	for i, repo := range repos {
		name, _ := forge.ParseRepoName(repo.Name) // the database holds no other
		boards[i] = board{Repo: repo.Name, Links: l.opts.Client.Repo(name).Links()}
		if repo.Unreachable() { // an old name still answers, and would show its waves a second time
			boards[i].Error = repo.Error
			continue
		}
		all.Go(func() { boards[i].reading = l.questionsOn(name).waves.answer(ctx, l, name) })
	}
	all.Wait()
	return boards
}

func (l *forgeReader) questionsOn(repo forge.RepoName) *questions {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.repos[repo.Key()] == nil {
		q, keeper := &questions{}, new(tags.Keeper)
		q.waves.ask, q.waves.turns = l.board, l.turns
		q.tags.ask = func(ctx context.Context, v *view.View) (audit, error) {
			findings, err := keeper.Findings(ctx, v)
			return audit{Findings: findings, Configured: len(v.Config.Tags.Namespaces) > 0}, err
		}
		l.repos[repo.Key()] = q
	}
	return l.repos[repo.Key()]
}

// board counts a broken config among the faults, since it fails no pass.
func (l *forgeReader) board(ctx context.Context, v *view.View) (waves.Board, error) {
	b, err := l.engine.Board(ctx, v)
	if v.ConfigFault != nil {
		b.Faults = append(b.Faults, "The config is broken, so its newest valid version holds: "+l.opts.Redact(v.ConfigFault.Error()))
	}
	if v.BaseFault != nil {
		b.Faults = append(b.Faults, "The extended config's last good version holds: "+l.opts.Redact(v.BaseFault.Error()))
	}
	return b, err
}
