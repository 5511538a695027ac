package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/internal/view"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/render"
)

// Order is one command on one issue.
type Order struct {
	Issue   int
	Command command.Command
	// By is the login of whoever gives it.
	By string
	// ID, if set, makes the command take effect once however often it is run.
	ID string
	// Before is the id of the first comment that its giver cannot have seen. 0 means that they saw all.
	Before int64
	// Answers, if set, is the comment that gives the command. If that simply works, the status comment answers it.
	Answers int64
	// At is when its comment was written, or zero.
	At time.Time
	// Seen is the issue, if the caller has read it since the command was given. It saves a request.
	Seen *forge.Issue

	// vouched says that the caller has checked the rights, or that the forge will.
	vouched bool
}

// Reply is the answer to a command.
type Reply struct {
	// Text is Markdown.
	Text string
	// WaitingFor is the part of it that says what the wave waits for, if anything.
	WaitingFor string
	// Contract is the wave's file as it then stands, or for a plan the draft. It may be nil.
	Contract json.RawMessage
	// Needs is nil unless the wave waits for a person.
	Needs *contract.Needs
	// Plain says that the command simply worked, and Answered that the status comment answers Order.Answers.
	Plain, Answered bool
}

// Result is what came of one Order. A *change.Refusal says why it was not run, and what to do.
type Result struct {
	Reply Reply
	Err   error
}

// Run is the one service under the slash commands, the label and the terminal. It checks each order's
// rights, and records all that they change in one commit. Each must be on an issue of its own.
func (e *Engine) Run(ctx context.Context, v *view.View, apply *change.Applier, orders ...Order) []Result {
	p := e.newPass(v, apply, observe.NewMemory())
	results := make([]Result, len(orders))
	var changing []decide.Order
	var places []int
	for i, given := range orders {
		order := decide.Order{Issue: given.Issue, Command: e.tidy(given.Command), By: given.By, ID: given.ID, Before: given.Before}
		order.Answers, order.At = given.Answers, given.At
		if given.Seen != nil {
			p.seen.Issues.Saw(*given.Seen)
		}
		if !given.vouched {
			results[i].Err = p.authorize(ctx, order)
		}
		if slices.ContainsFunc(changing, func(other decide.Order) bool { return other.Issue == order.Issue }) {
			results[i].Err = errors.New("two commands on one issue cannot be run together")
		}
		if results[i].Err != nil {
			continue
		}
		switch c := order.Command.(type) {
		case command.Plan:
			var planned bool
			planned, results[i].Err = p.forPlanner(ctx, order.Issue, c)
			if planned {
				changing, places = append(changing, order), append(places, i)
			} else if results[i].Err == nil {
				results[i].Reply, results[i].Err = p.plan(ctx, order)
			}
		case command.Status:
			results[i].Reply, results[i].Err = p.status(ctx, order.Issue)
		case command.Report:
			results[i].Reply, results[i].Err = p.report(ctx, order.Issue)
		default:
			changing, places = append(changing, order), append(places, i)
		}
	}
	for i, result := range p.obey(ctx, changing) {
		results[places[i]] = result
	}
	return results
}

// authorize is the one place where the right to give a command is checked.
func (r *reader) authorize(ctx context.Context, order decide.Order) error {
	if spec, _ := command.Find(order.Command.Name()); spec.Open {
		return nil
	}
	writer, err := r.view.Voice.IsWriter(ctx, forge.User{Login: order.By})
	if writer || err != nil {
		return err
	}
	return r.view.Voice.RefuseCommand(order.Command.Name(), forge.User{Login: order.By})
}

// tidy makes a command's free text fit for the ledger.
func (e *Engine) tidy(c command.Command) command.Command {
	clean := func(text string) string {
		return markdown.Clip(markdown.Line(redact.Text(text, e.opts.Secrets...)), 500)
	}
	switch typed := c.(type) {
	case command.Cancel:
		return command.Cancel{Reason: clean(typed.Reason)}
	case command.Attest:
		return command.Attest{Numbers: typed.Numbers, Note: clean(typed.Note)}
	case command.Answer:
		return command.Answer{Text: redact.Text(typed.Text, e.opts.Secrets...)}
	case command.Revise:
		return command.Revise{Text: redact.Text(typed.Text, e.opts.Secrets...)}
	case command.Grant:
		return command.Grant{Paths: typed.Paths, Note: redact.Text(typed.Note, e.opts.Secrets...)}
	case command.Retry:
		typed.Note = redact.Text(typed.Note, e.opts.Secrets...)
		return typed
	}
	return c
}

// obey runs orders that change waves, and all that follows from them.
func (p *pass) obey(ctx context.Context, orders []decide.Order) []Result {
	if len(orders) == 0 {
		return nil
	}
	var replies []decide.Reply
	err := p.checkLedger(ctx, true)
	if err == nil {
		replies, err = p.run(ctx, round{orders: orders}, false)
	}
	if replies == nil {
		return slices.Repeat([]Result{{Err: err}}, len(orders))
	}
	// The commands have had their effect. What follows from them is also done by any later pass.
	if err != nil && slices.ContainsFunc(replies, func(r decide.Reply) bool { return r.Err == nil }) {
		p.engine.opts.Logger.WarnContext(ctx, "the command's consequences are left to the next pass", "error", err)
	}
	all, err := p.standings(ctx)
	results := make([]Result, len(orders))
	for i, order := range orders {
		switch {
		case replies[i].Err != nil:
			results[i].Err = p.withPlan(ctx, order, replies[i].Err)
		case err != nil:
			results[i].Err = err
		default:
			results[i].Reply, results[i].Err = p.reply(ctx, all, order, replies[i])
		}
	}
	return results
}

// reply is a wave's status and contract, after what a command has to say.
func (r *reader) reply(ctx context.Context, all standings, order decide.Order, said decide.Reply) (Reply, error) {
	e, err := r.ledger.Find(ctx, order.Issue)
	if err != nil || !e.Exists() {
		return Reply{Text: render.NoWave}, err
	}
	standing := all.of(e)
	reply := Reply{
		Text:       render.Reply(said, order.By, standing),
		WaitingFor: standing.WaitingFor(), Needs: standing.Needs(),
	}
	if e.Contract != nil {
		reply.Plain = e.Contract.Wave().Handled(order.ID) && said.Kind != decide.Amended
		reply.Answered = slices.Contains(e.Contract.Wave().Answered, order.Answers)
	}
	if json.Valid(e.Data) && e.Contract != nil {
		reply.Contract = e.Data
	}
	return reply, nil
}

// status is for anyone, so it writes nothing.
func (r *reader) status(ctx context.Context, issue int) (Reply, error) {
	loss := r.lossText(ctx)
	all, err := r.standings(ctx)
	if err != nil {
		return Reply{}, err
	}
	reply, err := r.reply(ctx, all, decide.Order{Issue: issue}, decide.Reply{})
	switch {
	case loss == "":
	case reply.Contract == nil:
		reply.Text = loss
	default:
		reply.Text = loss + "\n\n" + reply.Text
	}
	return reply, err
}

// lossText says that the ledger is lost, or is "". One who only reads may lack the rights to find out.
func (r *reader) lossText(ctx context.Context) string {
	if refusal, lost := errors.AsType[*change.Refusal](r.checkLedger(ctx, false)); lost {
		return refusal.Text
	}
	return ""
}

// Request is a command as it was typed, from someone who has the right to give it.
type Request struct {
	// Command is a slash command's name, and Args what follows it.
	Command string
	Args    []string
	Issue   int
	// By is the login of whoever gives it.
	By string
	// ID, if set, makes the command take effect once however often it is run.
	ID string
	// Before is the id of the first comment that its giver cannot have seen. 0 means that they saw all.
	Before int64
}

// Do parses a command and runs it. A *change.Refusal says why it will not, and what to do.
func (e *Engine) Do(ctx context.Context, v *view.View, apply *change.Applier, req Request) (Reply, error) {
	parsed, err := command.Parse(req.Command, req.Args)
	if err != nil {
		return Reply{}, err
	}
	order := Order{Issue: req.Issue, Command: parsed, By: req.By, ID: req.ID, Before: req.Before, vouched: true}
	result := e.Run(ctx, v, apply, order)[0]
	return result.Reply, result.Err
}
