package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/notes"
	"landfall/tags/internal/store"
)

// Notes is what a release changes. Its Tag is empty for what is not yet released.
type Notes struct {
	Release
	// Previous is the tag that the notes start from, if there is one.
	Previous string `json:"previous"`
	// Text is Markdown.
	Text string `json:"notes"`
}

// Notes writes those of a version, which needs no tag yet, or with none those of what is not yet released.
func (r *Repository) Notes(ctx context.Context, w Wanted) (Notes, error) {
	if strings.TrimSpace(w.Version) == "" {
		b, err := r.branch(ctx, w.Namespace)
		if err != nil {
			return Notes{}, err
		}
		return r.notesFrom(ctx, b.base, namespace.Name{Namespace: b.ns}, b.head, b.tagList)
	}
	tags, err := r.tags(ctx)
	if err != nil {
		return Notes{}, err
	}
	name, err := r.named(w, tags)
	if err != nil {
		return Notes{}, err
	}
	commit := tags.commit(name)
	if commit == "" {
		if commit, _, err = r.place(ctx, name, ""); err != nil {
			return Notes{}, err
		}
		r.warn("%s has no tag yet, so these are the notes that it would have on %s", name.Tag, forge.Short(commit))
	}
	return r.notesOf(ctx, name, commit, tags)
}

// notesOf starts from the release before. A prerelease starts from the prerelease before, if there is one.
func (r *Repository) notesOf(ctx context.Context, name namespace.Name, commit string, tags tagList) (Notes, error) {
	below := slices.DeleteFunc(tags.releases(name.Namespace, name.Version.IsPrerelease()), func(n namespace.Name) bool {
		return n.Version.CompareBuilds(name.Version) >= 0
	})
	base, err := r.baseOf(ctx, commit, below, tags)
	if err != nil {
		return Notes{}, err
	}
	return r.notesFrom(ctx, base, name, commit, tags)
}

func (r *Repository) notesFrom(ctx context.Context, base, name namespace.Name, commit string, tags tagList) (Notes, error) {
	commits, err := r.store.Log(ctx, store.Span{Head: commit, Not: tags.commit(base)})
	if err != nil {
		return Notes{}, err
	}
	page := notes.Page{Links: r.opts.links(ctx), From: base.Tag, To: cmp.Or(name.Tag, commit)}
	work, err := r.work(ctx, name.Namespace, commits)
	return Notes{Release: releaseOf(name), Previous: base.Tag, Text: notes.Render(work, page)}, err
}

func (o Options) links(ctx context.Context) forge.Links {
	if o.Links == nil {
		return forge.Links{}
	}
	return o.Links(ctx)
}

func (o Options) parser(ctx context.Context) *references.Parser {
	links := o.links(ctx)
	return references.NewParser(links.Base, links.Repo).WithKeywords(o.Keywords.Close, o.Keywords.Reopen)
}

// work groups a namespace's commits, with what the forge knows of them.
func (r *Repository) work(ctx context.Context, ns string, commits []forge.Commit) ([]notes.Work, error) {
	known, err := r.pulls(ctx, commits)
	if err != nil {
		return nil, fmt.Errorf("ask the forge about the pull requests: %w", err)
	}
	touching, err := r.touching(ctx, ns, commits)
	if err != nil {
		return nil, err
	}
	own := map[string]bool{}
	for _, c := range touching {
		own[c.SHA] = true
	}
	var work []notes.Work
	for _, w := range notes.Gather(commits, known.landed) {
		w.Commits = slices.DeleteFunc(w.Commits, func(c forge.Commit) bool { return !own[c.SHA] })
		if len(w.Commits) == 0 {
			continue
		}
		titled, err := known.title(ctx, w)
		if err != nil {
			return nil, err
		}
		work = append(work, titled...)
	}
	closed := r.closings(ctx, commits, known)
	if err := closed.assign(ctx, work); err != nil {
		return nil, err
	}
	if err := closed.dropUnfinished(ctx, work); err != nil {
		return nil, err
	}
	return work, r.findChores(ctx, work)
}

// maxUnsorted bounds the commits whose files are read, since on a forge each costs a request.
const maxUnsorted = 300

// findChores takes the title from work with no type that changes only documentation, tests and tools.
func (r *Repository) findChores(ctx context.Context, work []notes.Work) error {
	var shas []string
	for _, w := range work {
		if w.IsUnsorted() {
			for _, c := range w.Commits {
				shas = append(shas, c.SHA)
			}
		}
	}
	if len(shas) > maxUnsorted {
		return nil
	}
	touched, err := r.store.Touched(ctx, shas)
	for i, w := range work {
		var files []string
		for _, c := range w.Commits {
			files = append(files, touched[c.SHA]...)
		}
		if len(files) > 0 && !slices.ContainsFunc(files, notes.IsShipped) {
			work[i].Title.Type = "chore"
		}
	}
	return err
}
