package act

import (
	"context"
	"errors"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/render"
)

func (w *Writer) closeIssue(ctx context.Context, e decide.Effect) error {
	defer w.seen.Issues.Forget(e.Issue)
	err := w.do(ctx, "close", voice.Subject(e.Issue), "its wave has landed", func(ctx context.Context) error {
		return forge.SetOpen(ctx, w.view.Repo, e.Issue, false, e.Timeline)
	})
	if errors.Is(err, forge.ErrBlocked) {
		mark, text := render.Unclosed(e.Wave.Wave().Landing)
		return w.Say(ctx, e.Issue, mark, text, "open dependencies")
	}
	return forge.Ignore(err, forge.ErrNotFound)
}

// reopenIssue carries out a maintainer's /admit. Whether a revert reopens an issue is not for waves to say.
func (w *Writer) reopenIssue(ctx context.Context, issue int) error {
	defer w.seen.Issues.Forget(issue)
	return w.do(ctx, "reopen", voice.Subject(issue), "its wave is admitted again", func(ctx context.Context) error {
		seen, err := w.view.Repo.Timeline(ctx, issue)
		if err != nil {
			return err
		}
		return forge.SetOpen(ctx, w.view.Repo, issue, true, seen)
	})
}
