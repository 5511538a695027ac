package release

import (
	"context"
	"errors"
	"fmt"

	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// tagBumps tags each fresh bump on the watched branches, and returns the tags as they then are.
func (k *keep) tagBumps(ctx context.Context, tags tagList) (tagList, error) {
	made := map[slot]bool{}
	for _, branch := range k.view.Watched() {
		head := k.view.Refs.Branch(branch)
		if !k.fresh[head] {
			continue
		}
		for _, ns := range k.all(tags.names) {
			if err := k.tagLine(ctx, ns, head, tags, made); err != nil {
				return tags, err
			}
		}
	}
	if len(made) == 0 {
		return tags, nil
	}
	if err := k.store.Reread(ctx); err != nil {
		return tags, err
	}
	return k.tags(ctx)
}

func (k *keep) tagLine(ctx context.Context, ns, head string, tags tagList, made map[slot]bool) error {
	file, err := k.versionFile(ctx, ns, head)
	if err != nil {
		return err
	}
	bumps, err := k.bumps(ctx, file, store.Span{Head: head, Not: k.adopted})
	if err != nil {
		return err
	}
	for _, b := range bumps {
		n := namespace.Name{Tag: k.spaces.Prefix(ns, tags.names) + b.version.Text, Namespace: ns, Version: b.version}
		if !k.fresh[b.commit] || b.version.IsDevelopment() || made[slotOf(n)] {
			continue
		}
		if existing := tags.wellFormed[slotOf(n)]; len(existing) > 0 {
			err = k.checkExisting(ctx, existing[0], tags.commit(existing[0]), file, b)
		} else if !k.seen(n.Tag) { // one that was there and is gone was deleted by a person
			made[slotOf(n)] = true
			err = k.tagBump(ctx, n, file, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *keep) checkExisting(ctx context.Context, n namespace.Name, commit string, file version.File, b bump) error {
	if k.seen(n.Tag) {
		return nil
	}
	err := k.load(ctx, file, commit)
	if says := k.versions.at(file, commit); !says.IsZero() && !says.Same(n.Version) {
		k.warn("%s is on %s, but %s set that version: the tag was left alone; see `landfall tag audit`", n.Tag, forge.Short(commit), forge.Short(b.commit))
	}
	return err
}

func (k *keep) tagBump(ctx context.Context, n namespace.Name, file version.File, b bump) error {
	// A revert to a version from before the adoption is no new version.
	earlier, err := k.older(ctx, file, b.version)
	if err != nil || earlier {
		return err
	}
	plan := Plan{Action: Create, Tag: n.Tag, SHA: b.commit, Reason: fmt.Sprintf("%s set %s to %s", forge.Short(b.commit), file.Path, b.version.Text)}
	if err = k.create(ctx, plan, store.Tag{}, ""); err != nil {
		err = k.raced(ctx, plan, store.Tag{}, err)
	}
	if _, refused := errors.AsType[refusal](err); refused || errors.Is(err, forge.ErrForbidden) {
		k.warn("%s was not tagged: %v", n.Tag, err)
		return nil
	}
	return err
}

// older reports whether a version was set before the adoption. Only one below the version of that time can have been.
func (k *keep) older(ctx context.Context, file version.File, v version.Version) (bool, error) {
	if err := k.load(ctx, file, k.adopted); err != nil {
		return false, err
	}
	if then := k.versions.at(file, k.adopted); v.Compare(then) >= 0 {
		return v.Same(then), nil
	}
	bumps, err := k.bumps(ctx, file, store.Span{Head: k.adopted})
	return bumpOf(bumps, v) != "", err
}
