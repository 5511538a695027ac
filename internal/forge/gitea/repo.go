package gitea

import (
	"context"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
)

type repo struct {
	client      *Client
	owner, name string
}

func (r *repo) Name() forge.RepoName { return forge.RepoName{Owner: r.owner, Name: r.name} }

func (r *repo) Links() forge.Links {
	return forge.Links{Kind: forge.Gitea, Base: r.client.url, Repo: r.Name()}
}

func (r *repo) Git() (string, *http.Client) { return r.Links().Home() + ".git", r.client.http }

func (r *repo) sdk(ctx context.Context) *sdk.Client { return r.client.sdk(ctx) }

// under turns a path under the repository into one below /api/v1.
func (r *repo) under(path string) string { return "/repos/" + r.Name().String() + path }

// call is Client.call for a path under the repository.
func (r *repo) call(ctx context.Context, method, path string, in, out any) (http.Header, error) {
	return r.client.call(ctx, method, r.under(path), in, out)
}

func (r *repo) get(ctx context.Context, path string, out any) error {
	_, err := r.call(ctx, http.MethodGet, path, nil, out)
	return err
}

func (r *repo) Info(ctx context.Context) (forge.RepoInfo, error) {
	found, _, err := r.sdk(ctx).GetRepo(r.owner, r.name)
	if err != nil {
		return forge.RepoInfo{}, forge.Wrap(err, "read %s", r.Name())
	}
	return repoInfo(found), nil
}

func repoInfo(r *sdk.Repository) forge.RepoInfo {
	info := forge.RepoInfo{
		Name:            forge.RepoName{Owner: login(r.Owner), Name: r.Name},
		DefaultBranch:   r.DefaultBranch,
		Archived:        r.Archived,
		Mirror:          r.Mirror,
		Empty:           r.Empty,
		Private:         r.Private || r.Owner != nil && r.Owner.Visibility != "" && r.Owner.Visibility != sdk.VisibleTypePublic,
		HasIssues:       r.HasIssues && r.ExternalTracker == nil,
		ExternalTracker: r.ExternalTracker != nil,
		HasPulls:        r.HasPullRequests,
		HasActions:      r.HasActions,
		CanPush:         r.Permissions != nil && r.Permissions.Push,
		IsAdmin:         r.Permissions != nil && r.Permissions.Admin,
	}
	if r.Parent != nil {
		info.Upstream = forge.RepoName{Owner: login(r.Parent.Owner), Name: r.Parent.Name}
	}
	return info
}
