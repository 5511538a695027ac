package gitea

import (
	"context"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Tag(ctx context.Context, name string) (forge.Tag, error) {
	var found sdk.Tag
	err := r.get(ctx, "/tags/"+forge.EscapePath(name), &found)
	if err == nil && found.Commit == nil {
		err = forge.ErrNotFound
	}
	if err != nil {
		return forge.Tag{}, forge.Wrap(err, "read the tag %s of %s", name, r.Name())
	}
	tag := forge.Tag{Name: name, Object: found.ID, Commit: found.Commit.SHA}
	if tag.Object != tag.Commit { // for a lightweight tag, Gitea gives the commit's message
		tag.Message = found.Message
	}
	return tag, nil
}

func (r *repo) CreateTag(ctx context.Context, name, commit, message string) error {
	placed, err := transport.Once(ctx, r.client.retry, func() (string, error) {
		made, _, err := r.sdk(ctx).CreateTag(r.owner, r.name, sdk.CreateTagOption{TagName: name, Target: commit, Message: message})
		if err != nil || made.Commit == nil {
			return "", err
		}
		return made.Commit.SHA, nil
	}, func() (string, bool, error) {
		found, err := r.Tag(ctx, name)
		return found.Commit, err == nil, forge.Ignore(err, forge.ErrNotFound)
	})
	switch {
	case err == nil && placed != commit:
		// A racer's tag that is in git but not yet in Gitea's database is answered as if just made.
		err = &forge.Error{Kind: forge.ErrConflict, Cause: "the tag already exists"}
	case forge.Says(err, http.StatusUnprocessableEntity):
		err = &forge.Error{
			Kind: forge.ErrForbidden, Status: forge.StatusOf(err), Cause: "the tag is protected",
			Mend: "allow the token's user in the repository's settings, under Tags",
		}
	}
	return forge.Wrap(err, "create the tag %s in %s", name, r.Name())
}

func (r *repo) ReleasedTags(ctx context.Context) ([]string, error) {
	listed, err := allPages(func(page sdk.ListOptions) ([]*sdk.Release, *sdk.Response, error) {
		return r.sdk(ctx).ListReleases(r.owner, r.name, sdk.ListReleasesOptions{ListOptions: page})
	})
	tags := convert(listed, func(release *sdk.Release) string { return release.TagName })
	return tags, forge.Wrap(err, "list the releases of %s", r.Name())
}
