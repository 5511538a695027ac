package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"landfall/internal/forge"
)

// pushedHead is the checkout's HEAD, which the forge must have. Outside a checkout of that repository it is "".
func (t *tagRun) pushedHead(ctx context.Context) (string, error) {
	checkout := t.app.Checkout()
	if checkout.Origin(ctx).Repo.Key() != t.view.Repo.Name().Key() {
		return "", nil
	}
	head, err := checkout.Git(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return "", err
	}
	_, err = t.view.Repo.Commit(ctx, head)
	if errors.Is(err, forge.ErrNotFound) {
		err = fmt.Errorf("the forge lacks this checkout's HEAD, %s: push it first, or give --repo to release what is there", forge.Short(head))
	}
	return head, err
}

// originName names the repository that a checkout was cloned from. It is zero if none is known.
func (t *tagRun) originName(ctx context.Context) (forge.RepoName, error) {
	a := t.app
	if name := a.Checkout().Origin(ctx).Repo; name != (forge.RepoName{}) || a.ForgeURL() == "" || a.RepoVariable() == "" {
		return name, nil
	}
	return a.RepoName(ctx)
}

// forgeRepo is nil if no repository is known.
func (t *tagRun) forgeRepo(ctx context.Context) (forge.Repo, error) {
	name, err := t.originName(ctx)
	if err != nil || name == (forge.RepoName{}) {
		return nil, err
	}
	client, err := t.app.Client(ctx, false)
	if err != nil {
		return nil, err
	}
	return client.Repo(name), nil
}

// name is the repository's on its forge, or else its folder's.
func (t *tagRun) name(ctx context.Context) string {
	if name := t.app.Checkout().Origin(ctx).Repo.Name; name != "" {
		return name
	}
	root, _ := t.app.Checkout().Root(ctx) // a bare repository has none
	return filepath.Base(root)
}

// isNamed reports whether the forge that the operator names is the checkout's, and not just another that they use.
func (t *tagRun) isNamed(ctx context.Context) bool {
	a := t.app
	origin := a.Checkout().Origin(ctx)
	named, namedErr := url.Parse(a.ForgeURL())
	own, ownErr := url.Parse(origin.URL)
	sameHost := namedErr == nil && ownErr == nil && strings.EqualFold(named.Hostname(), own.Hostname())
	return a.ForgeURL() != "" && (origin.URL == "" || sameHost || strings.EqualFold(a.RepoVariable(), origin.Repo.String()))
}

// notesForge is nil where notes must go by the commits alone. Nothing that a checkout's notes go into is published.
func (t *tagRun) notesForge(ctx context.Context) (forge.Repo, error) {
	if !t.isNamed(ctx) {
		return nil, nil
	}
	repo, err := t.forgeRepo(ctx)
	if repo != nil {
		_, err = repo.Info(ctx)
	}
	if err != nil {
		t.app.warn("the notes go by the commits alone, since the forge could not be asked: " + err.Error())
		repo = nil
	}
	return repo, ctx.Err()
}

// links makes no request. Without them, notes have bare numbers.
func (t *tagRun) links(ctx context.Context) forge.Links {
	name, nameErr := t.originName(ctx)
	opts, err := t.app.Forge(ctx)
	if nameErr == nil && err == nil && name != (forge.RepoName{}) && t.isNamed(ctx) {
		return forge.Links{Base: opts.URL, Repo: name}
	}
	origin := t.app.Checkout().Origin(ctx)
	return forge.Links{Base: origin.URL, Repo: origin.Repo}
}

// released asks the forge behind a checkout. A change that stays in the checkout can do without the answer.
func (t *tagRun) released(ctx context.Context) (released []string, err error) {
	a := t.app
	repo, err := t.forgeRepo(ctx)
	if repo != nil {
		released, err = repo.ReleasedTags(ctx)
	}
	if err != nil && !t.push {
		a.warn("the forge could not be asked which tags have a release: " + err.Error())
		return nil, nil
	}
	return released, err
}
