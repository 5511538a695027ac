package convergence

import (
	"cmp"
	"context"
	"fmt"

	"landfall/internal/forge"
)

// span is the commits of a branch that a run handles, oldest first.
type span struct {
	commits []forge.Commit
	// cursor is where the cursor goes once they are handled; "" leaves it.
	cursor string
	// start is the commit that the range follows, where there is just one.
	start string
	// dropped lists the commits that the branch had until a force push.
	dropped []forge.Commit
	// forced says that the cursor is on no commit of the branch any more.
	forced bool
	// adopts says that no start was known, so the cursor is set with no commit handled.
	adopts bool
	// passesOver says that commits from before the adoption were left out.
	passesOver bool
}

// push joins a branch's push events into one, from the first old head to the last new one. With none it is nil.
func (r *run) push(branch string) *forge.Event {
	var all *forge.Event
	for _, e := range r.opts.Events {
		if e.Kind == forge.EventPush && e.Ref == branch {
			all = cmp.Or(all, &e)
			all.Before, all.SHA = cmp.Or(all.Before, e.Before), e.SHA
		}
	}
	return all
}

func (r *run) span(ctx context.Context, branch string) (span, error) {
	end, err := r.end(ctx, branch)
	if err != nil {
		return span{}, err
	}
	s, cursor := span{cursor: end}, r.cursor(branch)
	switch {
	case !forge.IsZero(r.opts.From):
		var from string
		if from, err = r.resolve(ctx, "--from", r.opts.From); err == nil {
			s.commits, err = r.between(ctx, from, end)
		}
	case cursor != "":
		s, err = r.following(ctx, cursor, end)
		s.forced = cursor != end && (len(s.commits) == 0 || len(s.dropped) > 0) && cursor != r.view.Cursors.Blank()
		s.dropped = append(s.dropped, r.restored(branch, s.commits)...)
	default:
		if s, err = r.firstSpan(ctx, branch, end); err != nil {
			return s, err
		}
		return r.resume(ctx, branch, s)
	}
	if err != nil || cursor == "" || r.opts.From == "" && r.opts.To == "" {
		return s, err
	}
	if moves, err := r.mayAdvance(ctx, branch, s); err != nil || !moves {
		return span{commits: s.commits, dropped: s.dropped}, err
	}
	return s, nil
}

// following is the range from where the branch once stood.
func (r *run) following(ctx context.Context, start, end string) (span, error) {
	commits, err := r.between(ctx, start, end)
	if err != nil {
		return span{}, err
	}
	s := span{commits: commits, start: start, cursor: end}
	s.dropped, err = r.droppedSince(ctx, start, s)
	return s, err
}

// end is the last commit of the range.
func (r *run) end(ctx context.Context, branch string) (string, error) {
	head := r.view.Refs.Branch(branch)
	if r.opts.To == "" {
		return head, nil
	}
	to, err := r.resolve(ctx, "--to", r.opts.To)
	if err != nil {
		return "", err
	}
	landed, err := r.reaches(ctx, head, to)
	if err == nil && !landed {
		err = fmt.Errorf("--to %s has not landed on %s: give a commit of that branch", forge.Short(to), branch)
	}
	return to, err
}

// mayAdvance reports whether a chosen range lets the cursor go to its end: forward, and over no unhandled commit.
func (r *run) mayAdvance(ctx context.Context, branch string, s span) (bool, error) {
	cursor := r.cursor(branch)
	passed, err := r.between(ctx, cursor, s.cursor)
	if err != nil || len(passed) == 0 {
		return false, err
	}
	if left := len(passed) - len(common(passed, s.commits)); left > 0 {
		r.notef("The cursor of %s stays at %s, since %d commits after it are outside this range. "+
			"Run converge with no range to handle them.",
			branch, forge.Short(cursor), left)
		return false, nil
	}
	if s.cursor == r.view.Refs.Branch(branch) {
		return true, nil
	}
	return r.reaches(ctx, s.cursor, cursor)
}
