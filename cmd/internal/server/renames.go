package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// renamePause parts two looks for renamed repositories.
const renamePause = 2 * time.Second

// renames extends --repo to the present names of the repositories that it names. It is safe for concurrent use.
type renames struct {
	mu sync.Mutex
	// present holds each new name by the key of the old one.
	present map[string]forge.RepoName
	// strangers holds the names that were turned away. The first sight of one asks for a look.
	strangers map[string]bool
	look      chan struct{}
}

func newRenames() *renames {
	return &renames{present: map[string]forge.RepoName{}, strangers: map[string]bool{}, look: make(chan struct{}, 1)}
}

func (r *renames) note(old, now forge.RepoName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.present[old.Key()] = now
}

// moved reports whether a name was last seen to lead to another.
func (r *renames) moved(name forge.RepoName) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, known := r.present[name.Key()]
	return known && now.Key() != name.Key()
}

func (r *renames) askForLook() {
	select {
	case r.look <- struct{}{}:
	default:
	}
}

// allows reports whether a repository is served, under the name in --repo or under the one that it has now.
func (s *server) allows(repo forge.RepoName) bool {
	if s.allowed.allows(repo) {
		return true
	}
	r := s.renames
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, named := range s.allowed.repos {
		if r.present[named.Key()].Key() == repo.Key() {
			return true
		}
	}
	if !r.strangers[repo.Key()] {
		r.strangers[repo.Key()] = true
		r.askForLook()
	}
	return false
}

// followRenames asks the forge for the present names whenever an unknown one turns up. The delivery that
// brought it is not kept, but the repository's first catch-up finds what it told of.
func (s *server) followRenames(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.renames.look:
		}
		pause := renamePause
		for _, named := range s.allowed.repos {
			info, err := s.client.Repo(named).Info(ctx)
			if err == nil {
				err = s.follow(ctx, named, info.Name)
			}
			if err != nil && !errors.Is(err, forge.ErrNotFound) {
				pause = s.catchUp
				s.renames.askForLook()
			}
		}
		if transport.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// follow serves a repository under its present name.
func (s *server) follow(ctx context.Context, old, now forge.RepoName) error {
	s.renames.note(old, now)
	if old.Key() == now.Key() {
		return nil
	}
	return s.inbox.Watch(ctx, now)
}

// leaveOldName says why no more passes are made under it.
func (s *server) leaveOldName(ctx context.Context, old, now forge.RepoName) error {
	if err := s.follow(ctx, old, now); err != nil || s.allows(now) {
		return errors.Join(fmt.Errorf("%s is now %s, and is served under that name", old, now), err)
	}
	return fmt.Errorf("%s is now %s: add that name to --repo", old, now)
}

// noteRenames asks what has become of an owner's repositories that are served and no longer listed. An old name still answers.
func (s *server) noteRenames(ctx context.Context, owner string, listed []forge.RepoName) {
	known, _ := s.inbox.Repos(ctx) // the next listing asks again
	for _, repo := range known {
		name, _ := forge.ParseRepoName(repo.Name) // the database holds no other
		isListed := slices.ContainsFunc(listed, func(other forge.RepoName) bool { return other.Key() == name.Key() })
		if strings.EqualFold(name.Owner, owner) && !isListed && !repo.Unreachable() {
			_ = s.outOfReach(ctx, name) // its next pass says why
		}
	}
}
