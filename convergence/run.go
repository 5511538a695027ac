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
	"landfall/internal/provenance"
	"landfall/internal/view"
)

// run is the state of one Run.
type run struct {
	view    *view.View
	apply   *change.Applier
	opts    Options
	commits *commits
	repos   *provenance.Repos
	began   time.Time
	result  Result
	// recheckErr fails the run and holds no cursor back, since what it owes goes by the events.
	recheckErr error
}

func newRun(v *view.View, apply *change.Applier, opts Options) *run {
	if opts.Progress == nil {
		opts.Progress = func(string, int, int) {}
	}
	return &run{
		view: v, apply: apply, opts: opts, began: time.Now(),
		commits: &commits{code: v.Repo, known: map[string]forge.Commit{}}, repos: provenance.NewRepos(v),
	}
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

// converge handles a branch's range and then moves its cursor. If another run has moved the cursor first, it starts again.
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
		return r.retire(ctx, branch)
	}
	span, err := r.span(ctx, branch)
	if err != nil {
		return err
	}
	r.result.Commits += len(span.commits)
	if _, err := r.settle(ctx, r.landing(branch), span); err != nil {
		return errors.Join(err, r.pinStart(ctx, branch, span))
	}
	r.recheckErr = errors.Join(r.recheckErr, r.recheck(ctx, branch, span.commits), r.recheckMerges(ctx, branch, span.commits))
	if span.cursor == "" || span.cursor == r.cursor(branch) {
		return nil
	}
	if span.forced {
		if err := r.recordCursor(ctx, branch); err != nil {
			return err
		}
	}
	if branch == r.view.Refs.Default {
		if err := r.unpinHistory(ctx); err != nil {
			return err
		}
	}
	if err := r.moveCursor(ctx, branch, span.cursor); err != nil {
		return err
	}
	if span.adopts || span.passesOver {
		r.noteGap(ctx, branch, span)
	}
	return nil
}

func (r *run) landing(branch string) landing {
	rules := r.view.Config.Converge
	rules.Mentions = rules.Mentions && !r.opts.NoMentions
	return landing{
		branch: branch, isDefault: branch == r.view.Refs.Default, backfill: r.opts.From != "",
		rules: rules, links: r.view.Repo.Links(),
	}
}

// since is when the run began, by the forge's clock.
func (r *run) since() time.Time { return r.view.Refs.At }

func (r *run) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.result.Notes, note) {
		r.result.Notes = append(r.result.Notes, note)
	}
}

func (r *run) warnf(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}
