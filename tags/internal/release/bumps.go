package release

import (
	"cmp"
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// bump is the first-parent commit that first set a version.
type bump struct {
	version version.Version
	commit  string
	// raised is false where the file had no version before: that version may be older than the file.
	raised bool
	// builds maps each later build of the version, as in 1.0.0+8, to the commit that first set it.
	builds map[string]string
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
			seen[key] = true
			bumps = append(bumps, bump{version: v, commit: commit, raised: !last.IsZero()})
		} else if len(bumps) > 0 && v.Build() != "" {
			bumps[len(bumps)-1].rebuild(v, commit)
		}
		last = v
	}
	return bumps, cut
}

func (b *bump) rebuild(v version.Version, commit string) {
	if !v.Same(b.version) || v.Build() == b.version.Build() || b.builds[v.Build()] != "" {
		return
	}
	if b.builds == nil {
		b.builds = map[string]string{}
	}
	b.builds[v.Build()] = commit
}

// bumpOf returns the commit that set a version, or "".
func bumpOf(bumps []bump, v version.Version) string {
	key := v.Key()
	if i := slices.IndexFunc(bumps, func(b bump) bool { return b.version.Key() == key }); i >= 0 {
		return cmp.Or(bumps[i].builds[v.Build()], bumps[i].commit)
	}
	return ""
}
