package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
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
		if info.Empty = errors.Is(err, forge.ErrConflict); forge.Passing(err) {
			return info, forge.Wrap(err, "read %s", r.Name())
		}
	}
	if r.client.app != nil {
		info.IsAdmin = r.client.installation(r.owner).administers()
	}
	if !found.Permissions["pull"] { // the token of an app or a job has no role to show
		if info.CanPush, err = r.mayPush(ctx); err != nil {
			return info, forge.Wrap(err, "read %s", r.Name())
		}
	}
	return info, nil
}

// mayPush begins a push, and goes no further.
func (r *repo) mayPush(ctx context.Context) (bool, error) {
	remote, _ := r.Git()
	err := r.get(ctx, remote+"/info/refs?service=git-receive-pack", nil)
	if forge.StatusOf(err) != 0 && !forge.Passing(err) {
		return false, nil
	}
	return err == nil, err
}

func repoInfo(r *sdk.Repository) forge.RepoInfo {
	return forge.RepoInfo{
		Name:          forge.RepoName{Owner: r.GetOwner().GetLogin(), Name: r.GetName()},
		DefaultBranch: r.GetDefaultBranch(),
		Archived:      r.GetArchived(),
		Mirror:        r.GetMirrorURL() != "",
		HasIssues:     r.GetHasIssues(),
		CanPush:       r.Permissions["push"],
		IsAdmin:       r.Permissions["admin"],
	}
}

// Writers does not ask for the assignees, which on GitHub include readers.
func (r *repo) Writers(ctx context.Context) ([]string, error) {
	users, err := list[*sdk.User](ctx, r.session, r.path("/collaborators"), nil)
	users = slices.DeleteFunc(users, func(u *sdk.User) bool { return !u.GetPermissions()["push"] })
	return convert(users, (*sdk.User).GetLogin), forge.Wrap(err, "list the writers of %s", r.Name())
}
