package release

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/surface"
	"landfall/tags/internal/version"
)

// BumpOptions selects what Bump does.
type BumpOptions struct {
	Namespace string
	// To is a level or a version. By default the commits decide.
	To string
	// Tree is the work tree.
	Tree *os.Root
}

// Bumped is the outcome of Bump. Its Tag is empty if there is nothing to release.
type Bumped struct {
	Release
	// Previous is the tag that the release follows.
	Previous string `json:"previous"`
	// Files lists those that changed, and Left the places that only a person can mend. Neither is nil.
	Files []string `json:"files"`
	Left  []Drift  `json:"left"`
}

// Bump writes the next version into the version file, the surfaces and the changelog. It makes no commit and no tag,
// and a second run changes nothing.
func (r *Repository) Bump(ctx context.Context, opts BumpOptions) (Bumped, error) {
	result := Bumped{Files: []string{}, Left: []Drift{}}
	b, name, err := r.bumpTarget(ctx, opts)
	result.Release, result.Previous = releaseOf(name), b.base.Tag
	if err != nil || name.Tag == "" {
		return result, err
	}
	tree := newWorkTree(r, opts.Tree, b.head)
	cfg, _ := r.spaces.Config(b.ns)
	file, err := tree.setVersion(ctx, b.ns, name.Version)
	if err != nil {
		return result, err
	}
	var surfaces Surfaces
	if err := (surfaceRun{workTree: tree, write: true, result: &surfaces}).check(ctx, b.ns, file, name.Version); err != nil {
		return result, err
	}
	if file.Path == "" && cfg.Changelog == "" && len(surfaces.Files) == 0 {
		return result, noVersionFile(b.ns)
	}
	if cfg.Changelog != "" && !name.Version.IsDevelopment() {
		if err := tree.addToChangelog(ctx, cfg.Changelog, name, b); err != nil {
			return result, err
		}
	}
	result.Files = append(result.Files, tree.editedFiles()...)
	result.Left = append(result.Left, slices.DeleteFunc(surfaces.Drifts, func(d Drift) bool { return d.Mended })...)
	return result, tree.save(ctx, "the next version is "+name.Version.Written)
}

func (r *Repository) bumpTarget(ctx context.Context, opts BumpOptions) (b branchAt, name namespace.Name, err error) {
	typed := strings.TrimSpace(opts.To)
	level := version.Level(strings.ToLower(typed))
	if level != "" && !slices.Contains(version.Levels(), level) {
		return r.givenTarget(ctx, Wanted{Version: typed, Namespace: opts.Namespace})
	}
	if b, err = r.branch(ctx, opts.Namespace); err != nil {
		return b, name, err
	}
	name, _, err = r.propose(ctx, b, level)
	if err != nil || name.Tag == "" {
		return b, name, err
	}
	// The file is never lowered. A level counts from the head's version, so that a second run gives the same.
	file, written, err := newWorkTree(r, opts.Tree, b.head).current(ctx, b.ns)
	if err == nil {
		err = r.load(ctx, file, b.head)
	}
	ahead := r.versions.at(file, b.head)
	if level == "" {
		ahead = written
	}
	if err != nil || ahead.Final().Compare(name.Version) <= 0 || len(b.wellFormed[slot{b.ns, ahead.Final().Key()}]) > 0 {
		return b, name, err
	}
	idle, err := r.isForgotten(ctx, b, file, ahead)
	if err != nil || idle && !ahead.IsPrerelease() {
		return b, name, err
	}
	if level == "" || ahead.IsPrerelease() {
		return b, r.nameForFile(b.ns, ahead.Final(), b.tagList), nil
	}
	from := b
	from.base.Version = ahead
	name, _, err = r.propose(ctx, from, level)
	return b, name, err
}

func (r *Repository) givenTarget(ctx context.Context, w Wanted) (b branchAt, name namespace.Name, err error) {
	tags, err := r.tags(ctx)
	if err != nil {
		return b, name, err
	}
	if !strings.ContainsAny(w.Version, "0123456789") {
		return b, name, usagef("%.80q is no level and no version: give major, minor, patch or one such as 1.2.3", w.Version)
	}
	if name, err = r.named(w, tags); err != nil {
		return b, name, err
	}
	if tags.commit(name) != "" {
		return b, name, fmt.Errorf("%s is released already, so nothing was changed: give another version, or none for the next", name.Tag)
	}
	b, err = r.branch(ctx, name.Namespace)
	if err == nil && name.Version.Compare(b.base.Version) < 0 {
		r.warn("%s is lower than %s, which this branch has released", name.Tag, b.base.Tag)
	}
	return b, name, err
}

func (w *workTree) setVersion(ctx context.Context, ns string, v version.Version) (version.File, error) {
	file, current, err := w.current(ctx, ns)
	if err != nil || file.Path == "" {
		return file, err
	}
	if current.IsZero() {
		return file, w.unreadable(ctx, ns, file)
	}
	data, err := w.readFile(ctx, file.Path)
	if err != nil {
		return file, err
	}
	written, err := surface.SetVersion(file, data, v)
	if err == nil && !file.Read(written).Same(v) {
		err = fmt.Errorf("%s has no room for the version %s, so nothing was changed: edit it yourself, or give another version",
			file.Path, v.Written)
	}
	w.edit(file.Path, data, written)
	return file, err
}

func (w *workTree) addToChangelog(ctx context.Context, path string, name namespace.Name, b branchAt) error {
	data, err := w.readFile(ctx, path)
	if err != nil {
		return err
	}
	written, err := w.notesOf(ctx, name, b.head, b.tagList)
	if err != nil {
		return err
	}
	shared := slices.ContainsFunc(w.spaces.Configured(), func(other string) bool {
		cfg, _ := w.spaces.Config(other)
		return other != b.ns && cfg.Changelog == path
	})
	added, err := surface.AddSection(data, surface.Section{
		Name: name, Previous: b.base.Version, Own: !shared || b.ns == w.spaces.Default(),
		Date: w.opts.Now().Format(time.DateOnly), Notes: written.Text,
	})
	if err != nil {
		return fmt.Errorf("add the release to %s: %w", path, err)
	}
	w.edit(path, data, added)
	return nil
}
