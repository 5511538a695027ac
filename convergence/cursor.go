package convergence

import (
	"cmp"
	"context"
	"slices"

	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

const converged cursor.Family = "converged"

// CursorRef names the ref that says how far a branch is handled. A slash is escaped, since git cannot
// hold both "release" and "release/1", and so is the escape.
func CursorRef(branch string) string { return converged.Ref(branch) }

func (r *run) cursor(branch string) string { return r.view.Cursors.At(CursorRef(branch)) }

// moveCursor is a compare-and-swap. Setting a branch's first cursor also records the adoption.
func (r *run) moveCursor(ctx context.Context, branch, sha string) error {
	move := cursor.Move{
		Ref: CursorRef(branch), To: sha, Action: "move cursor", Subject: branch, Reason: "handled up to " + forge.Short(sha),
	}
	first := r.cursor(branch) == ""
	if first {
		move.Action, move.Drop = "set cursor", r.retiredRefs(branch)
	}
	if err := r.view.Cursors.Move(ctx, r.apply, move); err != nil || !first {
		return err
	}
	_, err := r.view.Adopt(ctx, r.apply, nil)
	return err
}

// pinStart sets a missing cursor to the start of a range that has failed, so that the next run tries it again.
// Only the event of this run knew where the range began.
func (r *run) pinStart(ctx context.Context, branch string, s span) error {
	if r.cursor(branch) != "" || len(s.commits) == 0 || r.opts.From != "" || r.opts.To != "" {
		return nil
	}
	start := r.view.Cursors.Blank()
	if parents := s.commits[0].Parents; len(parents) > 0 {
		start = parents[0]
	}
	return forge.Ignore(r.moveCursor(ctx, branch, cmp.Or(s.start, start)), gitremote.ErrStale, gitremote.ErrRefused)
}

// dropOrphanCursors runs last, since a renamed branch starts from the cursor of its old name. The cursor of
// a branch that is no longer watched goes once it keeps rewritten history alive.
func (r *run) dropOrphanCursors(ctx context.Context) error {
	watched := r.view.Watched()
	if slices.ContainsFunc(watched, func(branch string) bool { return r.cursor(branch) == "" }) {
		return nil
	}
	for _, branch := range r.view.Cursors.Branches(converged) {
		if slices.Contains(watched, branch) {
			continue
		}
		if head := r.view.Refs.Branch(branch); head != "" {
			kept, err := r.reaches(ctx, head, r.cursor(branch))
			if err != nil {
				return err
			}
			if kept {
				continue
			}
		}
		if err := forge.Ignore(r.retire(ctx, branch), gitremote.ErrStale, gitremote.ErrRefused); err != nil {
			return err
		}
	}
	return nil
}
