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
	repo := r.client.Repo(name)
	v := &View{Repo: repo, Git: gitremote.New(repo.Git()), Voice: voice.New(repo, r.client.Me), Config: config.Default()}
	if err := v.Refresh(ctx); err != nil {
		return nil, err
	}
	if v.Head() == "" {
		return v, nil
	}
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
