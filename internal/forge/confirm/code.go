package confirm

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
)

func (r repo) Refs(ctx context.Context) (map[string]string, error) {
	refs, err := r.Repo.Refs(ctx)
	if notFound(err) {
		refs = map[string]string{}
	}
	return refs, r.dropIfSwitchedOff(ctx, err, func(info forge.RepoInfo) bool { return !info.Empty })
}

// Commit takes the list of commits for its second route.
func (r repo) Commit(ctx context.Context, rev string) (forge.Commit, error) {
	commit, err := r.Repo.Commit(ctx, rev)
	if !notFound(err) {
		return commit, err
	}
	if err := r.reachable(ctx); err != nil {
		return forge.Commit{}, asPassing(err)
	}
	switch listed, listErr := r.Repo.Commits(ctx, forge.CommitQuery{Head: rev, Limit: 1}); {
	case len(listed) > 0:
		return listed[0], nil
	case forge.StatusOf(listErr) == http.StatusInternalServerError: // Gitea's answer to a name that no ref could have
	case forge.Passing(listErr) && !notFound(listErr):
		return forge.Commit{}, listErr
	}
	return commit, confirmed(err)
}

// ofCommits lets a 404 stand if one of these revisions is absent.
func (r repo) ofCommits(ctx context.Context, err error, revs ...string) error {
	return confirmBy(err, func() error {
		for _, rev := range revs {
			if rev == "" {
				continue
			}
			if _, err := r.Commit(ctx, rev); err != nil {
				return err
			}
		}
		return nil
	})
}

// Commits takes a 404 for a path to mean that no commit touches it, as it does on Gitea, if the head lacks that path.
func (r repo) Commits(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error) {
	commits, err := r.Repo.Commits(ctx, q)
	if q.Path == "" || !notFound(err) {
		return commits, r.ofCommits(ctx, err, q.Head, q.Not)
	}
	switch _, found, lookErr := r.lookUp(ctx, q.Head, q.Path); {
	case lookErr != nil:
		return nil, lookErr
	case found:
		return nil, asPassing(err)
	}
	commits, err = r.Repo.Commits(ctx, q)
	return commits, forge.Ignore(confirmed(err), forge.ErrNotFound)
}

func (r repo) CommitDiff(ctx context.Context, sha string) (forge.Diff, error) {
	diff, err := r.Repo.CommitDiff(ctx, sha)
	return diff, r.ofCommits(ctx, err, sha)
}

func (r repo) Statuses(ctx context.Context, sha string) ([]forge.Status, error) {
	statuses, err := r.Repo.Statuses(ctx, sha)
	return statuses, r.ofCommits(ctx, err, sha)
}

func (r repo) SetStatus(ctx context.Context, sha string, status forge.Status) error {
	return r.ofCommits(ctx, r.Repo.SetStatus(ctx, sha, status), sha)
}

// Tree asks twice, since the id of a folder is no commit to look up.
func (r repo) Tree(ctx context.Context, sha string, deep bool) ([]forge.TreeEntry, error) {
	read := func() ([]forge.TreeEntry, error) { return r.Repo.Tree(ctx, sha, deep) }
	entries, err := readTwice(read, func() error { return r.reachable(ctx) })
	return entries, r.ofCommits(ctx, err, sha)
}

// File is absent only if its commit's tree lacks it.
func (r repo) File(ctx context.Context, rev, path string) ([]byte, error) {
	data, err := r.Repo.File(ctx, rev, path)
	return data, confirmBy(err, func() error {
		entry, found, err := r.lookUp(ctx, rev, path)
		if err == nil && (!found || entry.Folder || !strings.HasPrefix(entry.Mode, "100")) {
			return forge.ErrNotFound
		}
		return err
	})
}

// lookUp walks down to a path, a request to a folder.
func (r repo) lookUp(ctx context.Context, rev, path string) (entry forge.TreeEntry, found bool, err error) {
	entry = forge.TreeEntry{SHA: rev, Folder: true}
	for name := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
		if !entry.Folder {
			return forge.TreeEntry{}, false, nil
		}
		entries, err := r.Tree(ctx, entry.SHA, false)
		if entry.SHA != rev { // its parent has just listed it
			err = asPassing(err)
		}
		i := slices.IndexFunc(entries, func(e forge.TreeEntry) bool { return e.Path == name })
		if i < 0 {
			return forge.TreeEntry{}, false, err
		}
		entry = entries[i]
	}
	return entry, true, nil
}

func (r repo) Tag(ctx context.Context, name string) (forge.Tag, error) {
	return readTwice(func() (forge.Tag, error) { return r.Repo.Tag(ctx, name) }, func() error { return r.reachable(ctx) })
}

func (r repo) Pushes(ctx context.Context, since time.Time) ([]forge.Push, error) {
	pushes, err := r.Repo.Pushes(ctx, since)
	return pushes, asPassing(err)
}
