package workspace

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"landfall/internal/lazy"
)

// Remote is a repository on the forge.
type Remote struct {
	URL   string
	Token string
	// AnyID is the id of any of its objects, which tells its hash function.
	AnyID string
}

// Clone is the bare copy of a repository that its worktrees share. Several processes may use one at once.
type Clone struct {
	git    git
	remote Remote
}

// NewClone touches no file. dir must be absolute. Of env, only what git needs is used.
func NewClone(dir string, remote Remote, env []string) *Clone {
	return &Clone{remote: remote, git: git{dir: dir, cwd: dir, config: ownConfig(remote.AnyID), env: ownEnv(env)}}
}

// authorised passes the token in the environment of one command, so that it is on no disk and in no list of processes.
func (c *Clone) authorised(g git) git {
	secret := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + c.remote.Token))
	return g.with("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http."+c.remote.URL+".extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+secret)
}

// Has reports whether a commit is in the clone.
func (c *Clone) Has(ctx context.Context, commit string) bool {
	_, err := c.git.run(ctx, "cat-file", "-e", commit+"^{commit}")
	return err == nil
}

// Contains reports whether a commit has another in its history.
func (c *Clone) Contains(ctx context.Context, commit, other string) (bool, error) {
	return c.git.contains(ctx, commit, other)
}

// Branch is where a branch stands on the forge.
type Branch struct{ Name, Head string }

// Fetch brings the branches' heads, and the tags in their history. It makes no request if it has fetched them before.
func (c *Clone) Fetch(ctx context.Context, branches ...Branch) error {
	err := os.MkdirAll(filepath.Join(c.git.dir, "objects", "pack"), 0o750)
	if err != nil {
		return err
	}
	return c.locked(ctx, func() error { return c.fetch(ctx, branches) })
}

// Forget drops a branch that was fetched, so that git can clear away what only that one held.
func (c *Clone) Forget(ctx context.Context, branch string) error {
	return c.locked(ctx, func() error { return os.RemoveAll(filepath.Join(c.git.dir, "refs", "remotes", "origin", branch)) })
}

// Keep makes a branch in the clone, so that git does not clear a commit away.
func (c *Clone) Keep(ctx context.Context, branch, commit string) error {
	return c.locked(ctx, func() error {
		_, err := c.git.run(ctx, "update-ref", "refs/heads/"+branch, commit)
		return err
	})
}

func (c *Clone) locked(ctx context.Context, do func() error) error {
	lock := flock.New(c.git.dir + ".lock")
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if err != nil {
		return fmt.Errorf("lock the clone: %w", err)
	}
	return errors.Join(do(), lock.Unlock())
}

func (c *Clone) fetch(ctx context.Context, branches []Branch) error {
	err := c.prepare()
	if err != nil {
		return err
	}
	var specs []string
	for _, b := range branches {
		ref := "refs/remotes/origin/" + b.Name
		if b.Head == "" {
			continue
		}
		known, _ := c.git.run(ctx, "rev-parse", "--verify", "--quiet", ref)
		if b.Head != known {
			specs = append(specs, "+refs/heads/"+b.Name+":"+ref)
		}
	}
	if len(specs) == 0 {
		return nil
	}
	_, err = c.authorised(c.git).run(ctx, append([]string{"fetch", "--quiet", "--force", "--", c.remote.URL}, specs...)...)
	for _, b := range branches {
		if err == nil && b.Head != "" && !c.Has(ctx, b.Head) {
			return fmt.Errorf("%s was rewritten while it was fetched", b.Name)
		}
	}
	return classify(err)
}

// prepare makes a git folder of the clone's, and clears the locks of a fetch that was killed.
func (c *Clone) prepare() error {
	refs := filepath.Join(c.git.dir, "refs")
	err := errors.Join(os.MkdirAll(refs, 0o750), filepath.WalkDir(refs, func(path string, _ os.DirEntry, err error) error {
		if strings.HasSuffix(path, ".lock") {
			return os.Remove(path)
		}
		return err
	}))
	if _, missing := os.Stat(filepath.Join(c.git.dir, "HEAD")); err == nil && missing != nil {
		err = writeFiles(c.git.dir, file{"HEAD", "ref: refs/heads/none\n"})
	}
	return err
}

var (
	// ErrMoved means that somebody else has pushed to the branch.
	ErrMoved = errors.New("the branch has moved")
	// ErrUnreachable means that trying again later may work.
	ErrUnreachable = errors.New("the forge cannot be reached")
	// ErrRejected means that the forge has refused the push itself, as a hook or a protection does.
	ErrRejected = errors.New("the forge refused the push")
)

// Push moves a branch from where it was last seen, which is "" for a new one. It can be repeated.
func (c *Clone) Push(ctx context.Context, from Branch, commit string) error {
	ref := "refs/heads/" + from.Name
	out, err := c.authorised(c.git).run(ctx, "push", "--porcelain", "--force-with-lease="+ref+":"+from.Head, "--", c.remote.URL, commit+":"+ref)
	switch {
	case err == nil:
		return nil
	case strings.Contains(out, "[rejected]"):
		return ErrMoved
	case strings.Contains(out, "[remote rejected]"):
		return fmt.Errorf("%w: %s\n%w", ErrRejected, out, err)
	}
	return classify(err)
}

// Replace points a ref of Landfall's own at a commit, wherever it stood.
func (c *Clone) Replace(ctx context.Context, ref, commit string) error {
	_, err := c.authorised(c.git).run(ctx, "push", "--quiet", "--force", "--", c.remote.URL, commit+":"+ref)
	return classify(err)
}

// outage matches git's words for a forge that is down or out of reach.
var outage = lazy.Compile(`(?i)unable to access|RPC failed|hung up|early EOF|unexpected disconnect|not valid: is this a git repository`)

func classify(err error) error {
	if err == nil || !outage().MatchString(err.Error()) || strings.Contains(err.Error(), "error: 403") {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}
