package release

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/notes"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// Proposal is the release that comes next. Its Tag is empty if nothing has changed since Previous.
type Proposal struct {
	Release
	Level    version.Level `json:"bump"`
	Previous string        `json:"previous"`
}

// branchAt is one namespace as the branch sees it.
type branchAt struct {
	tagList
	ns, head string
	// base is the release that the branch goes on from. It is zero if there is none.
	base namespace.Name
}

// Next raises the latest release that the branch reaches by a level, to a version that has no tag. With no level
// given, it is the largest that a commit since then asks for, among those that touch the namespace's paths.
func (r *Repository) Next(ctx context.Context, ns string, level version.Level) (Proposal, error) {
	if level != "" && !slices.Contains(version.Levels(), level) {
		return Proposal{}, usagef("%.40q is not a part of a version: give major, minor or patch", level)
	}
	b, err := r.branch(ctx, ns)
	unborn := r.opts.Branch == "" && b.ns != "" && b.head == "" && errors.Is(err, forge.ErrNotFound)
	if level != "" && (errors.Is(err, store.ErrShallow) || unborn) {
		err = nil
		if b.base.Tag != "" {
			r.warn("this checkout lacks the history that shows which tags the branch reaches, so the highest of all is raised")
		}
	}
	if err != nil {
		return Proposal{}, err
	}
	next, chosen, err := r.propose(ctx, b, level)
	if err == nil && level == "" && next.Tag != "" {
		err = r.warnCandidate(ctx, b, next)
	}
	return Proposal{Release: releaseOf(next), Level: chosen, Previous: b.base.Tag}, err
}

// warnCandidate names a prerelease on the branch that leads up to a higher version than its commits ask for.
func (r *Repository) warnCandidate(ctx context.Context, b branchAt, next namespace.Name) error {
	higher := slices.DeleteFunc(b.releases(b.ns, true), func(n namespace.Name) bool {
		return !n.Version.IsPrerelease() || n.Version.Compare(next.Version) < 0
	})
	if len(higher) == 0 {
		return nil
	}
	candidate, err := r.highestReached(ctx, b.head, higher, b.tagList)
	if candidate.Tag != "" {
		r.warn("the commits ask for %s, but the branch has the prerelease %s: give a level for a higher version",
			next.Tag, candidate.Tag)
	}
	return err
}

// branch reads a namespace. Beside an error about the history, the base is the highest release of all.
func (r *Repository) branch(ctx context.Context, typed string) (b branchAt, err error) {
	if b.tagList, err = r.tags(ctx); err != nil {
		return b, err
	}
	if b.ns, err = r.chooseOne(typed, b.names); err != nil {
		return b, err
	}
	highest := namespace.Latest(b.names, b.ns, false)
	b.base, highest.Namespace = highest, b.ns
	r.warnUnread(b.unread, fewTags)
	r.warnPassedOver(typed, highest, b.names)
	if b.head, err = r.head(ctx); err != nil {
		return b, err
	}
	base, err := r.baseOf(ctx, b.head, b.releases(b.ns, false), b.tagList)
	if err == nil {
		b.base = base
	}
	return b, err
}

// baseOf picks the release that a commit goes on from: the highest that it reaches, or with none the highest of all.
func (r *Repository) baseOf(ctx context.Context, head string, releases []namespace.Name, tags tagList) (namespace.Name, error) {
	base, err := r.highestReached(ctx, head, releases, tags)
	if err != nil || len(releases) == 0 {
		return base, err
	}
	beyond := releases[slices.IndexFunc(releases, func(n namespace.Name) bool { return n.Tag == base.Tag })+1:]
	if base.Tag == "" {
		base = releases[len(releases)-1]
	}
	if len(beyond) < 2 {
		return base, nil
	}
	// Some tools put each release on a commit of its own beside the branch. Two such in a row show that habit.
	for _, n := range beyond[len(beyond)-2:] {
		own, err := r.store.Log(ctx, store.Span{Head: tags.commit(n), Not: head})
		if err != nil || len(own) != 1 {
			return base, forge.Ignore(err, store.ErrLacking)
		}
	}
	return releases[len(releases)-1], nil
}

// propose returns a name with no Tag if no level is given and nothing has changed.
func (r *Repository) propose(ctx context.Context, b branchAt, level version.Level) (next namespace.Name, _ version.Level, err error) {
	next.Namespace = b.ns
	if level == "" {
		level, err = r.levelSince(ctx, b)
		if err != nil || level == "" {
			return next, "", err
		}
		if cfg, _ := r.spaces.Config(b.ns); cfg.KeepZero && level == version.Major && b.base.Version.Major() == 0 {
			level = version.Minor
		}
	}
	calendar, err := r.calendar(ctx, b)
	if err != nil {
		return next, "", err
	}
	taken := map[string]string{}
	for _, n := range b.names {
		if n.Namespace == b.ns {
			taken[n.Version.Key()] = n.Tag
		}
	}
	candidate := namespace.Latest(b.names, b.ns, true)
	if b.base.Tag == "" && candidate.Tag != "" && !candidate.Version.IsPlaceholder() {
		return r.nameFor(b.ns, candidate.Version.Final(), b.tagList), level, nil // the first release
	}
	v, style := b.base.Version, namespace.Style(b.names, b.ns)
	for tries := range len(taken) + 1 {
		if calendar.IsZero() {
			v = style.Next(v, level)
		} else {
			v = calendar.Next(v, level, style, r.opts.Now())
		}
		if taken[v.Key()] == "" {
			break
		}
		if tries == 0 {
			r.warn("%s would come next on this branch, but exists, so the first free version is taken", taken[v.Key()])
		}
	}
	next.Version, next.Prefix = v, r.spaces.Prefix(b.ns, b.names)
	next.Tag = next.Prefix + v.Written
	return next, level, nil
}

// calendar learns from the last releases up to the base whether their numbers are dates.
func (r *Repository) calendar(ctx context.Context, b branchAt) (version.Calendar, error) {
	if !b.base.Version.MayBeCalendar() {
		return version.Calendar{}, nil
	}
	releases := slices.DeleteFunc(b.releases(b.ns, false), func(n namespace.Name) bool { return n.Compare(b.base) > 0 })
	var dated []version.Dated
	for _, n := range releases[max(0, len(releases)-recentTags):] {
		c, err := r.store.Resolve(ctx, b.commit(n))
		if forge.Ignore(err, forge.ErrNotFound) != nil { // a shallow checkout has only the names to go by
			return version.Calendar{}, err
		}
		dated = append(dated, version.Dated{Version: n.Version, At: c.Committed})
	}
	return version.CalendarOf(dated), nil
}

func (r *Repository) levelSince(ctx context.Context, b branchAt) (version.Level, error) {
	commits, err := r.store.Log(ctx, store.Span{Head: b.head, Not: b.commit(b.base)})
	if err != nil {
		return "", err
	}
	asking := map[version.Level][]forge.Commit{}
	for _, c := range notes.Standing(commits) {
		// A plain merge says nothing that the commits it brings in do not.
		if note := version.NoteOf(c); len(c.Parents) < 2 || note.Type != "" || note.Breaking {
			asking[note.Level()] = append(asking[note.Level()], c)
		}
	}
	for _, level := range version.Levels() {
		// On a forge each commit's files cost a request, and one commit settles the level.
		for batch := range slices.Chunk(asking[level], 200) {
			if own, err := r.touching(ctx, b.ns, batch); err != nil || len(own) > 0 {
				return level, err
			}
		}
	}
	return "", nil
}
