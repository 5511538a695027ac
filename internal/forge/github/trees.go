package github

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
)

const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

func (r *repo) Tree(ctx context.Context, sha string, deep bool) ([]forge.TreeEntry, error) {
	entries, err := r.tree(ctx, sha, "", deep)
	if errors.Is(err, forge.ErrNotFound) { // GitHub does not find the tree of a commit with no files
		c, _, commitErr := r.sdk().Git.GetCommit(ctx, r.owner, r.name, url.PathEscape(sha))
		if c.GetTree().GetSHA() == emptyTree {
			return nil, nil
		}
		err = cmp.Or(commitErr, err)
	}
	return entries, forge.Wrap(asMissingRevision(err), "read the tree %s of %s", forge.Short(sha), r.Name())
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
	files, err := listIn(ctx, r.session, r.path("/commits/%s", url.PathEscape(sha)), nil,
		func(page sdk.RepositoryCommit) []*sdk.CommitFile {
			last = page
			return page.Files
		}, nil)
	diff := forge.Diff{Additions: last.GetStats().GetAdditions(), Deletions: last.GetStats().GetDeletions()}
	for _, f := range files {
		diff.Paths = append(diff.Paths, f.GetFilename())
		if f.GetStatus() == "renamed" {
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
	return diff, forge.Wrap(asMissingRevision(err), "read the diff of %s in %s", forge.Short(sha), r.Name())
}
