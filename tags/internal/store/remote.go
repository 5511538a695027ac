package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/view"
)

// Remote is a repository on a forge, with no clone.
type Remote struct {
	view   *view.View
	memory *Memory
	trees  memo[string, []forge.TreeEntry]
}

// NewRemote makes no request. The memory may come from an earlier view of the same repository.
func NewRemote(v *view.View, memory *Memory) *Remote { return &Remote{view: v, memory: memory} }

// Names implements Store.
func (r *Remote) Names(context.Context, func([]string) bool) ([]string, error) {
	return r.view.Refs.Under("refs/tags/"), nil
}

// Tags implements Store.
func (r *Remote) Tags(ctx context.Context) (map[string]Tag, error) {
	refs, tags := r.view.Refs, map[string]Tag{}
	for _, name := range refs.Under("refs/tags/") {
		tag := Tag{Name: name, Object: refs.Targets["refs/tags/"+name], Commit: refs.Commit("refs/tags/" + name)}
		if refs.Peeled == nil { // the refs came from the API, which does not peel
			read, err := r.tag(ctx, tag)
			if err != nil {
				return nil, err
			}
			tag.Commit = cmp.Or(read.Commit, tag.Commit)
		}
		tags[name] = tag
	}
	return tags, nil
}

func (r *Remote) tag(ctx context.Context, tag Tag) (forge.Tag, error) {
	read, err := r.memory.tags.get(tag.Object, func() (forge.Tag, error) { return r.view.Repo.Tag(ctx, tag.Name) })
	return read, forge.Ignore(err, forge.ErrNotFound) // it has been deleted since the refs were read
}

// Reread implements Store.
func (r *Remote) Reread(ctx context.Context) error { return r.view.Refresh(ctx) }

// Messages implements Store.
func (r *Remote) Messages(ctx context.Context, tags []Tag) (map[string]string, error) {
	messages := map[string]string{}
	for _, tag := range tags {
		read, err := r.tag(ctx, tag)
		if err != nil {
			return nil, err
		}
		messages[tag.Name] = read.Message
	}
	return messages, nil
}

// Backups implements Store.
func (r *Remote) Backups(context.Context) (map[string]string, error) {
	backups := map[string]string{}
	for _, name := range r.view.Refs.Under(BackupPrefix) {
		backups[BackupPrefix+name] = r.view.Refs.Targets[BackupPrefix+name]
	}
	return backups, nil
}

// Released implements Store.
func (r *Remote) Released(ctx context.Context) ([]string, error) {
	return r.view.Repo.ReleasedTags(ctx)
}

// Put implements Store.
func (r *Remote) Put(ctx context.Context, tag Tag) error {
	return r.push(ctx, tag.Name, gitremote.Update{Ref: "refs/tags/" + tag.Name, New: tag.Object}, nil)
}

// Write implements Store.
func (r *Remote) Write(ctx context.Context, w Write) error {
	switch {
	case w.Old.Object != "":
		if err := r.push(ctx, w.Name, gitremote.Update{Ref: w.Backup, New: w.Old.Object}, nil); err != nil {
			return fmt.Errorf("save the old target of %s: %w", w.Name, err)
		}
	case w.Object == "":
		return r.create(ctx, w)
	}
	return r.swap(ctx, w)
}

// create prefers git on Gitea. Two racing calls of its API can leave a record of the tag that it cannot find again,
// and then the tag can never have a release. The API also takes v1.2.3 for a duplicate of V1.2.3, or of a draft release.
func (r *Remote) create(ctx context.Context, w Write) error {
	if r.view.Repo.Links().Kind != forge.Gitea || r.view.Refs.Peeled == nil {
		return r.view.Repo.CreateTag(ctx, w.Name, w.Commit, w.Message)
	}
	err := r.swap(ctx, w)
	if !errors.Is(err, forge.ErrForbidden) && !errors.Is(err, forge.ErrStray) {
		return err
	}
	// A proxy may let only the API write.
	if byAPI := r.view.Repo.CreateTag(ctx, w.Name, w.Commit, w.Message); !errors.Is(byAPI, forge.ErrConflict) {
		return byAPI
	}
	return err
}

// swap sets a tag over git, where the write is a compare-and-swap.
func (r *Remote) swap(ctx context.Context, w Write) error {
	update := gitremote.Update{Ref: "refs/tags/" + w.Name, Old: w.Old.Object, New: w.Object}
	var pack []byte
	if w.Commit != "" {
		format := gitremote.FormatOf(w.Commit)
		tag := format.Object(plumbing.TagObject, []byte(tagObject(w, defaultTagger(r.view.Refs.At))))
		update.New, pack = tag.ID, format.Pack([]gitremote.Object{tag})
	}
	err := r.push(ctx, w.Name, update, pack)
	if forge.Passing(err) { // only the replies may have been lost
		if refs, readErr := r.view.Git.Refs(ctx); readErr == nil && refs.Targets[update.Ref] == update.New {
			return nil
		}
	}
	return err
}

func (r *Remote) push(ctx context.Context, tag string, update gitremote.Update, pack []byte) error {
	err := r.view.Git.Push(ctx, update, pack)
	if errors.Is(err, gitremote.ErrRefused) && update.Ref == "refs/tags/"+tag || err != nil && needsWorkflows().MatchString(err.Error()) {
		return refused(tag, err)
	}
	return err
}
