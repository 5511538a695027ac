package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"landfall/internal/forge"
)

// Resolve implements Store. A branch is taken where the view saw it.
func (r *Remote) Resolve(ctx context.Context, rev string) (forge.Commit, error) {
	refs := r.view.Refs
	if rev == "" || rev == "HEAD" {
		rev = r.view.Head()
		if rev == "" {
			return forge.Commit{}, fmt.Errorf("the default branch is %w: push a commit first", forge.ErrNotFound)
		}
	}
	return r.view.Repo.Commit(ctx, cmp.Or(refs.Branch(rev), refs.Commit("refs/tags/"+rev), refs.Commit(rev), rev))
}

// Watched implements Store.
func (r *Remote) Watched(context.Context) ([]string, error) {
	var heads []string
	for _, branch := range r.view.Watched() {
		heads = append(heads, r.view.Refs.Branch(branch))
	}
	return heads, nil
}

// Branches implements Store.
func (r *Remote) Branches(context.Context) (map[string]string, error) {
	heads := map[string]string{}
	for _, branch := range r.view.Refs.Under("refs/heads/") {
		heads[branch] = r.view.Refs.Branch(branch)
	}
	return heads, nil
}

// List implements Store.
func (r *Remote) List(ctx context.Context, folder At) ([]string, error) {
	entries, err := r.tree(ctx, folder.Commit)
	for part := range strings.SplitSeq(path.Clean(folder.Path), "/") {
		if err != nil || part == "." {
			break
		}
		i := slices.IndexFunc(entries, func(e forge.TreeEntry) bool { return e.Folder && e.Path == part })
		if i < 0 {
			return nil, nil
		}
		entries, err = r.tree(ctx, entries[i].SHA)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Path
	}
	return names, err
}

func (r *Remote) tree(ctx context.Context, sha string) ([]forge.TreeEntry, error) {
	return r.trees.get(sha, func() ([]forge.TreeEntry, error) { return r.view.Repo.Tree(ctx, sha, false) })
}

// load returns a graph that holds the whole span, listing only what is new since the last time.
func (r *Remote) load(ctx context.Context, span Span) (*graph, error) {
	g := r.memory.graph(span.Not)
	if _, known := g.commits[span.Head]; known || span.Head == span.Not || g.behind[span.Head] {
		return g, nil
	}
	if g.last != "" {
		commits, err := r.view.Repo.Commits(ctx, forge.CommitQuery{Head: span.Head, Not: g.last})
		if forge.Ignore(err, forge.ErrNotFound) != nil {
			return nil, err
		}
		// The listing stays beyond the floor only if the last head reaches the floor.
		if err == nil && (span.Not == "" || g.reaches(g.last, span.Not)) {
			return g.add(span.Head, commits), nil
		}
	}
	commits, err := r.view.Repo.Commits(ctx, forge.CommitQuery{Head: span.Head, Not: span.Not})
	if err != nil {
		return nil, err
	}
	return g.add(span.Head, commits), nil
}

// Log implements Store.
func (r *Remote) Log(ctx context.Context, span Span) ([]forge.Commit, error) {
	g, err := r.load(ctx, span)
	if err != nil {
		return nil, err
	}
	var commits []forge.Commit
	g.walk(span.Head, map[string]bool{}, func(c forge.Commit) { commits = append(commits, c) })
	return commits, nil
}

// Before implements Store.
func (r *Remote) Before(ctx context.Context, head string, t time.Time) (string, error) {
	g, err := r.load(ctx, Span{Head: head})
	if err != nil {
		return "", err
	}
	for _, c := range g.line(head) {
		if c.Committed.Before(t) {
			return c.SHA, nil
		}
	}
	return "", nil
}

// fewCommits are asked about one by one; for more, the history is listed.
const fewCommits = 4

// Reached implements Store.
func (r *Remote) Reached(ctx context.Context, heads, commits []string) (map[string]bool, error) {
	reached := map[string]bool{}
	for _, head := range heads {
		commits = slices.DeleteFunc(slices.Clone(commits), func(sha string) bool { return reached[sha] })
		if _, known := r.memory.graph("").commits[head]; known || len(commits) > fewCommits {
			g, err := r.load(ctx, Span{Head: head})
			if err != nil {
				return nil, err
			}
			g.walk(head, reached, func(forge.Commit) {})
			continue
		}
		for _, sha := range commits {
			beyond, err := r.view.Repo.Commits(ctx, forge.CommitQuery{Head: sha, Not: head, Limit: 1})
			if forge.Ignore(err, forge.ErrNotFound) != nil {
				return nil, err
			}
			if err == nil && len(beyond) == 0 {
				reached[sha] = true
			}
		}
	}
	return reached, nil
}

// Edits implements Store.
func (r *Remote) Edits(ctx context.Context, span Span, path string) ([]string, error) {
	edits, err := r.memory.edits.get(fileSpan{span, path}, func() ([]string, error) { return r.edits(ctx, span, path) })
	return slices.Clone(edits), err
}

// edits keeps to the first parents. A forge lists a file's commits by following a merge to the side that
// changed the file. Such a commit stands for its merge, and the listing goes on from below that.
func (r *Remote) edits(ctx context.Context, span Span, path string) ([]string, error) {
	const page = 50
	g, err := r.load(ctx, span)
	if err != nil {
		return nil, err
	}
	line := g.line(span.Head)
	carrier, seen := map[string]int{}, map[string]bool{} // the place on the line that brought each commit in
	for i, c := range slices.Backward(line) {
		g.walk(c.SHA, seen, func(c forge.Commit) { carrier[c.SHA] = i })
	}
	var edits []string
	for next := 0; next < len(line); {
		listed, err := r.view.Repo.Commits(ctx, forge.CommitQuery{Head: line[next].SHA, Path: path, Limit: page})
		if err != nil {
			return nil, err
		}
		start, again := next, len(listed) == page
		for _, c := range slices.Backward(listed) {
			i, within := carrier[c.SHA]
			if !within || i < next {
				continue
			}
			edits = append(edits, line[i].SHA)
			next = i + 1
			if line[i].SHA != c.SHA {
				again = true
				break
			}
		}
		if !again || next == start {
			break
		}
	}
	slices.Reverse(edits)
	return edits, nil
}

// Touched implements Store.
func (r *Remote) Touched(ctx context.Context, commits []string) (map[string][]string, error) {
	touched := map[string][]string{}
	err := inParallel(ctx, commits, func(ctx context.Context, sha string) ([]string, error) {
		return r.memory.touched.get(sha, func() ([]string, error) {
			diff, err := r.view.Repo.CommitDiff(ctx, sha)
			return diff.Paths, err
		})
	}, func(sha string, files []string) { touched[sha] = files })
	return touched, err
}

// Files implements Store.
func (r *Remote) Files(ctx context.Context, files []At, each func(At, []byte)) error {
	return inParallel(ctx, files, func(ctx context.Context, file At) ([]byte, error) {
		data, err := r.view.Repo.File(ctx, file.Commit, file.Path)
		switch {
		case errors.Is(err, forge.ErrNotFound):
			return nil, nil
		case len(data) > MaxFile:
			return nil, TooLarge(file.Path)
		}
		return append([]byte{}, data...), err
	}, func(file At, data []byte) {
		if data != nil {
			each(file, data)
		}
	})
}

// inParallel reads a few keys at a time. Calls of keep do not overlap.
func inParallel[K, V any](ctx context.Context, keys []K, read func(context.Context, K) (V, error), keep func(K, V)) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, key := range keys {
		group.Go(func() error {
			value, err := read(ctx, key)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				keep(key, value)
			}
			return err
		})
	}
	return group.Wait()
}
