// Package view reads what every rule starts from: a repository's refs, its config, and when it
// adopted the bot. With a warm Reader that costs one request.
package view

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/voice"
)

// View is one repository at one moment. It serves one pass and is then dropped.
type View struct {
	Repo  forge.Repo
	Git   *gitremote.Remote
	Voice *voice.Voice
	Refs  gitremote.Refs
	// Config is the default branch's; while that is broken, the newest valid one in its history.
	Config config.Config
	// ConfigFault is what is wrong with the file at the default branch's head, or nil.
	ConfigFault *config.Error

	ahead map[[2]string][]forge.Commit
}

// Head is the default branch's head, or "" in an empty repository.
func (v *View) Head() string { return v.Refs.Branch(v.Refs.Default) }

// Watched lists the branches that exist and whose commits count as landed, the default one first.
func (v *View) Watched() []string {
	var names []string
	for _, name := range v.Refs.Under("refs/heads/") {
		switch {
		case !v.Config.Converge.Watches(name, v.Refs.Default):
		case name == v.Refs.Default:
			names = append([]string{name}, names...)
		default:
			names = append(names, name)
		}
	}
	return names
}

// ReadAhead reads a range that Between is about to be asked for. If it fails, Between reads it again.
func (v *View) ReadAhead(ctx context.Context, from, to string) {
	if commits, err := v.Between(ctx, from, to, nil); err == nil {
		v.ahead[[2]string{from, to}] = commits
	}
}

// Between lists the commits that to reaches and from does not, oldest first. progress may be nil.
func (v *View) Between(ctx context.Context, from, to string, progress func(read, total int)) ([]forge.Commit, error) {
	if commits, read := v.ahead[[2]string{from, to}]; read || from == to {
		delete(v.ahead, [2]string{from, to})
		return commits, nil
	}
	return v.Repo.Commits(ctx, forge.CommitQuery{Head: to, Not: from, Progress: progress})
}

// Refresh reads the refs again. The config stays as it was.
func (v *View) Refresh(ctx context.Context) error {
	refs, err := v.Git.Refs(ctx)
	if err != nil && !forge.Passing(err) && !errors.Is(err, forge.ErrUnauthorized) && ctx.Err() == nil {
		refs, err = v.refsByAPI(ctx)
	}
	if err == nil {
		v.Refs = refs
	}
	return err
}

// refsByAPI serves where git over HTTP is switched off, and otherwise gives the clearer error.
func (v *View) refsByAPI(ctx context.Context) (gitremote.Refs, error) {
	info, err := v.Repo.Info(ctx)
	if errors.Is(err, forge.ErrNotFound) {
		err = fmt.Errorf("%w; check the URL (%s), the repository's name, and that the token's user can see it", err, v.Repo.Links().Base)
	} else if err != nil && forge.StatusOf(err) == 0 && !forge.Passing(err) {
		err = fmt.Errorf("%w; check that the URL %s is the forge's front page", err, v.Repo.Links().Base)
	}
	if err != nil {
		return gitremote.Refs{}, err
	}
	targets, err := v.Repo.Refs(ctx)
	return gitremote.Refs{Default: info.DefaultBranch, Targets: targets, At: time.Now().Truncate(time.Second)}, err
}

// Reader opens views, and remembers each repository's config by the commit it was read at.
// It is safe for concurrent use.
type Reader struct {
	client forge.Client

	mu      sync.Mutex
	configs map[string]configAt
}

// NewReader makes no request.
func NewReader(client forge.Client) *Reader {
	return &Reader{client: client, configs: map[string]configAt{}}
}

// Open reads a repository as it is now.
func (r *Reader) Open(ctx context.Context, name forge.RepoName) (*View, error) {
	return r.OpenWhile(ctx, name, func(*View) {})
}

// OpenWhile is Open, and runs meanwhile beside the read of the config. That may use all of the view but its config.
func (r *Reader) OpenWhile(ctx context.Context, name forge.RepoName, meanwhile func(*View)) (*View, error) {
	repo := r.client.Repo(name)
	v := &View{Repo: repo, Git: gitremote.New(repo.Git()), Voice: voice.New(repo, r.client.Me), Config: config.Default(), ahead: map[[2]string][]forge.Commit{}}
	if err := v.Refresh(ctx); err != nil {
		return nil, err
	}
	if v.Head() == "" {
		return v, nil
	}
	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() { meanwhile(v) })
	r.mu.Lock()
	known := r.configs[name.Key()]
	r.mu.Unlock()
	if known.head != v.Head() {
		var err error
		if known, err = readConfig(ctx, repo, v.Head(), known.absent); err != nil {
			return nil, err
		}
		r.mu.Lock()
		r.configs[name.Key()] = known
		r.mu.Unlock()
	}
	v.Config, v.ConfigFault = known.config, known.fault
	return v, nil
}
