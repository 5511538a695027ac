package view

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

// Base is an extended repository at one moment.
type Base struct {
	Name forge.RepoName
	// Config is its own file alone: while that is broken, the newest valid version.
	Config config.Config
	// Fault is why the file at its head is not used, or nil.
	Fault error

	refs gitremote.Refs
	file version
}

func (b *Base) head() string { return b.refs.Branch(b.refs.Default) }

// parseBase reads an extended repository's file. One that extends a third is invalid, since that file's keys would get their defaults.
func parseBase(name forge.RepoName, file config.Source) (config.Config, error) {
	part, err := config.ParsePart(file)
	if err != nil || part.Extends == "" || strings.EqualFold(part.Extends, name.String()) {
		return part, err
	}
	return part, fmt.Errorf("%s itself extends %s, but extends goes one level deep: copy those keys into %[1]s, and remove its extends",
		name, part.Extends)
}

// Extending returns a client whose views extend a repository wherever their configs name none.
// It travels with the client, so that all of a process's readers see one config.
func Extending(client forge.Client, base forge.RepoName) forge.Client {
	if base == (forge.RepoName{}) {
		return client
	}
	return extending{Client: client, base: base}
}

// Extended is the repository that a client was given by Extending, or zero.
func Extended(client forge.Client) forge.RepoName {
	given, _ := client.(extending)
	return given.base
}

type extending struct {
	forge.Client
	base forge.RepoName
}

// OpenBase returns a view of the extended repository as it was last read, with no config. It makes no request.
func (v *View) OpenBase() *View {
	base := v.reader.blank(v.Base.Name)
	base.Refs = v.Base.refs
	base.Refs.Targets = maps.Clone(base.Refs.Targets)
	return base
}

// baseLife is how long one reading of an extended repository serves the passes of others.
const baseLife = 5 * time.Second

// baseReading is the last look at an extended repository. It serves each repository once, so a round
// over many costs one request, and a repository's next pass never has the reading of its last.
type baseReading struct {
	mu sync.Mutex
	// base is the last that could be read, and err is from the newest try.
	base      *Base
	err       error
	began, at time.Time
	served    map[string]bool
}

// Expire has the views that are opened from now on read what they extend anew. It is for news, which may follow a push there.
func (r *Reader) Expire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expired = time.Now()
}

func (r *Reader) readingOf(name forge.RepoName) (_ *baseReading, expired time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bases[name.Key()] == nil {
		r.bases[name.Key()] = &baseReading{}
	}
	return r.bases[name.Key()], r.expired
}

// base reads an extended repository for one that extends it.
func (r *Reader) base(ctx context.Context, name, user forge.RepoName) (*Base, error) {
	reading, expired := r.readingOf(name)
	reading.mu.Lock()
	defer reading.mu.Unlock()
	if reading.served[user.Key()] || time.Since(reading.at) > r.baseLife || !reading.began.After(expired) {
		began := time.Now()
		base, err := r.readBase(ctx, name, reading.base)
		if ctx.Err() != nil { // which says nothing to the others
			return nil, ctx.Err()
		}
		if err == nil {
			reading.base = base
		}
		reading.err, reading.served = unreadable(name, err), map[string]bool{}
		reading.began, reading.at = began, time.Now()
	}
	reading.served[user.Key()] = true
	return reading.base, reading.err
}

// BaseError says that what a config extends cannot be used until a person acts.
type BaseError struct{ text string }

func (e *BaseError) Error() string { return e.text }

// NoConfigError is from Open for a repository that can be read, though its config cannot be told.
type NoConfigError struct {
	*BaseError
	// View has no config.
	View *View
}

// unreadable keeps the kind only of a passing error. Any other would be taken for the forge's word on the extending repository.
func unreadable(name forge.RepoName, err error) error {
	switch {
	case err == nil:
		return nil
	case forge.Passing(err):
		return fmt.Errorf("the config extends %s, which cannot be read just now: %w", name, err)
	case errors.Is(err, forge.ErrNotFound), errors.Is(err, forge.ErrForbidden):
		return &BaseError{fmt.Sprintf("the config extends %s, which is gone or hidden from this token: check the name, and let the "+
			"token's user read it. A job's own token reads no other private repository", name)}
	}
	return &BaseError{fmt.Sprintf("the config extends %s, which cannot be used: %v", name, err)}
}

func (r *Reader) readBase(ctx context.Context, name forge.RepoName, last *Base) (*Base, error) {
	v := r.blank(name)
	if err := v.Refresh(ctx); err != nil {
		return nil, err
	}
	if last != nil && last.head() == v.Head() {
		base := *last
		base.refs = v.Refs
		return &base, nil
	}
	base := &Base{Name: name, refs: v.Refs}
	past := base.history(v.Repo)
	file, err := past.read(ctx, v.Head(), config.Paths())
	if err != nil {
		return nil, err
	}
	if file.Data == nil {
		return nil, errors.New("its default branch has no .landfall.yml: push one, or correct the name")
	}
	base.file = file
	base.Config, base.Fault = parseBase(name, file.Source)
	if base.Fault == nil {
		return base, nil
	}
	for file, err := range past.valid(ctx) {
		base.file = file
		base.Config, _ = config.ParsePart(file.Source)
		return base, err
	}
	return nil, base.Fault
}

func (b *Base) history(repo forge.Repo) history {
	code := baseFiles{api: repo, git: gitremote.New(repo.Git())}
	return history{code: code, head: b.head(), base: b.Name}
}
