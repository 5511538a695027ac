// Package convergence closes the issues that landed commits fix, and comments on those they mention.
//
// A run may be repeated, killed or raced at any point: each ends with the same issues closed and
// nothing said twice. What a person reopened stays open.
package convergence

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/view"
)

// Options narrows a run. The zero value converges every watched branch from its cursor to its head.
type Options struct {
	// Branch is the one branch to converge, watched or not.
	Branch string
	// From starts the range after this commit rather than at the cursor, and To ends it before the
	// head. Neither moves a cursor back, or past a commit that was not handled.
	From, To string
	// NoMentions leaves out the comments on mentioned issues.
	NoMentions bool
	// Events are what woke the run, oldest first. A push says where a branch with no cursor began.
	Events []forge.Event
	// Progress, if set, is told how many "commits" or "issues" are done. Calls do not overlap.
	Progress func(what string, done, total int)
}

// Run converges a repository. After an error the Result holds what was done, and the branch's cursor
// is where it was, so the next run finishes the work.
func Run(ctx context.Context, v *view.View, apply *change.Applier, opts Options) (Result, error) {
	r := newRun(v, apply, opts)
	branches, err := r.branches()
	if _, adopted := v.Adopted(); adopted && err == nil {
		err = v.RecordFirstPass(ctx, apply, "")
	}
	for _, branch := range branches {
		err = errors.Join(err, r.converge(ctx, branch))
	}
	if err == nil && opts.Branch == "" && opts.From == "" && opts.To == "" {
		err = r.dropOrphanCursors(ctx)
		if v.Head() != "" && !slices.Contains(branches, v.Refs.Default) {
			err = errors.Join(err, r.unpinHistory(ctx))
		}
	}
	return r.result.sorted(), errors.Join(err, r.recheckErr)
}

// Adopt sets each missing cursor of a watched branch to the branch's head. It touches no issue.
func Adopt(ctx context.Context, v *view.View, apply *change.Applier) error {
	r := newRun(v, apply, Options{})
	for _, branch := range v.Watched() {
		if r.cursor(branch) != "" {
			continue
		}
		if err := forge.Ignore(r.moveCursor(ctx, branch, v.Refs.Branch(branch)), gitremote.ErrStale); err != nil {
			return err
		}
	}
	return nil
}
