package provenance

import (
	"context"
	"errors"
	"slices"
	"sync"

	"landfall/internal/forge"
	"landfall/internal/view"
)

// Repos reads what the forge says of a repository, once for each name. It is safe for concurrent use.
type Repos struct {
	view  *view.View
	mu    sync.Mutex
	known map[string]forge.RepoInfo
}

// NewRepos makes no request.
func NewRepos(v *view.View) *Repos { return &Repos{view: v, known: map[string]forge.RepoInfo{}} }

func (r *Repos) get(name forge.RepoName, read func() (forge.RepoInfo, error)) (forge.RepoInfo, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if info, ok := r.known[name.Key()]; ok {
		return info, nil
	}
	info, err := read()
	if err == nil {
		r.known[name.Key()], r.known[info.Name.Key()] = info, info
	}
	return info, err
}

// Own describes the view's repository.
func (r *Repos) Own(ctx context.Context) (forge.RepoInfo, error) {
	return r.get(r.view.Repo.Name(), func() (forge.RepoInfo, error) { return r.readInfo(ctx) })
}

// readInfo takes a 404 for a passing fault, since the refs have just been read.
func (r *Repos) readInfo(ctx context.Context) (forge.RepoInfo, error) {
	info, err := r.view.Repo.Info(ctx)
	if errors.Is(err, forge.ErrNotFound) {
		err = forge.Doubt(err)
	}
	return info, err
}

// Other is zero for a repository that is refused twice while this one answers in between.
func (r *Repos) Other(ctx context.Context, name forge.RepoName) (forge.RepoInfo, error) {
	return r.get(name, func() (forge.RepoInfo, error) {
		info, err := r.view.Other(name).Info(ctx)
		if err == nil {
			return info, nil
		}
		if _, err := r.readInfo(ctx); err != nil {
			return info, err
		}
		info, err = r.view.Other(name).Info(ctx)
		if forge.Passing(err) && forge.StatusOf(err) == 0 {
			return info, err
		}
		return info, ctx.Err()
	})
}

// UpstreamHas reports whether a commit is on the default branch of the repository that this is a fork of,
// or on its branch of the same name. An upstream that the token cannot see has none.
func (r *Repos) UpstreamHas(ctx context.Context, branch, sha string) (bool, error) {
	info, err := r.Own(ctx)
	if err != nil || info.Upstream == (forge.RepoName{}) {
		return false, err
	}
	upstream, err := r.Other(ctx, info.Upstream)
	if err != nil || upstream.DefaultBranch == "" {
		return false, err
	}
	for _, name := range slices.Compact([]string{upstream.DefaultBranch, branch}) {
		ahead, err := r.view.Other(upstream.Name).Commits(ctx, forge.CommitQuery{Head: sha, Not: name, Limit: 1})
		if !errors.Is(err, forge.ErrNotFound) && (err != nil || len(ahead) == 0) {
			return err == nil, err
		}
	}
	return false, nil
}
