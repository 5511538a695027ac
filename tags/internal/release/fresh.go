package release

import (
	"context"
	"errors"
	"slices"
	"strings"

	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/tags/internal/store"
)

// beginnings holds a ref named "<adoption>-<floor>", which points at no history.
const beginnings cursor.Family = "tags-since"

// beginning is the point in the history from which the bot looks after tags.
type beginning struct {
	// adoption is the adoption's commit, before any rewrite of the history moved it.
	adoption string
	// floor lies below the pushes that brought the bot here, which count as newer than the adoption.
	floor string
}

// before steps back over the pushes that led up to a commit.
func before(commit, branch string, events []forge.Event) string {
	for _, e := range slices.Backward(events) {
		if e.Kind == forge.EventPush && e.Ref == branch && e.SHA == commit && !forge.IsZero(e.Before) {
			commit = e.Before
		}
	}
	return commit
}

// recordBeginning stores the floor, so that a later run with no events counts the same commits as new.
func (k *keepRun) recordBeginning(ctx context.Context, b beginning) error {
	name, recorded := b.adoption+"-"+b.floor, k.view.Cursors.Names(beginnings)
	if len(recorded) > 0 && (b.floor == b.adoption || slices.Contains(recorded, name)) {
		return nil
	}
	return k.view.Cursors.Try(ctx, k.opts.Apply, cursor.Move{
		Ref: beginnings.Prefix() + name, To: k.view.Cursors.Blank(),
		Action: "adopt tags", Subject: k.view.Repo.Name().String(), Reason: "older versions are left alone",
	})
}

// readFresh finds the commits that have landed since the adoption.
func (k *keepRun) readFresh(ctx context.Context, adoption view.Adoption, start beginning, events []forge.Event) error {
	k.adopted = start.floor
	rewritten := false
	for _, name := range k.view.Cursors.Names(beginnings) {
		switch commit, floor, _ := strings.Cut(name, "-"); {
		case commit != adoption.Commit:
			rewritten = true
		case k.adopted == adoption.Commit:
			k.adopted = floor
		}
	}
	err := k.walkFresh(ctx, adoption, rewritten, events)
	if errors.Is(err, forge.ErrNotFound) && k.adopted != adoption.Commit { // the event named a commit that is gone
		k.adopted = adoption.Commit
		return k.walkFresh(ctx, adoption, rewritten, nil)
	}
	return err
}

// walkFresh goes by ancestry on the default branch. Where the others stood at the adoption is not recorded, so there
// it goes by a commit's date, or by the push that brought it. After a rewrite, only its author's date tells a commit's age.
func (k *keepRun) walkFresh(ctx context.Context, adoption view.Adoption, rewritten bool, events []forge.Event) error {
	k.fresh = map[string]bool{}
	for _, branch := range k.view.Watched() {
		commits, err := k.store.Log(ctx, store.Span{Head: k.view.Refs.Branch(branch), Not: k.adopted})
		if err != nil {
			return err
		}
		isDefault := branch == k.view.Refs.Default
		if isDefault && !slices.ContainsFunc(commits, func(c forge.Commit) bool { return slices.Contains(c.Parents, k.adopted) }) {
			rewritten = rewritten || len(commits) > 0
		}
		pushed := map[string]bool{}
		for _, e := range events {
			if e.Kind == forge.EventPush && e.Ref == branch && !forge.IsZero(e.Before) && e.Before != e.SHA {
				pushed[e.Before] = true
			}
		}
		for _, c := range commits {
			recent := isDefault || c.Committed.After(adoption.At)
			if rewritten {
				recent = c.Authored.After(adoption.At)
			}
			if recent || slices.ContainsFunc(c.Parents, func(parent string) bool { return pushed[parent] || k.fresh[parent] }) {
				k.fresh[c.SHA] = true
			}
		}
	}
	return nil
}
