package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Release(ctx context.Context, tag string) (forge.Release, error) {
	found := new(sdk.RepositoryRelease)
	err := r.get(ctx, r.path("/releases/tags/%s", url.PathEscape(tag)), found)
	if errors.Is(err, forge.ErrNotFound) { // a draft is only in the list
		listed, listErr := list[*sdk.RepositoryRelease](ctx, r.session, r.path("/releases"), nil)
		if i := slices.IndexFunc(listed, func(release *sdk.RepositoryRelease) bool { return release.GetTagName() == tag }); i >= 0 {
			found, err = listed[i], nil
		} else if listErr != nil {
			err = listErr
		}
	}
	release := forge.Release{
		Tag: found.GetTagName(), Title: found.GetName(), Notes: found.GetBody(), Draft: found.GetDraft(), Prerelease: found.GetPrerelease(),
	}
	return release, forge.Wrap(err, "read the release %s of %s", tag, r.Name())
}

// CreateRelease names no commit. GitHub does not use it for a tag that exists, and may ask for the workflows permission for it.
func (r *repo) CreateRelease(ctx context.Context, release forge.NewRelease) error {
	err := transport.OnceDone(ctx, r.retry, func() error {
		_, _, err := r.sdk().Repositories.CreateRelease(ctx, r.owner, r.name, &sdk.RepositoryRelease{
			TagName: &release.Tag, Name: &release.Title, Body: &release.Notes, Prerelease: &release.Prerelease,
			MakeLatest: new(strconv.FormatBool(release.Latest)),
		})
		return err
	}, func() (bool, error) {
		_, err := r.Release(ctx, release.Tag)
		return err == nil, forge.Ignore(err, forge.ErrNotFound)
	})
	if forge.Says(err, http.StatusUnprocessableEntity, "already_exists") {
		err = forge.Reclassify(err, forge.ErrConflict, "")
	}
	return forge.Wrap(err, "create the release %s in %s", release.Tag, r.Name())
}
