package release

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/version"
)

// Published is the outcome of Publish.
type Published struct {
	// Action is what was done about the release: Create, None, or Conflict if its tag stands elsewhere.
	Action Action `json:"action"`
	Release
	// Plan is what was done about the tag.
	Plan       Plan   `json:"tag_plan"`
	SHA        string `json:"sha"`
	URL        string `json:"url"`
	Prerelease bool   `json:"prerelease"`
	// Draft is set for a release that a person has drafted, and that is theirs to publish.
	Draft bool   `json:"draft"`
	Notes string `json:"notes"`
}

// Publish ensures a version's tag, and then its release. A release that exists is never changed.
// With no version it takes the version file's, or where that does not follow the tags, the next.
func (r *Repository) Publish(ctx context.Context, w Wanted) (Published, error) {
	if r.opts.Forge == nil {
		return Published{}, usagef("a release is made on a forge: give --repo")
	}
	if strings.TrimSpace(w.Version) == "" {
		dueVersion, err := r.dueVersion(ctx, w.Namespace)
		if err != nil {
			return Published{}, err
		}
		w.Version, w.Namespace = dueVersion.Tag, dueVersion.Namespace
	}
	tags, err := r.tags(ctx)
	if err != nil {
		return Published{}, err
	}
	name, err := r.named(w, tags)
	if err != nil {
		return Published{}, err
	}
	plan, err := r.Ensure(ctx, w)
	if err != nil || plan.Action == Conflict {
		return Published{Action: plan.Action, Release: releaseOf(name), Plan: plan, SHA: plan.SHA}, err
	}
	published, err := r.publish(ctx, name, plan.SHA, tags)
	published.Plan = plan
	if err != nil && plan.Action == Create && !r.opts.Apply.DryRun() {
		err = fmt.Errorf("%s is tagged, but has no release yet, so run this again: %w", name.Tag, err)
	}
	return published, err
}

// dueVersion picks the version that is meant when none is given. A second run picks the same one.
func (r *Repository) dueVersion(ctx context.Context, ns string) (namespace.Name, error) {
	b, err := r.branch(ctx, ns)
	if err != nil {
		return namespace.Name{}, err
	}
	file, says, err := newWorkTree(r, nil, b.head).current(ctx, b.ns)
	switch {
	case err != nil:
		return namespace.Name{}, err
	case file.Path != "" && says.IsZero():
		return namespace.Name{}, newWorkTree(r, nil, b.head).unreadable(ctx, b.ns, file)
	case !says.IsZero() && !says.IsDevelopment() && says.Compare(b.base.Version) >= 0:
		idle, err := r.isForgotten(ctx, b, file, says)
		if err != nil || !idle {
			return r.nameForFile(b.ns, says, b.tagList), err
		}
	}
	next, _, err := r.propose(ctx, b, "")
	switch {
	case err != nil, next.Tag != "" && (file.Path == "" || says.IsPlaceholder()):
		return next, err
	case next.Tag == "" && b.base.Tag == "":
		return next, usagef("no commit touches the namespace %s, so there is nothing to release", b.ns)
	case next.Tag == "":
		return b.base, nil
	}
	s, err := r.survey(ctx, b.ns)
	if err == nil && s.line(b.ns).follows {
		err = usagef("%s says %s, which is no new release: run `landfall tag bump` and push that, or give the version",
			file.Path, says.Written)
	}
	return next, err
}

// isForgotten reports whether a version file is ahead only because nobody updates it: it said the same at the last
// release, and does not follow the tags.
func (r *Repository) isForgotten(ctx context.Context, b branchAt, file version.File, says version.Version) (bool, error) {
	if b.base.Tag == "" || says.Same(b.base.Version) {
		return false, nil
	}
	err := r.load(ctx, file, b.commit(b.base))
	if err != nil || !r.versions.at(file, b.commit(b.base)).Same(says) {
		return false, err
	}
	s, err := r.survey(ctx, b.ns)
	return err == nil && !s.line(b.ns).follows, err
}

// publish makes the release of a tag, unless it has one.
func (r *Repository) publish(ctx context.Context, name namespace.Name, commit string, tags tagList) (Published, error) {
	p := Published{Action: None, Release: releaseOf(name), SHA: commit}
	repo, err := r.opts.Forge(ctx)
	if err != nil {
		return p, err
	}
	p.URL = repo.Links().Tag(name.Tag)
	found, err := repo.Release(ctx, name.Tag)
	if !errors.Is(err, forge.ErrNotFound) {
		return p.as(found), err
	}
	written, err := r.notesOf(ctx, name, commit, tags)
	if err != nil {
		return p, err
	}
	release := forge.NewRelease{
		Tag: name.Tag, Commit: commit, Title: name.Tag, Notes: written.Text, Prerelease: name.Version.IsPrerelease(),
	}
	// A backport does not become the latest release, nor does a side product where the main one has releases.
	main := namespace.Latest(tags.names, r.primary(), false)
	release.Latest = !release.Prerelease && (main.Tag == "" || main.Namespace == name.Namespace) &&
		name.Version.CompareBuilds(namespace.Latest(tags.names, name.Namespace, false).Version) >= 0
	err = r.opts.Apply.Apply(ctx, change.Change{
		Action: "create release", Subject: name.Tag, Reason: "the tag has none",
		Do: func(ctx context.Context) error { return repo.CreateRelease(ctx, release) },
	})
	if err == nil {
		p.Action, p.Notes, p.Prerelease = Create, release.Notes, release.Prerelease
		return p, nil
	}
	// A racer may have been first, and no refusal reliably says so.
	found, lookErr := repo.Release(ctx, name.Tag)
	if lookErr != nil {
		return p, err
	}
	return p.as(found), nil
}

func (p Published) as(found forge.Release) Published {
	p.Notes, p.Prerelease, p.Draft = found.Notes, found.Prerelease, found.Draft
	return p
}
