package release

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// versions remembers what version files say in commits.
type versions map[reading]version.Version

type reading struct {
	store.At
	pattern string
}

func readingOf(file version.File, commit string) reading {
	key := reading{At: store.At{Commit: commit, Path: file.Path}}
	if file.Pattern != nil {
		key.pattern = file.Pattern.String()
	}
	return key
}

// at is the zero Version where the file says none, or has not been loaded.
func (v versions) at(file version.File, commit string) version.Version {
	return v[readingOf(file, commit)]
}

// load reads a file in some commits, in one batch.
func (r *Repository) load(ctx context.Context, file version.File, commits ...string) error {
	var wanted []store.At
	read := versions{}
	for _, commit := range commits {
		key := readingOf(file, commit)
		_, known := r.versions[key]
		if _, asked := read[key]; !known && !asked && file.Path != "" && commit != "" {
			read[key], wanted = version.Version{}, append(wanted, key.At)
		}
	}
	err := r.store.Files(ctx, wanted, func(at store.At, data []byte) { read[readingOf(file, at.Commit)] = file.Read(data) })
	if err != nil {
		return err
	}
	for key, v := range read {
		r.versions[key] = v
	}
	return nil
}

// versionFile returns a namespace's configured file, else the first usual one in its folder that
// has a version at head. Its Path is empty if there is none.
func (r *Repository) versionFile(ctx context.Context, ns, head string) (version.File, error) {
	cfg, configured := r.spaces.Config(ns)
	file := version.File{Path: cfg.VersionFile}
	if cfg.VersionPattern != "" {
		var err error
		if file.Pattern, err = regexp.Compile("(?m)" + cfg.VersionPattern); err != nil {
			return file, err
		}
	}
	if file.Path != "" || !configured && len(r.spaces.Configured()) > 0 {
		return file, nil
	}
	folder := ns
	if plain, _ := r.spaces.Read("v1.0.0"); ns == plain.Namespace || ns == namespace.Main {
		folder = "."
	} else if len(cfg.Paths) > 0 {
		folder, _ = doublestar.SplitPattern(strings.TrimSuffix(cfg.Paths[0], "/") + "/")
	}
	for _, name := range version.Usual() {
		file.Path = path.Join(folder, name)
		if err := r.load(ctx, file, head); err != nil || !r.versions.at(file, head).IsZero() {
			return file, err
		}
	}
	return version.File{}, nil
}

// bump is the first-parent commit that first set a version.
type bump struct {
	version version.Version
	commit  string
	// raised is false where the file had no version before: that version may be older than the file.
	raised bool
}

// bumps lists the versions that a span sets, oldest first. Beside store.ErrShallow it lists those that are certain.
func (r *Repository) bumps(ctx context.Context, file version.File, span store.Span) ([]bump, error) {
	if file.Path == "" {
		return nil, nil
	}
	edits, cut := r.store.Edits(ctx, span, file.Path)
	if forge.Ignore(cut, store.ErrShallow) != nil {
		return nil, cut
	}
	before := span.Not
	if cut != nil && len(edits) > 0 {
		before = edits[0] + "^"
	}
	if err := r.load(ctx, file, append(edits, before)...); err != nil {
		return nil, err
	}
	var bumps []bump
	last := r.versions.at(file, before)
	seen := map[string]bool{"": true, last.Key(): true}
	for _, commit := range edits {
		v := r.versions.at(file, commit)
		if key := v.Key(); !seen[key] {
			seen[key], bumps = true, append(bumps, bump{version: v, commit: commit, raised: !last.IsZero()})
		}
		last = v
	}
	return bumps, cut
}

// bumpOf returns the commit that set a version, or "".
func bumpOf(bumps []bump, v version.Version) string {
	key := v.Key()
	if i := slices.IndexFunc(bumps, func(b bump) bool { return b.version.Key() == key }); i >= 0 {
		return bumps[i].commit
	}
	return ""
}

// standing drops the commits that a later one of the list reverts, and those reverts with them.
func standing(oldestFirst []forge.Commit) []forge.Commit {
	undone := map[string]bool{}
	for i, c := range slices.Backward(oldestFirst) {
		if undone[c.SHA] {
			continue
		}
		for _, sha := range references.Reverted(c.Message) {
			if j := slices.IndexFunc(oldestFirst[:i], func(c forge.Commit) bool { return strings.HasPrefix(c.SHA, sha) }); j >= 0 {
				undone[c.SHA], undone[oldestFirst[j].SHA] = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(oldestFirst), func(c forge.Commit) bool { return undone[c.SHA] })
}

// touching keeps the commits that change a namespace's paths.
func (r *Repository) touching(ctx context.Context, ns string, commits []forge.Commit) ([]forge.Commit, error) {
	cfg, _ := r.spaces.Config(ns)
	if len(cfg.Paths) == 0 {
		return commits, nil
	}
	return r.changing(ctx, commits, func(file string) bool { return matches(cfg.Paths, file) })
}

// changing keeps the commits that change a file of some kind.
func (r *Repository) changing(ctx context.Context, commits []forge.Commit, counts func(file string) bool) ([]forge.Commit, error) {
	shas := make([]string, len(commits))
	for i, c := range commits {
		shas[i] = c.SHA
	}
	touched, err := r.store.Touched(ctx, shas)
	return slices.DeleteFunc(slices.Clone(commits), func(c forge.Commit) bool { return !slices.ContainsFunc(touched[c.SHA], counts) }), err
}

// matches reports whether a file is, or lies in, one of some paths and globs.
func matches(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		return pattern == "." || strings.HasPrefix(file+"/", pattern+"/") ||
			doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
	})
}
