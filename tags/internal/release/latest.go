package release

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// Release is a tag and the version that it stands for. Both are empty where there is none.
type Release struct {
	Namespace string `json:"namespace"`
	Tag       string `json:"tag"`
	Version   string `json:"version"`
}

// Latest finds the highest well-formed tag of a namespace, or of "any". "" is the default namespace.
func (r *Repository) Latest(ctx context.Context, ns string, prerelease bool) (Release, error) {
	var latest Release
	var wrong error
	looked := -1
	pick := func(tags []string) bool {
		if len(tags) != looked {
			names := r.read(tags)
			latest.Namespace, wrong = r.choose(ns, names)
			if n := namespace.Latest(names, latest.Namespace, prerelease); n.Tag != "" {
				latest = Release{Namespace: n.Namespace, Tag: n.Tag, Version: n.Version.Text}
			}
		}
		looked = len(tags)
		return latest.Tag != ""
	}
	tags, err := r.store.Names(ctx, pick)
	if err != nil {
		return Release{}, err
	}
	pick(tags)
	return latest, wrong
}

// Commit returns the commit of a tag, annotated or not, or "" if there is no such tag.
func (r *Repository) Commit(ctx context.Context, tag string) (string, error) {
	tags, err := r.store.Tags(ctx)
	return tags[tag].Commit, err
}

// Proposal is the release that comes next. Its Tag is empty if nothing has changed since Previous.
type Proposal struct {
	Release
	Level    version.Level `json:"bump"`
	Previous string        `json:"previous"`
}

// Next raises a namespace's latest release by a level. With none given, the level is the largest
// that a commit since then asks for, among those that touch the namespace's paths.
func (r *Repository) Next(ctx context.Context, ns string, level version.Level) (Proposal, error) {
	if level != "" && !slices.Contains(version.Levels(), level) {
		return Proposal{}, usagef("%.40q is not a part of a version: give major, minor or patch", level)
	}
	tags, err := r.tags(ctx)
	if err != nil {
		return Proposal{}, err
	}
	if ns, err = r.chooseOne(ns, tags.names); err != nil {
		return Proposal{}, err
	}
	latest := namespace.Latest(tags.names, ns, false)
	if level == "" {
		if level, err = r.levelSince(ctx, ns, tags.commit(latest)); err != nil {
			return Proposal{}, err
		}
	}
	next := Proposal{Release: Release{Namespace: ns}, Level: level, Previous: latest.Tag}
	if level != "" {
		next.Version = latest.Version.Next(level).Text
		next.Tag = r.spaces.Prefix(ns, tags.names) + next.Version
	}
	return next, nil
}

func (r *Repository) levelSince(ctx context.Context, ns, released string) (version.Level, error) {
	head, err := r.head(ctx)
	if err != nil {
		return "", err
	}
	commits, err := r.store.Log(ctx, store.Span{Head: head, Not: released})
	if err != nil {
		return "", err
	}
	asking := map[version.Level][]forge.Commit{}
	for _, c := range standing(commits) {
		// A plain merge says nothing that the commits it brings in do not.
		if note := version.NoteOf(c); len(c.Parents) < 2 || note.Type != "" || note.Breaking {
			asking[note.Level()] = append(asking[note.Level()], c)
		}
	}
	for _, level := range version.Levels() {
		// On a forge each commit's files cost a request, and one commit settles the level.
		for batch := range slices.Chunk(asking[level], 200) {
			if own, err := r.touching(ctx, ns, batch); err != nil || len(own) > 0 {
				return level, err
			}
		}
	}
	return "", nil
}

// previous finds a namespace's highest release below a version, in a list that is sorted.
func previous(names []namespace.Name, ns string, v version.Version) namespace.Name {
	below, _ := slices.BinarySearchFunc(names, v, func(n namespace.Name, v version.Version) int { return n.Version.Compare(v) })
	return namespace.Latest(names[:below], ns, false)
}
