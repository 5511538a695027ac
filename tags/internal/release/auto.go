package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// tagBumps tags each fresh bump on the watched branches, and returns the tags as they then are, also beside an error.
func (k *keepRun) tagBumps(ctx context.Context, tags tagList) (tagList, error) {
	made := map[slot]bool{}
	var failures []error
	for _, branch := range k.view.Watched() {
		head := k.view.Refs.Branch(branch)
		if !k.fresh[head] {
			continue
		}
		for _, ns := range k.all(tags.names) {
			failures = append(failures, k.tagLine(ctx, ns, head, tags, made))
		}
	}
	if len(made) == 0 {
		return tags, errors.Join(failures...)
	}
	err := k.store.Reread(ctx)
	now := tags
	if err == nil {
		now, err = k.tags(ctx)
	}
	if err != nil {
		now = tagList{} // a notice must know the tag before its own
	}
	return now, errors.Join(append(failures, err)...)
}

func (k *keepRun) tagLine(ctx context.Context, ns, head string, tags tagList, made map[slot]bool) error {
	file, err := k.versionFile(ctx, ns, head)
	var bumps []bump
	if err == nil {
		bumps, err = k.bumps(ctx, file, store.Span{Head: head, Not: k.adopted})
	}
	if err != nil {
		k.unread[ns] = true
		return err
	}
	if says := k.versions[fileKeyOf(file, head)]; says.fault != nil && says.version.IsZero() {
		k.warn("%s", unreadable(ns, file, says.fault))
	}
	var failures []error
	for _, b := range bumps {
		n := k.nameForFile(ns, b.version, tags)
		if !k.fresh[b.commit] || b.version.IsDevelopment() || made[slotOf(n)] {
			continue
		}
		if existing := tags.wellFormed[slotOf(n)]; len(existing) > 0 {
			failures = append(failures, k.checkExisting(ctx, existing[0], tags.commit(existing[0]), file, b))
		} else if stale, err := k.isStale(ctx, n, tags); stale || err != nil {
			failures = append(failures, err)
		} else {
			made[slotOf(n)] = true
			failures = append(failures, k.tagBump(ctx, n, file, b))
		}
	}
	return errors.Join(failures...)
}

// isStale reports whether a version is not to be tagged: its tag was deleted, or it is behind the tags in a file that does not follow them.
func (k *keepRun) isStale(ctx context.Context, n namespace.Name, tags tagList) (bool, error) {
	latest := namespace.Latest(tags.names, n.Namespace, false)
	if deleted := k.deleted(n); deleted || latest.Tag == "" || n.Version.Compare(latest.Version) > 0 {
		return deleted, nil
	}
	if k.surveyed == nil || k.surveyed.line(n.Namespace) == nil {
		s, err := k.survey(ctx, n.Namespace)
		if err != nil {
			return false, err
		}
		k.surveyed = s
	}
	l := k.surveyed.line(n.Namespace)
	if !l.follows && l.why != "" {
		k.warn("%s was not made, since %s does not follow the tags: %s", n.Tag, l.file.Path, l.why)
		return true, nil
	}
	return false, nil
}

// deleted reports whether a version with no tag once had one, however that was spelled.
func (k *keepRun) deleted(n namespace.Name) bool {
	return slices.ContainsFunc(slices.Concat(k.view.Cursors.Names(seenTags), k.view.Cursors.Names(owedTags)), func(tag string) bool {
		seen, ok := k.spaces.Read(tag)
		return tag == n.Tag || ok && slotOf(seen) == slotOf(n)
	})
}

func (k *keepRun) checkExisting(ctx context.Context, n namespace.Name, commit string, file version.File, b bump) error {
	if k.seen(n.Tag) {
		return nil
	}
	err := k.load(ctx, file, commit)
	if says := k.versions.at(file, commit); !says.IsZero() && !says.Same(n.Version) {
		k.warn("%s is on %s, but %s set that version: the tag was left alone; see `landfall tag audit`",
			n.Tag, forge.Short(commit), forge.Short(b.commit))
	}
	return err
}

func (k *keepRun) tagBump(ctx context.Context, n namespace.Name, file version.File, b bump) error {
	// A revert to a version from before the adoption is no new version.
	earlier, err := k.older(ctx, file, b.version)
	if err == nil && !earlier {
		reason := fmt.Sprintf("%s set %s to %s", forge.Short(b.commit), file.Path, b.version.Written)
		plan := Plan{Action: Create, Tag: n.Tag, SHA: b.commit, Reason: reason}
		if err = k.create(ctx, plan, store.Tag{}, ""); err != nil {
			err = k.checkRace(ctx, plan, store.Tag{}, err)
		}
	}
	if err != nil && !b.version.IsPrerelease() {
		k.untagged[n.Namespace] = append(k.untagged[n.Namespace], b.commit)
	}
	if _, refused := errors.AsType[refusal](err); refused || errors.Is(err, forge.ErrForbidden) {
		k.warnAndRetry("%s was not tagged: %v", n.Tag, err)
		return nil
	}
	return err
}

// older reports whether a version was set before the adoption. Only one below the version of that time can have been.
func (k *keepRun) older(ctx context.Context, file version.File, v version.Version) (bool, error) {
	if err := k.load(ctx, file, k.adopted); err != nil {
		return false, err
	}
	if then := k.versions.at(file, k.adopted); v.Compare(then) >= 0 {
		return v.Same(then), nil
	}
	bumps, err := k.bumps(ctx, file, store.Span{Head: k.adopted})
	return bumpOf(bumps, v) != "", err
}
