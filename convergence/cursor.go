package convergence

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

const cursorPrefix = "refs/landfall/converged/"

// CursorRef names the ref that says how far a branch is handled. A slash is escaped, since git cannot
// hold both "release" and "release/1", and so is the escape.
func CursorRef(branch string) string {
	return cursorPrefix + strings.NewReplacer("%", "%25", "/", "%2F").Replace(branch)
}

func (r *run) cursor(branch string) string { return r.view.Refs.Targets[CursorRef(branch)] }

// moveCursor is a compare-and-swap; an empty sha deletes the cursor. A first cursor adopts the bot.
func (r *run) moveCursor(ctx context.Context, branch, sha string) error {
	update := gitremote.Update{Ref: CursorRef(branch), Old: r.cursor(branch), New: sha}
	c := change.Change{
		Action: "move cursor", Subject: branch, Reason: "handled up to " + forge.Short(sha),
		Do: func(ctx context.Context) error { return r.view.Git.Push(ctx, update, nil) },
	}
	switch {
	case update.Old == sha:
		return nil
	case sha == "":
		c.Action, c.Reason = "delete cursor", "the branch is gone"
	case update.Old == "":
		c.Action = "set cursor"
	}
	if err := r.apply.Apply(ctx, c); err != nil {
		return err
	}
	if r.view.Refs.Targets[update.Ref] = sha; sha == "" {
		delete(r.view.Refs.Targets, update.Ref)
	}
	if update.Old != "" {
		return nil
	}
	_, err := r.view.Adopt(ctx, r.apply, nil)
	return err
}

// dropOrphanCursors runs last, since a renamed branch starts from the cursor of its old name.
func (r *run) dropOrphanCursors(ctx context.Context) error {
	for _, branch := range r.view.Watched() {
		if r.cursor(branch) == "" {
			return nil
		}
	}
	for _, name := range r.view.Refs.Under(cursorPrefix) {
		branch, err := url.PathUnescape(name)
		if err != nil || r.view.Refs.Branch(branch) != "" {
			continue
		}
		if err := r.moveCursor(ctx, branch, ""); err != nil && !errors.Is(err, gitremote.ErrStale) && !errors.Is(err, gitremote.ErrRefused) {
			return err
		}
	}
	return nil
}
