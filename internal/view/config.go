package view

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/internal/config"
	"landfall/internal/forge"
)

// configAt is the config that holds at a commit.
type configAt struct {
	head string
	// file is the commit's own, and base is nil if the config that holds extends nothing.
	file     version
	base     *Base
	resolved config.Resolved
	fault    *config.Error
	// named is the repository that file extends, as it stood when this was resolved. It is base unless there is a fault.
	named *Base
}

// loadConfig gives a view its config. If the extended repository cannot be read, the last good config holds or it fails.
func (r *Reader) loadConfig(ctx context.Context, v *View) error {
	key := v.Repo.Name().Key()
	r.mu.Lock()
	known := r.configs[key]
	r.mu.Unlock()
	res := &resolver{Reader: r, repo: v.Repo, bases: map[string]*Base{}}
	now, err := res.at(ctx, v.Head(), known)
	switch {
	case err == nil:
		r.mu.Lock()
		r.configs[key] = now
		r.mu.Unlock()
	case res.baseFailed && known.base != nil && ctx.Err() == nil:
		now, v.BaseFault = known, err
	default:
		if fault, lasting := errors.AsType[*BaseError](err); lasting {
			return NoConfigError{BaseError: fault, View: v}
		}
		return err
	}
	v.Config, v.Origins, v.ConfigFault, v.Base = now.resolved.Config, now.resolved.Origins, now.fault, now.base
	if v.Base != nil && v.BaseFault == nil {
		v.BaseFault = v.Base.Fault
	}
	return nil
}

// Resolve lays a file that is not on the forge, such as a checkout's, over what it extends. The Base is nil if that is nothing.
// self is the repository that the file is of, and may be zero.
func (r *Reader) Resolve(ctx context.Context, self forge.RepoName, file config.Source) (config.Resolved, *Base, error) {
	if _, err := config.ParsePart(file); err != nil {
		return config.Resolved{}, nil, err
	}
	res := &resolver{Reader: r, repo: r.client.Repo(self), bases: map[string]*Base{}}
	base, err := res.baseOf(ctx, file)
	if err != nil {
		return config.Resolved{}, nil, err
	}
	resolved, err := over(base, file)
	return resolved, base, err
}

// resolver works out one repository's config, once.
type resolver struct {
	*Reader
	repo       forge.Repo
	bases      map[string]*Base
	baseFailed bool
}

func (r *resolver) at(ctx context.Context, head string, known configAt) (now configAt, err error) {
	now = configAt{head: head, file: known.file}
	if known.head != head || head == "" {
		now.file, err = r.readFile(ctx, head, known.file.Data != nil)
		if err != nil {
			return now, err
		}
	} else if known.named == nil && known.base == nil {
		return known, nil
	}
	now.named, err = r.baseOf(ctx, now.file.Source)
	if err != nil {
		return now, err
	}
	if head != "" && known.head == head && sameHead(known.named, now.named) {
		return known.withRefsOf(now.named), nil
	}
	now.base = now.named
	now.resolved, err = over(now.base, now.file.Source)
	fault, broken := errors.AsType[*config.Error](err)
	if !broken {
		return now, err
	}
	now.fault = fault
	return now, r.lastValid(ctx, &now)
}

// withRefsOf takes a newer reading of the extended repository, whose head has not moved.
func (c configAt) withRefsOf(newer *Base) configAt {
	c.named = newer
	if newer != nil && c.base != nil && c.base.Name.Key() == newer.Name.Key() {
		base := *c.base
		base.refs = newer.refs
		c.base = &base
	}
	return c
}

func sameHead(a, b *Base) bool { return a == b || a != nil && b != nil && a.head() == b.head() }

// readFile lists the root folder first, which is what it takes to know that there is no file,
// unless there was one the last time.
func (r *resolver) readFile(ctx context.Context, head string, wasPresent bool) (version, error) {
	paths := config.Paths()
	if !wasPresent && head != "" {
		root, err := r.repo.Tree(ctx, head, false)
		if err != nil {
			return version{}, err
		}
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return !slices.ContainsFunc(root, func(e forge.TreeEntry) bool { return e.Path == path })
		})
	}
	return history{code: r.repo}.read(ctx, head, paths)
}

// baseOf reads the repository that a file extends, or else the client does. It is nil if there is none.
func (r *resolver) baseOf(ctx context.Context, file config.Source) (*Base, error) {
	part, _ := config.ParsePart(file)
	name, err := config.ExtendsName(part.Extends)
	if err != nil {
		name = Extended(r.client)
	}
	if name == (forge.RepoName{}) || name.Key() == r.repo.Name().Key() {
		return nil, nil
	}
	if r.bases[name.Key()] == nil {
		base, err := r.base(ctx, name, r.repo.Name())
		if err != nil {
			r.baseFailed = true
			return nil, err
		}
		r.bases[name.Key()] = base
	}
	return r.bases[name.Key()], nil
}

func over(base *Base, file config.Source) (config.Resolved, error) {
	if base == nil {
		return config.Resolve(file)
	}
	resolved, err := config.Resolve(base.file.Source, file)
	resolved.Config.Extends = base.Name.String()
	return resolved, err
}

// lastValid walks back to the newest config that was valid. With none, what the file extends holds alone.
func (r *resolver) lastValid(ctx context.Context, now *configAt) error {
	for file, err := range (history{code: r.repo, head: now.head}).valid(ctx) {
		if err != nil {
			return err
		}
		base := now.named
		if file.Data != nil {
			base, err = r.baseOf(ctx, file.Source)
		}
		if err != nil {
			return err
		}
		found, err := r.fit(ctx, now, base, file)
		if found || err != nil {
			return err
		}
	}
	part, _ := config.ParsePart(now.file.Source)
	if _, err := config.ExtendsName(part.Extends); err != nil && part.Extends != "" {
		r.baseFailed = true
		return &BaseError{now.fault.Error()} // the defaults are not what it asks for
	}
	found, err := r.fit(ctx, now, now.named, version{Source: config.Source{Name: now.file.Name}})
	if found || err != nil {
		return err
	}
	r.baseFailed = true
	return &BaseError{fmt.Sprintf("no version of the config is valid together with %s: %v", now.named.Name, now.fault)}
}

// fit takes a version of the file with the newest version of its base that it is valid with. It tries none
// that had been replaced when the file was committed, since the fault is then the file's.
func (r *resolver) fit(ctx context.Context, now *configAt, base *Base, file version) (found bool, _ error) {
	try := func(base *Base) bool {
		resolved, err := over(base, file.Source)
		now.base, now.resolved = base, resolved
		return err == nil
	}
	found = try(base)
	if found || base == nil {
		return found, nil
	}
	for old, err := range base.history(r.client.Repo(base.Name)).valid(ctx) {
		if err != nil {
			r.baseFailed = true
			return false, unreadable(base.Name, err)
		}
		earlier := *base
		earlier.file = old
		earlier.Config, _ = config.ParsePart(old.Source)
		found = try(&earlier)
		if found || old.committed.Before(file.committed) {
			break
		}
	}
	return found, nil
}
