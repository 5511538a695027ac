package view

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

// baseFiles reads the top folder of an extended repository. Gitea's API hides every other repository from a job's token,
// even a public one, which git serves to anyone.
type baseFiles struct {
	api forge.Code
	git *gitremote.Remote
}

func hiddenByAPI(err error) bool {
	status := forge.StatusOf(err)
	return !errors.Is(err, forge.ErrNotFound) && (status == http.StatusNotFound || status == http.StatusForbidden)
}

func (f baseFiles) File(ctx context.Context, sha, path string) ([]byte, error) {
	data, err := f.api.File(ctx, sha, path)
	if !hiddenByAPI(err) {
		return data, err
	}
	commit, err := f.object(ctx, gitremote.Want{IDs: []string{sha}, Depth: 1})
	if err != nil {
		return nil, err
	}
	tree, err := f.object(ctx, gitremote.Want{IDs: []string{commit.Header("tree")}})
	if err != nil {
		return nil, err
	}
	entries, err := tree.Entries()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(entries, func(e gitremote.Entry) bool { return e.Name == path && strings.HasPrefix(e.Mode, "100") })
	if i < 0 {
		return nil, forge.ErrNotFound
	}
	blob, err := f.object(ctx, gitremote.Want{IDs: []string{entries[i].ID}})
	return blob.Data, err
}

func (f baseFiles) object(ctx context.Context, want gitremote.Want) (gitremote.Object, error) {
	objects, err := f.git.Fetch(ctx, want)
	return objects[want.IDs[0]], err
}

// Commits cannot tell by git which changed a path, so it then gives the branch's latest, under the file's first name.
func (f baseFiles) Commits(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error) {
	const most = 50
	commits, err := f.api.Commits(ctx, q)
	switch {
	case !hiddenByAPI(err) && !errors.Is(err, forge.ErrNotFound):
		return commits, err
	case q.Path != config.Paths()[0]:
		return nil, nil
	}
	all, err := f.git.Log(ctx, q.Head, "")
	var line []forge.Commit
	for next := []string{q.Head}; len(next) > 0 && len(line) < most; {
		i := slices.IndexFunc(all, func(c forge.Commit) bool { return c.SHA == next[0] })
		if i < 0 {
			break
		}
		line, next = append(line, all[i]), all[i].Parents
	}
	slices.Reverse(line)
	return line, err
}
