package act

import (
	"context"
	"errors"
	"fmt"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/proof"
	"landfall/waves/internal/render"
	"landfall/waves/internal/wave"
)

func (w *Writer) openPull(ctx context.Context, e decide.Effect) (decide.Result, error) {
	if w.noPulls {
		return decide.Result{Outcome: decide.Refused}, nil
	}
	c, branch := e.Wave, contract.Branch(e.Issue)
	title, body := render.PullTitle(c), render.PullBody(c, e.Head, e.Unproved).Body()
	err := w.do(ctx, "open pull request", branch, "the wave is done", func(ctx context.Context) error {
		pull, err := w.view.Repo.CreatePull(ctx, branch, wave.Base(w.view.Refs, c), title, body)
		if errors.Is(err, forge.ErrForbidden) { // the wave would land without one, so the refusal must come twice
			pull, err = w.view.Repo.CreatePull(ctx, branch, wave.Base(w.view.Refs, c), title, body)
		}
		if err == nil {
			w.seen.Pulls.Opened(pull)
		}
		return err
	})
	if errors.Is(err, forge.ErrForbidden) {
		w.noPulls = true
		return w.refused(err), nil
	}
	return decide.Result{}, err
}

// updatePull merges the base into a pull request's branch, which stood at head.
func (w *Writer) updatePull(ctx context.Context, pull forge.Pull, head string) (decide.Result, error) {
	err := w.do(ctx, "update pull request", voice.Subject(pull.Number), "it is behind "+pull.Base, func(ctx context.Context) error {
		return w.view.Repo.UpdatePull(ctx, pull.Number)
	})
	if err := w.seen.Refresh(ctx); err != nil {
		return decide.Result{}, err
	}
	switch {
	case w.view.Refs.Branch(pull.Head) != head: // by this request, or by a racer's
		return decide.Result{}, nil
	case errors.Is(err, forge.ErrConflict):
		return decide.Result{Outcome: decide.Conflicted}, nil
	case errors.Is(err, forge.ErrForbidden):
		return w.refused(err), nil
	}
	return decide.Result{}, err
}

// describe says what a correction has changed, and last edits the body, whose mark shows that both are done.
func (w *Writer) describe(ctx context.Context, e decide.Effect) error {
	pull, err := w.view.Repo.Pull(ctx, e.Pull.Number) // a person may have edited it since it was listed
	if err != nil {
		return err
	}
	told, next := wave.Described(pull), render.PullBody(e.Wave, e.Head, e.Unproved)
	asked, err := w.untold(ctx, e.Wave, pull.Number, told)
	if err != nil {
		return err
	}
	if len(asked) > 0 {
		mark, text := render.Corrected(e.Wave, asked, e.Head, w.view.Repo.Links())
		if err := w.Say(ctx, pull.Number, mark, text, "the changes that were asked for are made"); err != nil {
			return err
		}
	}
	if !told.Ours {
		next.Text, next.Ours = told.Text, false
	}
	pull.Body = next.Body()
	return w.do(ctx, "edit pull request", voice.Subject(pull.Number), "its wave was built again", func(ctx context.Context) error {
		err := w.view.Repo.EditIssue(ctx, pull.Number, forge.IssueEdit{Body: &pull.Body})
		if err == nil {
			w.seen.Pulls.Opened(pull)
		}
		return err
	})
}

// untold also heeds the comment on an earlier correction, after which the body was never edited.
func (w *Writer) untold(ctx context.Context, c *contract.Contract, pull int, told wave.Description) ([]contract.Remark, error) {
	for attempt := c.Wave().LastBuild().Number - 1; attempt > told.Attempt && len(wave.Untold(c, told)) > 0; attempt-- {
		said, err := w.view.Voice.Find(ctx, pull, render.CorrectedMark(attempt))
		if err != nil {
			return nil, err
		}
		if len(said) > 0 {
			told.Attempt = attempt
		}
	}
	return wave.Untold(c, told), nil
}

// startCI pushes an empty commit. Its tree is the head's, so the proofs that passed there hold for it.
func (w *Writer) startCI(ctx context.Context, e decide.Effect) (decide.Result, error) {
	statuses, err := w.seen.Statuses.On(ctx, e.Head)
	if err != nil {
		return decide.Result{}, err
	}
	branch, message := contract.Branch(e.Issue), fmt.Sprintf("%s\n\nWave: %d\n", decide.StartCISubject, e.Issue)
	err = w.do(ctx, "start CI", branch, "the forge has yet to check "+forge.Short(e.Head), func(ctx context.Context) error {
		head, err := w.view.Git.PushEmpty(ctx, branch, e.Head, message)
		for _, name := range e.Wave.Proofs() {
			if passed, _ := forge.LatestStatus(statuses, proof.Context(name)); passed.State == forge.Success && err == nil {
				err = w.view.Repo.SetStatus(ctx, head, passed)
			}
		}
		return err
	})
	if errors.Is(err, gitremote.ErrRefused) {
		return w.refused(err), nil
	}
	return decide.Result{}, errors.Join(forge.Ignore(err, gitremote.ErrStale), w.seen.Refresh(ctx))
}

// DeleteBranch deletes a landed wave's branch, unless it has moved on, or the forge would lose its commits with it.
func (w *Writer) DeleteBranch(ctx context.Context, c *contract.Contract) error {
	landing, ref := c.Wave().Landing, "refs/heads/"+contract.Branch(c.Issue())
	tip := w.view.Refs.Targets[ref]
	if landing.Pull == 0 || landing.Head != tip {
		landed, err := w.seen.Commits.Contains(ctx, w.view.Refs.Branch(landing.Branch), tip)
		if !landed || err != nil {
			return err
		}
	}
	err := w.do(ctx, "delete branch", contract.Branch(c.Issue()), "its wave has landed", func(ctx context.Context) error {
		return w.view.Git.Push(ctx, gitremote.Update{Ref: ref, Old: tip}, nil)
	})
	if err == nil {
		delete(w.view.Refs.Targets, ref)
	}
	if isAny(err, gitremote.ErrStale, gitremote.ErrRefused) {
		return nil
	}
	return err
}
