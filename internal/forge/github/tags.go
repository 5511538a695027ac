package github

import (
	"context"
	"net/http"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Tag(ctx context.Context, name string) (forge.Tag, error) {
	var ref sdk.Reference
	err := r.get(ctx, r.path("/git/ref/tags/%s", forge.EscapePath(name)), &ref)
	tag, target := forge.Tag{Name: name, Object: ref.GetObject().GetSHA()}, ref.GetObject()
	for err == nil && target.GetType() == "tag" { // a tag may name a tag
		var annotated *sdk.Tag
		annotated, _, err = r.sdk().Git.GetTag(ctx, r.owner, r.name, target.GetSHA())
		if target.GetSHA() == tag.Object {
			tag.Message = annotated.GetMessage()
		}
		target = annotated.GetObject()
	}
	if err != nil {
		return forge.Tag{}, forge.Wrap(asMissingRevision(err), "read the tag %s of %s", name, r.Name())
	}
	tag.Commit = target.GetSHA()
	return tag, nil
}

func (r *repo) CreateTag(ctx context.Context, name, commit, message string) error {
	return forge.Wrap(r.createTag(ctx, name, commit, message), "create the tag %s in %s", name, r.Name())
}

func (r *repo) createTag(ctx context.Context, name, commit, message string) error {
	// A tag object that no ref names is seen by nobody.
	made, _, err := r.sdk().Git.CreateTag(transport.Repeatable(ctx), r.owner, r.name,
		&sdk.Tag{Tag: &name, Message: &message, Object: &sdk.GitObject{SHA: &commit, Type: new("commit")}})
	if err != nil {
		return asMissingRevision(err)
	}
	err = transport.OnceDone(ctx, r.retry, func() error {
		_, _, err := r.sdk().Git.CreateRef(ctx, r.owner, r.name,
			&sdk.Reference{Ref: new("refs/tags/" + name), Object: &sdk.GitObject{SHA: made.SHA}})
		return err
	}, func() (bool, error) {
		found, err := r.Tag(ctx, name)
		return found.Object == made.GetSHA(), forge.Ignore(err, forge.ErrNotFound)
	})
	switch {
	case forge.Says(err, http.StatusUnprocessableEntity, "already exists"):
		return forge.Reclassify(err, forge.ErrConflict, "")
	// The tag object was taken, so the token may write contents, and what it lacks is something else.
	case forge.Says(err, http.StatusForbidden, "not accessible"), forge.Says(err, http.StatusUnprocessableEntity, "workflow"):
		return forge.Reclassify(err, forge.ErrForbidden, forge.WorkflowsAdvice)
	case forge.Says(err, http.StatusUnprocessableEntity, "rule", "restricted", "update failed"):
		return forge.Reclassify(err, forge.ErrForbidden, "if a ruleset protects the tag, put the token's user on its bypass list")
	}
	return err
}

func (r *repo) ReleasedTags(ctx context.Context) ([]string, error) {
	listed, err := list[*sdk.RepositoryRelease](ctx, r.session, r.path("/releases"), nil)
	return convert(listed, (*sdk.RepositoryRelease).GetTagName), forge.Wrap(err, "list the releases of %s", r.Name())
}
