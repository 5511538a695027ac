package github

import (
	"context"
	"fmt"
	"net/http"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

type repo struct {
	*session
	client      *Client
	owner, name string
}

func (r *repo) Name() forge.RepoName { return forge.RepoName{Owner: r.owner, Name: r.name} }

func (r *repo) Links() forge.Links {
	return forge.Links{Kind: forge.GitHub, Base: r.client.url, Repo: r.Name()}
}

func (r *repo) Git() (string, *http.Client) { return r.Links().Home() + ".git", r.http }

// path is an API path under the repository.
func (r *repo) path(format string, args ...any) string {
	return "repos/" + r.Name().String() + fmt.Sprintf(format, args...)
}

func (r *repo) Info(ctx context.Context) (forge.RepoInfo, error) {
	found, _, err := r.sdk().Repositories.Get(ctx, r.owner, r.name)
	if err != nil {
		return forge.RepoInfo{}, forge.Wrap(err, "read %s", r.Name())
	}
	info := repoInfo(found)
	if found.GetSize() == 0 { // the size is worked out only now and then
		err = r.get(ctx, r.path("/commits?per_page=1"), nil)
		info.Empty = isEmpty(err)
		if err != nil && !info.Empty && !withheld(err) {
			return info, forge.Wrap(err, "read %s", r.Name())
		}
	}
	if r.client.app != nil {
		info.IsAdmin = r.client.installation(r.owner).administers()
	}
	if !found.Permissions["pull"] { // the token of an app or a job has no role to show
		info.CanPush, err = gitremote.New(r.Git()).MayPush(ctx)
		if err != nil {
			return info, forge.Wrap(err, "read %s", r.Name())
		}
	}
	return info, nil
}

func repoInfo(r *sdk.Repository) forge.RepoInfo {
	return forge.RepoInfo{
		Name:          forge.RepoName{Owner: r.GetOwner().GetLogin(), Name: r.GetName()},
		DefaultBranch: r.GetDefaultBranch(),
		Archived:      r.GetArchived(),
		Private:       r.GetPrivate(),
		Mirror:        r.GetMirrorURL() != "",
		HasIssues:     r.GetHasIssues(),
		HasPulls:      true,
		HasActions:    true,
		Upstream:      forge.RepoName{Owner: r.GetParent().GetOwner().GetLogin(), Name: r.GetParent().GetName()},
		CanPush:       r.Permissions["push"],
		IsAdmin:       r.Permissions["admin"],
	}
}
