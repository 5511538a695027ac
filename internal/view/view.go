// Package view reads what every rule starts from: a repository's refs, its config, and when it
// adopted the bot. With a warm Reader that costs one request.
package view

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"landfall/internal/config"
	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/references"
	"landfall/internal/voice"
)

// View is one repository at one moment. It serves one pass and is then dropped.
type View struct {
	Repo  forge.Repo
	Git   *gitremote.Remote
	Voice *voice.Voice
	Refs  gitremote.Refs
	// Cursors reads and moves the bot's own refs among Refs.
	Cursors cursor.Store
	// Config is the default branch's, over what that extends; while that is broken, the newest valid one in its history.
	Config config.Config
	// ConfigFault is what is wrong with the file at the default branch's head, or nil.
	ConfigFault *config.Error
	// Origins says where each key of Config is set.
	Origins config.Origins
	// Base is the repository that Config extends, or nil. BaseFault is why its last good version is used, or nil.
	Base      *Base
	BaseFault error

	reader *Reader
	// firstOpened is when this process first read the repository.
	firstOpened time.Time
	ahead       map[[2]string][]forge.Commit
}

// Other returns another repository of the same forge. It makes no request.
func (v *View) Other(name forge.RepoName) forge.Repo { return v.reader.client.Repo(name) }

// OpenOther reads another repository of the same forge.
func (v *View) OpenOther(ctx context.Context, name forge.RepoName) (*View, error) {
	return v.reader.Open(ctx, name)
}

// Parser reads messages with the config's keywords.
func (v *View) Parser() *references.Parser {
	words := v.Config.Converge.Keywords
	return references.NewParser(v.Repo.Links().Base, v.Repo.Name()).WithKeywords(words.Close, words.Reopen)
}

// Maintainers implements voice.Setting.
func (v *View) Maintainers() []string { return v.Config.Maintainers }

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
	if err != nil && turnedAway(err) && ctx.Err() == nil {
		refs, err = v.refsByAPI(ctx)
	}
	if err == nil {
		v.Refs = refs
	}
	return err
}

// turnedAway reports whether git was refused, by the forge or by a proxy, while the API may yet answer.
func turnedAway(err error) bool {
	status := forge.StatusOf(err)
	if status == 0 {
		return !forge.Passing(err) || errors.Is(err, gitremote.ErrNotGit)
	}
	return status < http.StatusInternalServerError && status != http.StatusUnauthorized && status != http.StatusTooManyRequests
}

// refsByAPI serves where git over HTTP is switched off, and otherwise gives the clearer error.
func (v *View) refsByAPI(ctx context.Context) (gitremote.Refs, error) {
	info, err := v.Repo.Info(ctx)
	switch {
	case errors.Is(err, forge.ErrNotFound):
		err = fmt.Errorf("%w; check the URL (%s), the repository's name, and that the token's user can see it", err, v.Repo.Links().Base)
	case errors.Is(err, forge.ErrStray):
		err = fmt.Errorf("%w (the URL is %s)", err, v.Repo.Links().Base)
	case err != nil && forge.StatusOf(err) == 0 && !forge.Passing(err):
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
	client   forge.Client
	baseLife time.Duration

	mu      sync.Mutex
	configs map[string]configAt
	bases   map[string]*baseReading
	opened  map[string]time.Time
	me      forge.User
	// expired is the last call of Expire.
	expired time.Time
}

// NewReader makes no request.
func NewReader(client forge.Client) *Reader {
	return &Reader{
		client: client, baseLife: baseLife,
		configs: map[string]configAt{}, bases: map[string]*baseReading{}, opened: map[string]time.Time{},
	}
}

// whoami asks until it has an answer, since a token keeps its user.
func (r *Reader) whoami(ctx context.Context) (forge.User, error) {
	r.mu.Lock()
	me := r.me
	r.mu.Unlock()
	if me.Login != "" {
		return me, nil
	}
	me, err := r.client.Me(ctx)
	if err == nil {
		r.mu.Lock()
		r.me = me
		r.mu.Unlock()
	}
	return me, err
}

// Open reads a repository as it is now.
func (r *Reader) Open(ctx context.Context, name forge.RepoName) (*View, error) {
	return r.OpenWhile(ctx, name, func(*View) {})
}

// OpenWhile is Open, and runs meanwhile beside the read of the config. That may use all of the view but its config.
func (r *Reader) OpenWhile(ctx context.Context, name forge.RepoName, meanwhile func(*View)) (*View, error) {
	v := r.blank(name)
	if err := v.Refresh(ctx); err != nil {
		return nil, err
	}
	if v.Head() == "" {
		meanwhile = func(*View) {}
	}
	r.mu.Lock()
	if v.Head() != "" && r.opened[name.Key()].IsZero() {
		r.opened[name.Key()] = v.Refs.At
	}
	v.firstOpened = r.opened[name.Key()]
	r.mu.Unlock()
	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() { meanwhile(v) })
	if err := r.loadConfig(ctx, v); err != nil {
		return nil, err
	}
	return v, nil
}

// blank is a view of which nothing has been read.
func (r *Reader) blank(name forge.RepoName) *View {
	repo := r.client.Repo(name)
	v := &View{Repo: repo, Git: gitremote.New(repo.Git()), Config: config.Default(), reader: r, ahead: map[[2]string][]forge.Commit{}}
	v.Voice, v.Cursors = voice.New(repo, r.whoami, v), cursor.NewStore(v.Git, &v.Refs)
	return v
}
