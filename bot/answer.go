package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/internal/slash"
	"landfall/internal/voice"
)

const (
	maxCommandsPerComment = 10
	// maxSharedAnswers is how many comments a reply that is edited in place remembers answering.
	maxSharedAnswers = 50

	seen, succeeded, refused = "eyes", "rocket", "confused"
)

// request is a comment that gives commands.
type request struct {
	comment forge.Comment
	lines   []slash.Line
	// writer says that its author has write access; unchecked is why that is not known.
	writer    bool
	unchecked error
}

// answer runs a request's commands in order, up to the first refusal, and replies once.
func (t commandTable) answer(ctx context.Context, p *pass, req request) error {
	if finished, err := reactedTo(ctx, p, req.comment); finished || err != nil {
		return err // the reply was deleted, or is shared and has moved on
	}
	if err := react(ctx, p, req.comment, seen); err != nil {
		return err
	}
	issue, err := p.Repo.Issue(ctx, req.comment.Issue)
	if err != nil {
		return err
	}
	var replies []string
	mark := slash.Answered(req.comment.ID)
	mark.Note = slash.Done
	for i := range req.lines {
		reply, err := t.run(ctx, p, req, issue, i)
		if err != nil {
			if reply, err = refusalText(ctx, p, req.lines[i], err); err != nil {
				return err
			}
			if mark.Note = slash.Refused; i+1 < len(req.lines) {
				reply += "\n\nThe commands after it were not run."
			}
		}
		if !slices.Contains(replies, reply) {
			replies = append(replies, reply)
		}
		if mark.Note == slash.Refused {
			break
		}
	}
	if err := reply(ctx, p, req, mark, replies); err != nil {
		return err
	}
	return react(ctx, p, req.comment, reactionTo(mark))
}

func (t commandTable) run(ctx context.Context, p *pass, req request, issue forge.Issue, i int) (string, error) {
	line := req.lines[i]
	cmd, _ := t.find(line.Name)
	switch {
	case len(req.lines) > maxCommandsPerComment:
		return "", change.Refuse("Nothing was run: one comment may give at most %d commands. Split it up.", maxCommandsPerComment)
	case !cmd.open && req.unchecked != nil:
		return "", change.Refuse("`/%s` was not run: it needs write access, and who has that could not be checked.\n\n%s\n\nGive the command again once that is mended.",
			cmd.name, markdown.Block(redact.Text(req.unchecked.Error(), p.opts.Secrets...)))
	case !cmd.open && !req.writer:
		return "", change.Refuse("`/%s` was not run: it needs write access to this repository, which %s does not have. Ask a maintainer to give it. Anyone may use `/help` and `/status`.",
			cmd.name, markdown.Code(req.comment.Author.Login))
	case issue.IsPull && !cmd.onPulls:
		return "", change.Refuse("`/%s` was not run: this is a pull request. Give it on the wave's issue.", cmd.name)
	}
	id := strconv.FormatInt(req.comment.ID, 10)
	if i > 0 {
		id += "." + strconv.Itoa(i+1)
	}
	return cmd.run(ctx, p, call{id: id, args: line.Args, comment: req.comment, issue: issue})
}

// refusalText words a command's failure, or returns the error if trying again later may help.
func refusalText(ctx context.Context, p *pass, line slash.Line, err error) (string, error) {
	if refusal, ok := errors.AsType[*change.Refusal](err); ok {
		return refusal.Text, nil
	}
	if ctx.Err() != nil || forge.Passing(err) || errors.Is(err, forge.ErrUnauthorized) || errors.Is(err, gitremote.ErrStale) {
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
		if answered, err = sharedAnswers(ctx, p, number, shared, mark); err == nil {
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
		return refused
	}
	return succeeded
}

// react tolerates a forge that allows no such reaction.
func react(ctx context.Context, p *pass, c forge.Comment, content string) error {
	err := p.apply.Apply(ctx, change.Change{
		Action: "react", Subject: voice.Subject(c.Issue), Reason: fmt.Sprintf("%s on comment %d", content, c.ID),
		Do: func(ctx context.Context) error { return p.Repo.React(ctx, c.ID, content) },
	})
	return forge.Ignore(err, forge.ErrForbidden)
}

// reactedTo reports whether one trusted user has given both the first and the last reaction, as only the bot does.
func reactedTo(ctx context.Context, p *pass, c forge.Comment) (bool, error) {
	reactions, err := p.Repo.Reactions(ctx, c.ID)
	for _, r := range reactions {
		if r.Content != succeeded && r.Content != refused || !slices.Contains(reactions, forge.Reaction{User: r.User, Content: seen}) {
			continue
		}
		if trusted, err := p.Voice.Trusts(ctx, r.User); trusted || err != nil {
			return trusted, err
		}
	}
	return false, forge.Ignore(err, forge.ErrForbidden)
}
