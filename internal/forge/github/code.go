package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
)

func (r *repo) Refs(ctx context.Context) (map[string]string, error) {
	listed, err := list[*sdk.Reference](ctx, r.session, r.path("/git/matching-refs/"), nil)
	refs := make(map[string]string, len(listed))
	for _, ref := range listed {
		refs[ref.GetRef()] = ref.GetObject().GetSHA()
	}
	// An empty repository answers 409.
	return refs, forge.Wrap(forge.Ignore(err, forge.ErrConflict), "list the refs of %s", r.Name())
}

// missing maps GitHub's other two answers for a revision that is not there: 409 in an empty
// repository, and 422 for an unknown one.
func missing(err error) error {
	if status := forge.StatusOf(err); status == http.StatusConflict || status == http.StatusUnprocessableEntity {
		return rekind(err, forge.ErrNotFound, "")
	}
	return err
}

func (r *repo) Commit(ctx context.Context, rev string) (forge.Commit, error) {
	var found sdk.RepositoryCommit
	err := r.get(ctx, r.path("/commits/%s?per_page=1", url.PathEscape(rev)), &found) // one file's patch is the least it sends
	return commit(&found), forge.Wrap(missing(err), "read commit %s of %s", rev, r.Name())
}

func commit(c *sdk.RepositoryCommit) forge.Commit {
	return forge.Commit{
		SHA:       c.GetSHA(),
		Parents:   convert(c.Parents, (*sdk.Commit).GetSHA),
		Message:   c.GetCommit().GetMessage(),
		Authored:  c.GetCommit().GetAuthor().GetDate().Time,
		Committed: c.GetCommit().GetCommitter().GetDate().Time,
	}
}

func (r *repo) File(ctx context.Context, rev, path string) ([]byte, error) {
	data, err := r.file(ctx, rev, path)
	return data, forge.Wrap(err, "read %s at %s of %s", path, rev, r.Name())
}

func (r *repo) file(ctx context.Context, rev, path string) ([]byte, error) {
	var found sdk.RepositoryContent
	// In this form a folder is an object too, and a file over 1 MB is answered without its content.
	asObject := func(req *http.Request) { req.Header.Set("Accept", "application/vnd.github.object+json") }
	_, err := r.call(ctx, http.MethodGet, r.path("/contents/%s?ref=%s", forge.EscapePath(path), url.QueryEscape(rev)), nil, &found, asObject)
	switch {
	case err != nil:
		return nil, err
	case found.GetType() != "file":
		return nil, &forge.Error{Kind: forge.ErrNotFound, Cause: "it is not a file"}
	case found.GetEncoding() == "none":
		data, _, err := r.sdk().Git.GetBlobRaw(ctx, r.owner, r.name, found.GetSHA())
		return data, err
	}
	text, err := found.GetContent()
	return []byte(text), err
}

// Pushes has nothing to add, since GitHub's close events name their commit.
func (r *repo) Pushes(context.Context, time.Time) ([]forge.Push, error) { return nil, nil }

const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

func (r *repo) Tree(ctx context.Context, sha string, deep bool) ([]forge.TreeEntry, error) {
	entries, err := r.tree(ctx, sha, "", deep)
	if errors.Is(err, forge.ErrNotFound) { // GitHub does not find the tree of a commit with no files
		if c, _, cErr := r.sdk().Git.GetCommit(ctx, r.owner, r.name, url.PathEscape(sha)); cErr == nil && c.GetTree().GetSHA() == emptyTree {
			return nil, nil
		}
	}
	return entries, forge.Wrap(missing(err), "read the tree %s of %s", forge.Short(sha), r.Name())
}

// tree goes down one level wherever GitHub cuts a deep listing short.
func (r *repo) tree(ctx context.Context, sha, prefix string, deep bool) ([]forge.TreeEntry, error) {
	found, _, err := r.sdk().Git.GetTree(ctx, r.owner, r.name, url.PathEscape(sha), deep)
	switch {
	case err != nil:
		return nil, err
	case !found.GetTruncated():
		return convert(found.Entries, func(e *sdk.TreeEntry) forge.TreeEntry {
			return forge.TreeEntry{Path: prefix + e.GetPath(), SHA: e.GetSHA(), Mode: e.GetMode(), Folder: e.GetType() == "tree"}
		}), nil
	case !deep:
		return nil, &forge.Error{Kind: forge.ErrTooLarge, Cause: "the folder /" + prefix + " has more entries than GitHub lists"}
	}
	entries, err := r.tree(ctx, sha, prefix, false)
	for _, entry := range entries {
		if entry.Folder {
			below, err := r.tree(ctx, entry.SHA, entry.Path+"/", true)
			if err != nil {
				return nil, err
			}
			entries = append(entries, below...)
		}
	}
	return entries, err
}

// mostFiles is where GitHub ends a commit's list of files, with no sign that it has.
const mostFiles = 3000

func (r *repo) CommitDiff(ctx context.Context, sha string) (forge.Diff, error) {
	var last sdk.RepositoryCommit
	files, err := listIn(ctx, r.session, r.path("/commits/%s", url.PathEscape(sha)), nil, func(page sdk.RepositoryCommit) []*sdk.CommitFile {
		last = page
		return page.Files
	}, nil)
	diff := forge.Diff{Additions: last.GetStats().GetAdditions(), Deletions: last.GetStats().GetDeletions()}
	for _, f := range files {
		if diff.Paths = append(diff.Paths, f.GetFilename()); f.GetStatus() == "renamed" {
			diff.Paths = append(diff.Paths, f.GetPreviousFilename())
		}
	}
	if len(files) >= mostFiles {
		parent := ""
		if len(last.Parents) > 0 {
			parent = last.Parents[0].GetSHA()
		}
		diff.Paths, err = forge.ChangedPaths(ctx, r, parent, last.GetSHA())
	}
	slices.Sort(diff.Paths)
	diff.Paths = slices.Compact(diff.Paths)
	return diff, forge.Wrap(missing(err), "read the diff of %s in %s", forge.Short(sha), r.Name())
}
