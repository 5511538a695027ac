package github

import (
	"context"
	"net/http"
	"net/url"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
)

func (r *repo) Refs(ctx context.Context) (map[string]string, error) {
	listed, err := list[*sdk.Reference](ctx, r.session, r.path("/git/matching-refs/"), url.Values{"per_page": nil}) // it takes none
	refs := make(map[string]string, len(listed))
	for _, ref := range listed {
		refs[ref.GetRef()] = ref.GetObject().GetSHA()
	}
	if isEmpty(err) {
		err = nil
	}
	return refs, forge.Wrap(err, "list the refs of %s", r.Name())
}

func (r *repo) Commit(ctx context.Context, rev string) (forge.Commit, error) {
	var found sdk.RepositoryCommit
	err := r.get(ctx, r.path("/commits/%s?per_page=1", url.PathEscape(rev)), &found) // one file's patch is the least it sends
	return commit(&found), forge.Wrap(asMissingRevision(err), "read commit %s of %s", rev, r.Name())
}

func commit(c *sdk.RepositoryCommit) forge.Commit {
	return forge.Commit{
		SHA:       c.GetSHA(),
		Parents:   convert(c.Parents, (*sdk.Commit).GetSHA),
		Message:   c.GetCommit().GetMessage(),
		Authored:  c.GetCommit().GetAuthor().GetDate().Time,
		Committed: c.GetCommit().GetCommitter().GetDate().Time,
	}
}

func (r *repo) File(ctx context.Context, rev, path string) ([]byte, error) {
	data, err := r.file(ctx, rev, path)
	return data, forge.Wrap(err, "read %s at %s of %s", path, rev, r.Name())
}

func (r *repo) file(ctx context.Context, rev, path string) ([]byte, error) {
	var found sdk.RepositoryContent
	// In this form a folder is an object too, and a file over 1 MB is answered without its content.
	asObject := func(req *http.Request) { req.Header.Set("Accept", "application/vnd.github.object+json") }
	address := r.path("/contents/%s?ref=%s", forge.EscapePath(path), url.QueryEscape(rev))
	_, err := r.call(ctx, http.MethodGet, address, nil, &found, asObject)
	switch {
	case err != nil:
		return nil, err
	case found.GetType() != "file":
		return nil, &forge.Error{Kind: forge.ErrNotFound, Cause: "it is not a file"}
	case found.GetEncoding() == "none":
		data, _, err := r.sdk().Git.GetBlobRaw(ctx, r.owner, r.name, found.GetSHA())
		return data, err
	}
	text, err := found.GetContent()
	return []byte(text), err
}

// Pushes has nothing to add, since GitHub's close events name their commit.
func (r *repo) Pushes(context.Context, time.Time) ([]forge.Push, error) { return nil, nil }
