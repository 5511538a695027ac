package release

import (
	"cmp"
	"context"
	"strings"

	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/notes"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// latestRelease is the version file's, unless that is a development version.
func (r *Repository) latestRelease(ctx context.Context, ns string, current version.Version) (version.Version, error) {
	if !current.IsDevelopment() {
		return current, nil
	}
	tags, err := r.tags(ctx)
	return namespace.Latest(tags.names, ns, false).Version, err
}

// highlights lists what the latest release changed. The list is the same before the release is
// committed, before it is tagged and afterwards, since commits that only make the release are left out.
func (s surfaceRun) highlights(ctx context.Context, ns string, file version.File, current version.Version) ([]version.Note, error) {
	latest, err := s.latestRelease(ctx, ns, current)
	if err != nil || latest.IsZero() || s.head == "" {
		return nil, err
	}
	tags, err := s.tags(ctx)
	if err != nil {
		return nil, err
	}
	span := store.Span{Head: s.head, Not: tags.commit(previous(tags.names, ns, latest))}
	if tagged := tags.wellFormed[slot{ns, latest.Key()}]; len(tagged) > 0 {
		span.Head = tags.commit(tagged[0])
	} else if bumps, err := s.bumps(ctx, file, span); err != nil {
		return nil, err
	} else {
		span.Head = cmp.Or(bumpOf(bumps, latest), s.head)
	}
	commits, err := s.store.Log(ctx, span)
	if err != nil {
		return nil, err
	}
	var named, plain []forge.Commit
	for _, c := range notes.Standing(commits) {
		switch note := version.NoteOf(c); {
		case note.Pull > 0 && !strings.Contains(c.Subject(), note.Subject) && !note.Breaking: // GitHub's merge only repeats its commits
		case note.Level() != version.Patch, note.Type == "fix", note.Type == "perf":
			named = append(named, c)
		case !note.IsChore() && len(c.Parents) < 2 && !strings.Contains(c.Subject(), latest.Text):
			plain = append(plain, c)
		}
	}
	cfg, _ := s.spaces.Config(ns)
	bookkeeping := append([]string{file.Path, cfg.Changelog}, s.patterns(ns)...)
	if plain, err = s.changing(ctx, plain, func(name string) bool { return !matches(bookkeeping, name) }); err != nil {
		return nil, err
	}
	commits, err = s.touching(ctx, ns, append(named, plain...))
	listed := make([]version.Note, len(commits))
	for i, c := range commits {
		listed[i] = version.NoteOf(c)
		if _, number, squashed := strings.Cut(c.Subject(), listed[i].Subject); squashed && len(c.Parents) < 2 {
			listed[i].Summary += number
		}
	}
	return listed, err
}
