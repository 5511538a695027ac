package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/slash"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/command"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/report"
	"landfall/waves/internal/worker"
)

// Caller is a person or a program that gives commands as the token's user. The forge judges its rights:
// where it may not write the ledger, its commands go to the bot as comments. The zero value does not wait for that.
type Caller struct {
	// Wait is how long to wait for the bot's answer.
	Wait time.Duration
	// Note and Warn, if set, are told of progress and of what falls short.
	Note, Warn func(text string)
}

func tell(listener func(string), text string) {
	if listener != nil {
		listener(text)
	}
}

// Give runs a command as the token's user, or has the bot run it. The reply's text has no marks.
func (e *Engine) Give(
	ctx context.Context, v *view.View, apply *change.Applier, caller Caller, issue int, c command.Command,
) (Reply, error) {
	reply, err := e.give(ctx, v, apply, caller, issue, c)
	if refusal, refused := errors.AsType[*change.Refusal](err); refused {
		err = change.RefuseAs(refusal.Code, "%s", unmarked(refusal.Text))
	}
	reply.Text = unmarked(reply.Text)
	return reply, err
}

func (e *Engine) give(
	ctx context.Context, v *view.View, apply *change.Applier, caller Caller, issue int, c command.Command,
) (Reply, error) {
	me, err := v.Voice.Me(ctx)
	if err != nil {
		return Reply{}, err
	}
	order := Order{Issue: issue, Command: c, By: me.Login, vouched: true}
	if me.Login == "" {
		switch c.(type) {
		case command.Plan, command.Status:
		case command.Attest:
			return Reply{}, errors.New("an attestation needs a name, and this token may not read its own: give it the scope read:user")
		default:
			order.By = "(unknown)"
			tell(caller.Warn, "this token may not read its own name, so the command is recorded without one: give it the scope read:user")
		}
	}
	result := e.Run(ctx, v, apply, order)[0]
	if !errors.Is(result.Err, ledger.ErrReadOnly) || me.Actions { // the bot takes no command from a job
		return result.Reply, result.Err
	}
	if me.Login != "" {
		err := e.read(v).authorize(ctx, decide.Order{Command: c, By: me.Login})
		if _, refused := errors.AsType[*change.Refusal](err); refused {
			return Reply{}, err
		}
	}
	answer, err := askBot(ctx, v, caller, issue, c)
	if err != nil {
		return Reply{}, err
	}
	if err := v.Refresh(ctx); err != nil {
		return Reply{}, err
	}
	reply, err := e.read(v).status(ctx, issue)
	reply.Text = answer
	return reply, err
}

// askBot gives a slash command and waits for its answer.
func askBot(ctx context.Context, v *view.View, caller Caller, issue int, c command.Command) (string, error) {
	line := command.Line(c)
	asked, err := v.Voice.Post(ctx, issue, line)
	if err != nil {
		return "", err
	}
	tell(caller.Note, fmt.Sprintf("This token cannot write the ledger, so %s was given on %s. Waiting for the bot's answer.",
		line, v.Repo.Links().Issue(issue)))
	mark, deadline := slash.Answered(asked.ID), time.Now().Add(caller.Wait)
	refused := voice.Mark{Kind: mark.Kind, Key: mark.Key, Note: slash.Refused}
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		answers, err := v.Voice.Find(ctx, issue, mark)
		switch {
		case len(answers) > 0 && slices.Contains(voice.ParseMarks(answers[0].Body), refused):
			return "", change.RefuseAs(command.BotRefused, "%s", unmarked(answers[0].Body))
		case len(answers) > 0:
			return answers[0].Body, nil
		case err != nil && !forge.Passing(err):
			return "", err
		case time.Now().After(deadline):
			return "", fmt.Errorf("the bot has not answered within %s: the command stays on the issue and runs when the bot next looks; "+
				"`landfall doctor` checks the set-up", caller.Wait)
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(pause):
		}
	}
}

// unmarked is a comment's text without its hidden marks.
func unmarked(text string) string {
	for _, mark := range voice.ParseMarks(text) {
		text = strings.ReplaceAll(text, "\n"+mark.String(), "")
	}
	return strings.TrimSpace(text)
}

// Claim is what came of an agent's request for a wave.
type Claim struct {
	// Granted says that the agent has the wave's locks, and Brief is then its task. Otherwise Reply says what it waits for.
	Granted bool
	Brief   worker.Brief
	Reply   Reply
}

// Claim queues a wave for an agent on its own machine. If it must wait, it keeps its place.
func (e *Engine) Claim(
	ctx context.Context, v *view.View, apply *change.Applier, caller Caller, issue int, agent string,
) (Claim, error) {
	if err := worker.Available(ctx, v, issue); err != nil {
		return Claim{}, err
	}
	// The name must pass as one argument of a slash command.
	name := strings.Join(strings.FieldsFunc(agent, func(r rune) bool { return r <= ' ' || strings.ContainsRune(",=`'\"", r) }), "-")
	dispatch, err := command.Parse("dispatch", []string{"agent=" + name})
	if err != nil {
		return Claim{}, err
	}
	reply, err := e.Give(ctx, v, apply, caller, issue, dispatch)
	if err != nil {
		return Claim{}, err
	}
	brief, granted := worker.Granted(v, reply.Contract, name)
	return Claim{Granted: granted, Brief: brief, Reply: reply}, nil
}

// GiveReport is RefreshReport for a Caller. Where neither it nor the bot can refresh the report, that is only returned.
func (e *Engine) GiveReport(
	ctx context.Context, v *view.View, apply *change.Applier, caller Caller, issue int,
) (*report.Report, error) {
	gathered, err := e.RefreshReport(ctx, v, apply, issue)
	if !errors.Is(err, ledger.ErrReadOnly) {
		return gathered, err
	}
	me, err := v.Voice.Me(ctx)
	if err != nil {
		return gathered, err
	}
	// The bot takes no command from a job, or from a user who cannot be shown to be a writer.
	if denied := e.read(v).authorize(ctx, decide.Order{Command: command.Report{}, By: me.Login}); denied == nil && !me.Actions {
		_, err = askBot(ctx, v, caller, issue, command.Report{})
		return gathered, err
	}
	tell(caller.Warn, "the report on the issue was not refreshed, since this token cannot write the ledger: "+
		"a maintainer can give /report")
	return gathered, nil
}
