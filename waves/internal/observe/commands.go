package observe

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/slash"
	"landfall/internal/voice"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
)

// Unanswered names a writer's command on a wave's issue or pull request that has yet to be run, or is "". It reads their comments anew.
func (c *Comments) Unanswered(ctx context.Context, w *contract.Contract, pull int) (string, error) {
	comments, err := c.Reread(ctx, w.Issue())
	if err != nil {
		return "", err
	}
	name, err := c.unanswered(ctx, w, comments, comments)
	if name != "" || err != nil || pull == 0 {
		return name, err
	}
	onPull, err := c.view.Repo.Comments(ctx, pull)
	if err != nil {
		return "", err
	}
	return c.unanswered(ctx, w, onPull, slices.Concat(comments, onPull))
}

func (c *Comments) unanswered(ctx context.Context, w *contract.Contract, thread, comments []forge.Comment) (string, error) {
	for _, comment := range slices.Backward(thread) {
		name := notRun(w, comment)
		if name == "" && !slices.ContainsFunc(comments, answers(comment)) {
			continue
		}
		// A thread's commands are answered in order, so none before an answered one is waiting.
		replies, err := c.trusted(ctx, comments, slash.Answered(comment.ID))
		if len(replies) > 0 || err != nil {
			return "", err
		}
		if name == "" {
			continue
		}
		writer, err := c.view.Voice.IsWriter(ctx, comment.Author)
		if err != nil {
			return "", err
		}
		if !writer {
			continue
		}
		if finished, err := slash.Finished(ctx, c.view.Repo, c.view.Voice, comment.ID); finished || err != nil {
			return "", err // its reply was deleted
		}
		return name, nil
	}
	return "", nil
}

func answers(request forge.Comment) func(forge.Comment) bool {
	return func(c forge.Comment) bool { return voice.Carries(c.Body, slash.Answered(request.ID)) }
}

// notRun names the first of a comment's commands that could stop a merge and has left no trace in the wave.
func notRun(w *contract.Contract, c forge.Comment) string {
	if c.Author.Actions || c.Edited() || len(voice.ParseMarks(c.Body)) > 0 {
		return "" // it gives no command
	}
	known := func(name string) bool { _, found := command.Find(name); return found }
	takesText := func(name string) bool { spec, _ := command.Find(name); return spec.TakesText }
	lines := slash.Through(slash.Parse(c.Body, known), takesText)
	for i, line := range lines {
		if stopsMerge(line.Name) && !w.Wave().Handled(slash.ID(c.ID, i)) {
			return line.Name
		}
	}
	return ""
}

func stopsMerge(name string) bool {
	stoppers := []command.Command{command.Hold{}, command.Cancel{}, command.Retry{}, command.Amend{}, command.Revise{}}
	return slices.ContainsFunc(stoppers, func(c command.Command) bool { return c.Name() == name })
}
