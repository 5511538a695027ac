package gitea

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
)

func (r *repo) Tree(ctx context.Context, sha string, deep bool) ([]forge.TreeEntry, error) {
	var entries []forge.TreeEntry
	for page := 1; ; page++ {
		// With no per_page, Gitea sends as many as it allows.
		var tree sdk.GitTreeResponse
		if err := r.get(ctx, fmt.Sprintf("/git/trees/%s?recursive=%t&page=%d", url.PathEscape(sha), deep, page), &tree); err != nil {
			if forge.StatusOf(err) == http.StatusBadRequest {
				err = forge.Reclassify(err, forge.ErrNotFound, "")
			}
			return nil, forge.Wrap(err, "read the tree %s of %s", forge.Short(sha), r.Name())
		}
		for _, e := range tree.Entries {
			if e.SHA != "" { // some versions pad the last page
				entries = append(entries, forge.TreeEntry{Path: e.Path, SHA: e.SHA, Mode: e.Mode, Folder: e.Type == "tree"})
			}
		}
		if len(tree.Entries) == 0 || len(entries) >= tree.TotalCount {
			return entries, nil
		}
	}
}

func (r *repo) CommitDiff(ctx context.Context, sha string) (forge.Diff, error) {
	var c struct {
		Files []struct{ Filename string }
		Stats struct{ Additions, Deletions int }
	}
	// Gitea lists these files with rename detection off.
	err := r.get(ctx, "/git/commits/"+url.PathEscape(sha)+"?stat=true&files=true&verification=false", &c)
	paths := convert(c.Files, func(f struct{ Filename string }) string { return f.Filename })
	slices.Sort(paths)
	diff := forge.Diff{Paths: slices.Compact(paths), Additions: c.Stats.Additions, Deletions: c.Stats.Deletions}
	return diff, forge.Wrap(err, "read the diff of %s in %s", forge.Short(sha), r.Name())
}
