package provenance

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/view"
)

// Repos reads what the forge says of a repository, once for each name. It is safe for concurrent use.
type Repos struct {
	view  *view.View
	mu    sync.Mutex
	known map[string]forge.RepoInfo
	// upstream is nil until git has been asked for its refs.
	upstream *gitremote.Refs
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
		if isOutage(err) {
			return info, err
		}
		return info, ctx.Err()
	})
}

// isOutage leaves out the passing faults that may last for one repository, and would then hold this one's closes up for good.
func isOutage(err error) bool {
	statuses := []int{0, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return forge.Passing(err) && slices.Contains(statuses, forge.StatusOf(err)) && !errors.Is(err, gitremote.ErrNotGit)
}

// UpstreamHas reports whether a commit is on the default branch of the repository that this is a fork of,
// or on its branch of the same name. An upstream that the token cannot see has none.
func (r *Repos) UpstreamHas(ctx context.Context, branch, sha string) (bool, error) {
	info, err := r.Own(ctx)
	if err != nil || info.Upstream == (forge.RepoName{}) {
		return false, err
	}
	upstream, err := r.Other(ctx, info.Upstream)
	if err != nil {
		return false, err
	}
	if upstream.DefaultBranch == "" {
		return r.upstreamHasByGit(ctx, info.Upstream, branch, sha)
	}
	for _, name := range slices.Compact([]string{upstream.DefaultBranch, branch}) {
		ahead, err := r.view.Other(upstream.Name).Commits(ctx, forge.CommitQuery{Head: sha, Not: name, Limit: 1})
		if !errors.Is(err, forge.ErrNotFound) && (err != nil || len(ahead) == 0) {
			return err == nil, err
		}
	}
	return false, nil
}

// upstreamHasByGit is for a job's token, from which Gitea's API hides even a public repository.
func (r *Repos) upstreamHasByGit(ctx context.Context, name forge.RepoName, branch, sha string) (bool, error) {
	git := gitremote.New(r.view.Other(name).Git())
	refs, err := r.upstreamRefs(ctx, git)
	for _, name := range slices.Compact([]string{refs.Default, branch}) {
		if head := refs.Branch(name); head != "" {
			has, err := git.Reaches(ctx, head, sha)
			if has || isOutage(err) {
				return has, err
			}
		}
	}
	return false, cmp.Or(err, ctx.Err())
}

// upstreamRefs reads them once. An upstream that turns git away has none.
func (r *Repos) upstreamRefs(ctx context.Context, git *gitremote.Remote) (gitremote.Refs, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.upstream == nil {
		refs, err := git.Refs(ctx)
		if isOutage(err) {
			return refs, err
		}
		r.upstream = &refs
	}
	return *r.upstream, nil
}
