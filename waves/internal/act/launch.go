package act

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/render"
	"landfall/waves/internal/wave"
)

// impossible is a reason, found on the way, not to start a wave.
type impossible contract.Block

func (i impossible) Error() string { return i.Detail }

// launch hands a recorded attempt to its worker.
func (w *Writer) launch(ctx context.Context, c *contract.Contract) (decide.Result, error) {
	var err error
	switch a := c.Wave().Running(); {
	case a.Workflow != "":
		err = w.dispatch(ctx, c)
	case a.Route != "":
		err = w.assignToRoute(ctx, c)
	case render.IsLogin(a.Person):
		return decide.Result{}, w.assignUnrouted(ctx, c.Issue(), a.Person)
	}
	block, isImpossible := errors.AsType[impossible](err)
	switch {
	case err == nil, ctx.Err() != nil:
		return decide.Result{}, err
	case isImpossible:
		return decide.Result{Outcome: decide.Impossible, Block: contract.Block(block)}, nil
	// Forgejo answers 500, every time, for a workflow that it cannot read.
	case errors.Is(err, forge.ErrUnclear) && forge.StatusOf(err) != http.StatusInternalServerError:
		return decide.Result{Outcome: decide.Unclear}, err
	case isAny(err, forge.ErrUnavailable, forge.ErrUnauthorized, gitremote.ErrStale):
		return decide.Result{Outcome: decide.Unavailable}, err
	}
	return w.refused(err), nil
}

// assignUnrouted gives up on a person whom the forge will not take as an assignee. They have the wave
// all the same, and its status says so.
func (w *Writer) assignUnrouted(ctx context.Context, issue int, person string) error {
	err := w.assign(ctx, issue, person)
	if err == nil || forge.Passing(err) {
		return err
	}
	roster, unknown := w.view.Voice.Roster(ctx)
	if unknown == nil && !slices.ContainsFunc(roster.Writers, forge.User{Login: person}.Is) {
		return nil
	}
	return err
}

func (w *Writer) assignToRoute(ctx context.Context, c *contract.Contract) error {
	a := c.Wave().Running()
	err := w.assign(ctx, c.Issue(), a.Person)
	if err == nil || forge.Passing(err) {
		return err
	}
	writer, unknown := w.view.Voice.IsWriter(ctx, forge.User{Login: a.Person})
	if !writer && unknown == nil {
		return impossible(render.CannotStart(a.Route, w.refused(err).Detail))
	}
	return err
}

func (w *Writer) assign(ctx context.Context, number int, person string) error {
	issue, err := w.seen.Issues.Fresh(ctx, number)
	if err != nil || slices.ContainsFunc(issue.Assignees, forge.User{Login: person}.Is) {
		return err
	}
	return w.do(ctx, "assign", voice.Subject(number), "the wave goes to "+person, func(ctx context.Context) error {
		return w.view.Repo.EditIssue(ctx, number, forge.IssueEdit{Assignees: append(slices.Clone(issue.Assignees), person)})
	})
}

func (w *Writer) dispatch(ctx context.Context, c *contract.Contract) error {
	if wave.BaseHead(w.view.Refs, c) == "" {
		return impossible(render.BaseGone(wave.Base(w.view.Refs, c)))
	}
	if err := w.cut(ctx, c); err != nil {
		return err
	}
	if err := w.checkWorkflows(ctx, c); err != nil {
		return err
	}
	a, branch := c.Wave().Running(), contract.Branch(c.Issue())
	route, _ := decide.Route(w.view.Config.Waves, a.Route)
	inputs := map[string]string{"wave": strconv.Itoa(c.Issue()), "attempt": strconv.Itoa(a.Number)}
	maps.Copy(inputs, route.Inputs)
	reason := fmt.Sprintf("attempt %d, route %s", a.Number, a.Route)
	err := w.do(ctx, "dispatch", a.Workflow+" on "+branch, reason, func(ctx context.Context) error {
		return w.view.Repo.Dispatch(ctx, a.Workflow, branch, inputs)
	})
	if isAny(err, forge.ErrNotFound, forge.ErrBlocked) { // the forge's own statement on that workflow
		return impossible(render.CannotStart(a.Route, w.refused(err).Detail))
	}
	return err
}

// cutOf is the update that puts a wave's branch at its base's head. It is not needed if the branch is there, or holds work.
func (w *Writer) cutOf(ctx context.Context, c *contract.Contract) (u gitremote.Update, needed bool, err error) {
	refs, ref := w.view.Refs, "refs/heads/"+contract.Branch(c.Issue())
	u = gitremote.Update{Ref: ref, Old: refs.Targets[ref], New: wave.BaseHead(refs, c)}
	switch {
	case u.Old == u.New, u.New == "":
		return u, false, nil
	case u.Old == "", u.Old != wave.Tip(refs, c):
		return u, true, nil
	}
	needed, err = w.seen.Commits.Contains(ctx, u.New, u.Old)
	return u, needed, err
}

func (w *Writer) cut(ctx context.Context, c *contract.Contract) error {
	update, needed, err := w.cutOf(ctx, c)
	if !needed {
		return err
	}
	reason := "from " + wave.Base(w.view.Refs, c) + " at " + forge.Short(update.New)
	err = w.do(ctx, "cut branch", contract.Branch(c.Issue()), reason, func(ctx context.Context) error {
		return w.view.Git.Push(ctx, update, nil)
	})
	if err == nil {
		w.view.Refs.Targets[update.Ref] = update.New
	}
	return err
}

// CutTogether cuts the branches for several launches in one push. Each launch makes up for its own if that fails.
func (w *Writer) CutTogether(ctx context.Context, launches []decide.Effect) error {
	var updates []gitremote.Update
	for _, e := range launches {
		if e.Wave.Wave().Running().Workflow == "" {
			continue
		}
		if update, needed, _ := w.cutOf(ctx, e.Wave); needed {
			updates = append(updates, update)
		}
	}
	if len(updates) < 2 || w.apply.DryRun() {
		return nil
	}
	_ = w.apply.Apply(ctx, change.Change{
		Action: "cut branches", Subject: fmt.Sprint("of ", len(updates), " waves"), Reason: "from their bases' heads",
		Do: func(ctx context.Context) error { return w.view.Git.Push(ctx, updates[0], nil, updates[1:]...) },
	})
	return w.seen.Refresh(ctx) // a push reports only on its first update
}

// checkWorkflows refuses a branch whose workflows are not the base's, since its own would run, with
// the repository's secrets. One that is merely behind is brought up to date where a pull request allows.
func (w *Writer) checkWorkflows(ctx context.Context, c *contract.Contract) error {
	for mayUpdate := true; ; mayUpdate = false {
		refs := w.view.Refs
		base, tip := wave.BaseHead(refs, c), refs.Branch(contract.Branch(c.Issue()))
		differing, err := w.seen.Commits.ForeignWorkflows(ctx, base, tip)
		if err != nil || len(differing) == 0 {
			return err
		}
		if mayUpdate {
			if err := w.updateIfBehind(ctx, c, base, tip); err != nil {
				return err
			}
		}
		if w.view.Refs.Branch(contract.Branch(c.Issue())) == tip {
			return impossible(render.ForeignWorkflows(c.Issue(), wave.Base(refs, c), differing))
		}
	}
}

func (w *Writer) updateIfBehind(ctx context.Context, c *contract.Contract, base, tip string) error {
	pulls, err := w.seen.Pulls.Of(ctx, c.Issue())
	pull := wave.OwnPull(w.view.Refs, c, pulls)
	if err != nil || pull.Number == 0 {
		return err
	}
	current, err := w.seen.Commits.Contains(ctx, tip, base)
	if err == nil && !current {
		_, err = w.updatePull(ctx, pull, tip)
	}
	return err
}
