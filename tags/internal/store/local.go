package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"landfall/internal/checkout"
	"landfall/internal/config"
	"landfall/internal/forge"
)

// LocalOptions says how a checkout is used.
type LocalOptions struct {
	// Dir is any folder in the checkout.
	Dir string
	// Push makes the remote's tags the truth, and sends each write there first.
	Push bool
	// Converge names the watched branches.
	Converge config.Converge
	// Credentials gives a token, which git offers only to a remote at that address. It may be nil.
	Credentials func(context.Context) (url, token string, err error)
	// Released lists the tags that have a release. Nil means that there is no forge.
	Released func(context.Context) ([]string, error)
	// Warn is told what makes an answer less sure. It may be nil.
	Warn func(text string)
}

// Local is a checkout, read through the git program.
type Local struct {
	opts  LocalOptions
	git   checkout.Checkout
	shape func() (shape, error)
	// published is the remote's refs, once read.
	published map[string]Tag
}

// shape is what a checkout may lack.
type shape struct {
	shallow bool
	remote  string
	// tagless clones were made with --no-tags.
	tagless bool
}

// NewLocal starts to look at the checkout, side by side with the first read.
func NewLocal(ctx context.Context, opts LocalOptions) *Local {
	l := &Local{opts: opts, git: checkout.Checkout{Dir: opts.Dir}}
	l.shape = sync.OnceValues(func() (shape, error) { return l.readShape(ctx) })
	go func() { _, _ = l.shape() }() // the error is kept for the caller who needs it
	return l
}

func (l *Local) readShape(ctx context.Context) (shape, error) {
	shallow, err := l.git.Git(ctx, "rev-parse", "--is-shallow-repository")
	s := shape{shallow: shallow == "true"}
	settings, _ := l.git.Git(ctx, "config", "--get-regexp", `^remote\..*\.(url|tagopt)$`) // it fails if there are none
	for line := range strings.Lines(settings) {
		key, _, _ := strings.Cut(strings.TrimPrefix(line, "remote."), " ")
		if name, ok := strings.CutSuffix(key, ".url"); ok && (s.remote == "" || name == "origin") {
			s.remote = name
		}
	}
	s.tagless = strings.Contains(settings, "remote."+s.remote+".tagopt --no-tags")
	return s, err
}

// Names implements Store. It reads no object, and on packed refs takes a third of the time of for-each-ref.
func (l *Local) Names(ctx context.Context, wanted func([]string) bool) ([]string, error) {
	out, err := l.git.Git(ctx, "rev-parse", "--symbolic", "--tags")
	if err != nil {
		return nil, err
	}
	names := strings.Fields(out)
	remote, err := l.remoteTags(ctx, len(names), !wanted(names))
	if len(remote) > 0 {
		names = slices.AppendSeq(names, maps.Keys(remote))
		slices.Sort(names)
	}
	return slices.Compact(names), err
}

// Tags implements Store.
func (l *Local) Tags(ctx context.Context) (map[string]Tag, error) {
	refs, err := l.ownRefs(ctx, "--tags")
	if err != nil {
		return nil, err
	}
	tags := under(refs, "refs/tags/")
	remote, err := l.remoteTags(ctx, len(tags), false)
	for name, tag := range tags {
		tag.Unpublished = l.opts.Push
		tags[name] = tag
	}
	maps.Copy(tags, remote)
	return tags, err
}

func (l *Local) ownRefs(ctx context.Context, args ...string) (map[string]Tag, error) {
	out, err := l.git.Git(ctx, append([]string{"show-ref", "--dereference"}, args...)...)
	if exitCode(err) == 1 { // there are none
		err = nil
	}
	return parseRefs(out), err
}

// remoteTags asks the remote where the checkout's own tags may not be all.
func (l *Local) remoteTags(ctx context.Context, own int, doubted bool) (map[string]Tag, error) {
	s, err := l.shape()
	needed := l.opts.Push || s.shallow || s.tagless || own == 0
	switch {
	case err != nil:
		return nil, err
	case s.remote == "" && l.opts.Push:
		return nil, errors.New("this checkout has no remote to push to: add one with `git remote add origin URL`")
	case s.remote == "" && s.shallow:
		return nil, errors.New("this checkout is shallow, so it may lack tags, and it has no remote to ask: " +
			"add one, or give --repo to ask the forge")
	case s.remote == "", !needed && !doubted && l.published == nil:
		return nil, nil
	}
	if l.published == nil {
		out, err := l.overNetwork(ctx, "ls-remote", "--", s.remote, "refs/tags/*", BackupPrefix+"*")
		if err != nil {
			return nil, l.explainNoRemote(s, needed, err)
		}
		l.published = parseRefs(out)
	}
	return under(l.published, "refs/tags/"), nil
}

func (l *Local) explainNoRemote(s shape, needed bool, cause error) error {
	why := "this checkout has no tags"
	switch {
	case l.opts.Push:
		return fmt.Errorf("read the tags of the remote %s: %w", s.remote, cause)
	case s.shallow:
		why = "this checkout is shallow, so it may lack tags"
	case s.tagless:
		why = "this checkout was cloned without tags"
	case !needed:
		if l.opts.Warn != nil {
			l.opts.Warn("only this checkout's tags were read, since the remote " + s.remote + " did not answer")
		}
		return nil
	}
	return fmt.Errorf("%s, and the remote %s could not be asked: "+
		"run `git fetch --tags` once it can, or give --repo to ask the forge\n%w", why, s.remote, cause)
}

// Reread implements Store.
func (l *Local) Reread(context.Context) error {
	l.published = nil
	return nil
}

// Backups implements Store.
func (l *Local) Backups(ctx context.Context) (map[string]string, error) {
	refs, err := l.ownRefs(ctx)
	maps.Copy(refs, l.published)
	backups := map[string]string{}
	for name, ref := range under(refs, BackupPrefix) {
		backups[BackupPrefix+name] = ref.Object
	}
	return backups, err
}

// Released implements Store.
func (l *Local) Released(ctx context.Context) ([]string, error) {
	if l.opts.Released == nil {
		return nil, nil
	}
	return l.opts.Released(ctx)
}

// Watched implements Store. Both the checkout's own branches and its remote's count.
func (l *Local) Watched(ctx context.Context) ([]string, error) {
	if len(l.opts.Converge.Branches) == 0 {
		return nil, nil
	}
	var heads []string
	err := l.eachBranch(ctx, func(branch, head string) {
		if l.opts.Converge.Watches(branch, "") {
			heads = append(heads, head)
		}
	})
	return heads, err
}

// Branches implements Store. Where both have a branch, the remote's counts.
func (l *Local) Branches(ctx context.Context) (map[string]string, error) {
	heads := map[string]string{}
	return heads, l.eachBranch(ctx, func(branch, head string) { heads[branch] = head })
}

func (l *Local) eachBranch(ctx context.Context, visit func(branch, head string)) error {
	s, shapeErr := l.shape()
	refs, err := l.ownRefs(ctx)
	for _, prefix := range []string{"refs/heads/", "refs/remotes/" + s.remote + "/"} {
		for branch, ref := range under(refs, prefix) {
			visit(branch, ref.Commit)
		}
	}
	return errors.Join(shapeErr, err)
}

// Resolve implements Store.
func (l *Local) Resolve(ctx context.Context, rev string) (forge.Commit, error) {
	if rev == "" {
		rev = "HEAD"
	}
	sha, err := l.git.Git(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}")
	if exitCode(err) == 1 && rev != "HEAD" { // a branch that has not been checked out
		s, _ := l.shape() // with no remote, this fails as well
		sha, err = l.git.Git(ctx, "rev-parse", "--quiet", "--verify", "refs/remotes/"+s.remote+"/"+rev+"^{commit}")
	}
	if exitCode(err) == 1 && rev == "HEAD" {
		err = fmt.Errorf("HEAD is %w, as this branch has no commit yet: make one first", forge.ErrNotFound)
	} else if exitCode(err) == 1 || strings.HasPrefix(sha, "^") {
		err = fmt.Errorf("commit %.80q: %w in this checkout: check it, or fetch it first", rev, forge.ErrNotFound)
	}
	if err != nil {
		return forge.Commit{}, err
	}
	var commit forge.Commit
	err = l.git.Log(ctx, []string{"-1", sha, "--"}, func(c forge.Commit) { commit = c })
	return commit, err
}

// parseRefs reads the lines of show-ref and ls-remote, by full name.
func parseRefs(out string) map[string]Tag {
	refs := map[string]Tag{}
	for line := range strings.Lines(out) {
		cut := strings.IndexAny(line, " \t")
		if cut < 0 {
			continue
		}
		sha := line[:cut]
		name, peeled := strings.CutSuffix(strings.TrimSuffix(line[cut+1:], "\n"), "^{}")
		ref := Tag{Object: sha, Commit: sha}
		if peeled {
			ref.Object = refs[name].Object
		}
		refs[name] = ref
	}
	return refs
}

func under(refs map[string]Tag, prefix string) map[string]Tag {
	picked := map[string]Tag{}
	for full, ref := range refs {
		if name, ok := strings.CutPrefix(full, prefix); ok {
			ref.Name = name
			picked[name] = ref
		}
	}
	return picked
}

func exitCode(err error) int {
	if failed, ok := errors.AsType[*checkout.Error](err); ok {
		return failed.ExitCode
	}
	return 0
}
