package gitea

import (
	"context"
	"errors"
	"net/url"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Release(ctx context.Context, tag string) (forge.Release, error) {
	var found sdk.Release
	err := r.get(ctx, "/releases/tags/"+url.PathEscape(tag), &found)
	if errors.Is(err, forge.ErrForbidden) {
		err = noReleases(err)
	}
	release := forge.Release{
		Tag: found.TagName, Title: found.Title, Notes: found.Note, Draft: found.IsDraft, Prerelease: found.IsPrerelease,
	}
	return release, forge.Wrap(err, "read the release %s of %s", tag, r.Name())
}

func (r *repo) CreateRelease(ctx context.Context, release forge.NewRelease) error {
	err := transport.OnceDone(ctx, r.client.retry, func() error {
		// With no target, Gitea would make a tag that has just been deleted again, on the default branch.
		_, _, err := r.sdk(ctx).CreateRelease(r.owner, r.name, sdk.CreateReleaseOption{
			TagName: release.Tag, Target: release.Commit, Title: release.Title, Note: release.Notes, IsPrerelease: release.Prerelease,
		})
		return err
	}, func() (bool, error) {
		_, err := r.Release(ctx, release.Tag)
		return err == nil, forge.Ignore(err, forge.ErrNotFound)
	})
	if errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrForbidden) {
		err = noReleases(err)
	}
	return forge.Wrap(err, "create the release %s in %s", release.Tag, r.Name())
}

func noReleases(refusal error) error {
	return &forge.Error{
		Kind: forge.ErrForbidden, Status: forge.StatusOf(refusal), Cause: "releases are not open to this token",
		Mend: "switch Releases on in the repository's settings, let the token's user write them, and give the token write:repository",
	}
}
