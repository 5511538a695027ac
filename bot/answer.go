package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/internal/slash"
	"landfall/internal/voice"
	"landfall/waves"
)

const (
	maxCommandsPerComment = 10
	// maxSharedAnswers is how many comments a reply that is edited in place remembers answering.
	maxSharedAnswers = 50
)

// request is a comment that gives commands.
type request struct {
	comment forge.Comment
	lines   []slash.Line
	// writer says that its author has write access.
	writer bool
	// fault is why it cannot be answered in this pass.
	fault error
}

// answer runs a request's commands in order, up to the first refusal, and replies once. Where they all
// simply worked on a wave, its status comment is the answer.
func (t commandTable) answer(ctx context.Context, p *pass, req request) error {
	begun, err := p.begin(ctx, req.comment)
	if err != nil || begun.finished {
		return err
	}
	var replies []string
	var result waves.Result
	mark, alone := slash.Answered(req.comment.ID), true
	mark.Note = slash.Done
	for i, line := range req.lines {
		result = t.run(ctx, p, req, begun, i, alone)
		text := result.Reply.Text
		if result.Err != nil {
			mark.Note = slash.Refused
			text, err = refusalText(ctx, p, line, result.Err)
		}
		if err != nil {
			return err
		}
		if result.Err != nil && i+1 < len(req.lines) {
			text += "\n\nThe commands after it were not run."
		}
		if !slices.Contains(replies, text) {
			replies = append(replies, text)
		}
		if result.Err != nil {
			break
		}
		alone = alone && result.Reply.Plain
	}
	if !result.Reply.Answered {
		if err := reply(ctx, p, req, mark, replies); err != nil {
			return err
		}
	}
	return react(ctx, p, req.comment, reactionTo(mark))
}

func (t commandTable) run(ctx context.Context, p *pass, req request, begun *begun, i int, alone bool) (result waves.Result) {
	line := req.lines[i]
	cmd, _ := t.find(line.Name)
	switch {
	case len(req.lines) > maxCommandsPerComment:
		result.Err = change.Refuse("Nothing was run: one comment may give at most %d commands. Split it up.", maxCommandsPerComment)
	case i == 0 && begun.first != nil:
		return *begun.first
	case cmd.ofWaves:
		order, err := waveOrder(req, begun, i, alone)
		if err != nil {
			return waves.Result{Err: err}
		}
		return p.waves.Run(ctx, p.View, p.apply, order)[0]
	case !cmd.open && !req.writer:
		result.Err = p.Voice.RefuseCommand(cmd.name, req.comment.Author)
	case begun.issue.IsPull && !cmd.onPulls:
		result.Err = change.Refuse("`/%s` was not run: this is a pull request. Give it on an issue.", cmd.name)
	default:
		c := call{id: slash.ID(req.comment.ID, i), args: line.Args, comment: req.comment, issue: begun.issue}
		result.Reply.Text, result.Err = cmd.run(ctx, p, c)
	}
	return result
}

// refusalText words a command's failure, or returns the error if trying again later may help.
func refusalText(ctx context.Context, p *pass, line slash.Line, err error) (string, error) {
	if refusal, ok := errors.AsType[*change.Refusal](err); ok {
		return refusal.Text, nil
	}
	if ctx.Err() != nil || forge.Passing(err) || isFixableRefusal(err) || errors.Is(err, forge.ErrUnauthorized) ||
		errors.Is(err, gitremote.ErrStale) {
		return "", err
	}
	p.warn("/%s failed: %v", line.Name, err)
	return fmt.Sprintf("`/%s` failed.\n\n%s\n\nGive the command again once that is mended; `landfall doctor` checks the set-up.",
		line.Name, markdown.Block(markdown.Clip(redact.Text(err.Error(), p.opts.Secrets...), 2000))), nil
}

// reply gives a writer a comment of their own. All others share one comment for each open command
// and one for refusals, edited in place, so that they cannot flood an issue.
func reply(ctx context.Context, p *pass, req request, mark voice.Mark, replies []string) error {
	number, text := req.comment.Issue, strings.Join(replies, "\n\n---\n\n")
	if len(text) > voice.MaxComment {
		text = replies[len(replies)-1] + "\n\nThe replies to the commands before this one were too long to show."
	}
	reason := fmt.Sprintf("%s gave /%s", req.comment.Author.Login, req.lines[0].Name)
	var changes []change.Change
	var err error
	if req.writer {
		changes, err = p.Voice.Say(ctx, number, mark, text, reason)
	} else {
		shared := voice.Mark{Kind: "reply", Key: req.lines[0].Name}
		if mark.Note == slash.Refused {
			shared.Key = slash.Refused
		}
		var answered []voice.Mark
		answered, err = sharedAnswers(ctx, p, number, shared, mark)
		if err == nil {
			changes, err = p.Voice.Keep(ctx, number, shared, voice.Sign(text, answered...), reason)
		}
	}
	if err != nil {
		return err
	}
	return p.apply.Apply(ctx, changes...)
}

// sharedAnswers lists the marks that a shared reply carries once it has answered one more comment.
func sharedAnswers(ctx context.Context, p *pass, number int, shared, latest voice.Mark) ([]voice.Mark, error) {
	found, err := p.Voice.Find(ctx, number, shared)
	var marks []voice.Mark
	if len(found) > 0 {
		marks = slices.DeleteFunc(voice.ParseMarks(found[0].Body), func(m voice.Mark) bool { return m.Kind != latest.Kind || m.Is(latest) })
	}
	return append(marks[max(0, len(marks)+1-maxSharedAnswers):], latest), err
}

func reactionTo(answer voice.Mark) string {
	if answer.Note == slash.Refused {
		return slash.Failed
	}
	return slash.Succeeded
}

// react tolerates a forge that allows no such reaction.
func react(ctx context.Context, p *pass, c forge.Comment, content string) error {
	err := p.apply.Apply(ctx, change.Change{
		Action: "react", Subject: voice.Subject(c.Issue), Reason: fmt.Sprintf("%s on comment %d", content, c.ID),
		Do: func(ctx context.Context) error { return p.Repo.React(ctx, c.ID, content) },
	})
	return forge.Ignore(err, forge.ErrForbidden)
}
