// Package convergence closes the issues that landed commits fix, and comments on those they mention.
//
// A run may be repeated, killed or raced at any point: each ends with the same issues closed and
// nothing said twice. What a person reopened stays open.
package convergence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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

// Result is what a run did, or in a dry run would do. Its lists of issues are sorted and never nil.
type Result struct {
	Closed     []int  `json:"closed"`
	Reopened   []int  `json:"reopened"`
	Referenced []int  `json:"referenced"`
	Skipped    []Skip `json:"skipped"`
	// Commits counts those that were read.
	Commits int `json:"commits"`
	// Notes say what became of a cursor, where that is more than advancing.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Skip is an issue that a commit named and that was left alone.
type Skip struct {
	Issue  int    `json:"issue"`
	Reason string `json:"reason"`
}

// Run converges a repository. After an error the Result holds what was done, and the branch's cursor
// is where it was, so the next run finishes the work.
func Run(ctx context.Context, v *view.View, apply *change.Applier, opts Options) (Result, error) {
	r := newRun(v, apply, opts)
	branches, err := r.branches()
	for _, branch := range branches {
		err = errors.Join(err, r.converge(ctx, branch))
	}
	if err == nil && opts.Branch == "" && opts.From == "" && opts.To == "" {
		err = r.dropOrphanCursors(ctx)
	}
	return r.result.sorted(), err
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

// run is the state of one Run.
type run struct {
	view    *view.View
	apply   *change.Applier
	opts    Options
	commits *commits
	result  Result
}

func newRun(v *view.View, apply *change.Applier, opts Options) *run {
	if opts.Progress == nil {
		opts.Progress = func(string, int, int) {}
	}
	return &run{view: v, apply: apply, opts: opts, commits: newCommits(v.Repo)}
}

func (r *run) branches() ([]string, error) {
	watched := r.view.Watched()
	switch named := r.opts.Branch; {
	case named != "" && r.view.Refs.Branch(named) == "" && r.cursor(named) == "" && r.push(named) == nil:
		return nil, fmt.Errorf("%s has no branch %q: check its spelling, or push it first", r.view.Repo.Name(), named)
	case named != "":
		return []string{named}, nil
	case r.view.Head() == "":
		r.notef("The repository is empty, so nothing has landed.")
	case len(watched) == 0:
		r.warnf("no branch matches converge.branches %q", r.view.Config.Converge.Branches)
	case r.opts.From == "" && r.opts.To == "":
	case len(watched) > 1 && watched[0] != r.view.Refs.Default:
		return nil, errors.New("several branches are watched: say with --branch which one the range is on")
	default:
		return watched[:1], nil
	}
	return watched, nil
}

// converge handles a branch's range and then moves its cursor. The loser of a race for the cursor looks again.
func (r *run) converge(ctx context.Context, branch string) error {
	for tries := 1; ; tries++ {
		err := r.convergeOnce(ctx, branch)
		switch {
		case errors.Is(err, gitremote.ErrRefused):
			r.warnf("the cursor of %s cannot be written, so a push whose event is lost will be missed: %v", branch, err)
			return nil
		case !errors.Is(err, gitremote.ErrStale) || tries == 10:
			return err
		}
		if err := r.view.Refresh(ctx); err != nil {
			return err
		}
	}
}

func (r *run) convergeOnce(ctx context.Context, branch string) error {
	if r.view.Refs.Branch(branch) == "" {
		return r.moveCursor(ctx, branch, "")
	}
	span, err := r.span(ctx, branch)
	if err != nil {
		return err
	}
	r.result.Commits += len(span.commits)
	if err := r.settle(ctx, r.landing(branch), span.commits); err != nil {
		return err
	}
	if err := r.recheck(ctx, branch, span.commits); err != nil {
		return err
	}
	if span.cursor == "" {
		return nil
	}
	if err := r.moveCursor(ctx, branch, span.cursor); err != nil {
		return err
	}
	if span.adopts {
		r.notef("%s had no cursor, so it starts at %s and older commits are left alone. To handle them: landfall converge --branch %[1]s --from SHA",
			branch, forge.Short(span.cursor))
	}
	return nil
}

func (r *run) landing(branch string) landing {
	rules := r.view.Config.Converge
	rules.Mentions = rules.Mentions && !r.opts.NoMentions
	return landing{branch: branch, isDefault: branch == r.view.Refs.Default, backfill: r.opts.From != "", rules: rules, links: r.view.Repo.Links()}
}

// recheck looks again at a push that the cursor had passed before its event came. Gitea closes issues
// a moment after a push, and so may have closed one wrongly since that run.
func (r *run) recheck(ctx context.Context, branch string, handled []forge.Commit) error {
	push, on := r.push(branch), r.landing(branch)
	if push == nil || !on.isDefault || forge.IsZero(push.Before) || forge.IsZero(push.SHA) || push.Before == push.SHA ||
		r.opts.From != "" || r.opts.To != "" ||
		slices.ContainsFunc(handled, func(c forge.Commit) bool { return c.SHA == push.SHA }) {
		return nil
	}
	pushed, err := r.view.Repo.Commits(ctx, forge.CommitQuery{Head: push.SHA, Not: push.Before})
	if err != nil {
		return forge.Ignore(err, forge.ErrNotFound)
	}
	on.undoOnly = true
	return r.settle(ctx, on, pushed)
}

// since is when the run began, by the forge's clock.
func (r *run) since() time.Time { return r.view.Refs.At }

func (r *run) notef(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

func (r *run) warnf(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}

func (r Result) sorted() Result {
	for _, list := range []*[]int{&r.Closed, &r.Reopened, &r.Referenced} {
		*list = append([]int{}, slices.Compact(slices.Sorted(slices.Values(*list)))...)
	}
	acted := slices.Concat(r.Closed, r.Reopened)
	slices.SortStableFunc(r.Skipped, func(a, b Skip) int { return a.Issue - b.Issue })
	r.Skipped = append([]Skip{}, slices.DeleteFunc(slices.Compact(r.Skipped), func(s Skip) bool { return slices.Contains(acted, s.Issue) })...)
	return r
}
