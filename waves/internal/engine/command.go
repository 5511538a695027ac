package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
)

// Request is one command on one issue, from someone who has the right to give it.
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

// Reply is the answer to a Request.
type Reply struct {
	// Text is Markdown.
	Text string
	// WaitingFor is the part of it that says what the wave waits for, if anything.
	WaitingFor string
	// Contract is the wave's file as it then stands, or for a plan the draft. It may be nil.
	Contract json.RawMessage
}

// Do runs a command. A *change.Refusal says why it will not, and what to do.
func (e *Engine) Do(ctx context.Context, v *view.View, apply *change.Applier, req Request) (Reply, error) {
	s := e.open(v, apply)
	run, known := map[string]func(context.Context, store.Entry, Request) (string, error){
		"admit": s.admit, "dispatch": s.queue, "retry": s.queue, "amend": s.amend,
		"hold": s.hold, "cancel": s.cancelByCommand, "done": s.done, "attest": s.attest,
	}[req.Command]
	switch {
	case req.Command == "plan":
		return s.planReply(ctx, req)
	case req.Command == "status":
		return e.statusReply(ctx, v, req.Issue)
	case !known:
		return Reply{}, fmt.Errorf("%q is not a command of waves", req.Command)
	}
	lead, err := s.command(ctx, req, run)
	if err != nil {
		return Reply{}, err
	}
	// The command has had its effect. What follows from it is also done by any later pass.
	if s.changed[req.Issue] {
		if err := s.work(ctx, agenda{look: map[int]bool{}}); err != nil {
			e.opts.Logger.WarnContext(ctx, "the command's consequences are left to the next pass", "issue", req.Issue, "error", err)
		}
	}
	reply, err := s.standing(ctx, req.Issue)
	if lead != "" && req.Command != "admit" {
		reply.Text = lead + "\n\n" + reply.Text
	} else if lead != "" {
		reply.Text = lead
	}
	return reply, err
}

// command runs until its wave holds still for long enough.
func (s *session) command(ctx context.Context, req Request, run func(context.Context, store.Entry, Request) (string, error)) (string, error) {
	for tries := 1; ; tries++ {
		e, err := s.find(ctx, req.Issue)
		switch {
		case err != nil:
			return "", err
		case e.Contract != nil && e.Contract.Wave().Handled(req.ID):
			s.changed[req.Issue] = true
			return "", nil
		case e.Fault != nil && req.Command != "cancel":
			return "", change.Refuse("Wave %d cannot be changed: %s. Restore the file from the ledger's history; `/cancel` ends a wave whose file is damaged.", req.Issue, markdown.Code(e.Fault.Error()))
		}
		lead, err := run(ctx, e, req)
		if !errors.Is(err, errMoved) || tries == 4*maxSteps {
			return lead, err
		}
	}
}

// order changes a wave at somebody's command.
func (s *session) order(ctx context.Context, e store.Entry, req Request, edit func(c *contract.Contract, b books) error) error {
	return s.move(ctx, e, req.Command, "by "+req.By, func(c *contract.Contract, b books) error {
		note(c, req)
		return edit(c, b)
	})
}

// note puts a command's id into the same commit as its transition.
func note(c *contract.Contract, req Request) {
	if req.ID != "" {
		c.Wave().Commands = append(c.Wave().Commands, req.ID)
	}
}

// needOpen refuses a command on a wave that is not under way.
func needOpen(e store.Entry, req Request) error {
	switch {
	case !e.Exists():
		return change.Refuse("`/%s` needs a wave, and this issue has not been admitted. Give `/admit` or `/dispatch` first.", req.Command)
	case !e.Open():
		return change.Refuse("`/%s` came too late: wave %d is %s. `/admit` starts a new generation.", req.Command, e.Issue, e.Contract.Phase)
	}
	return nil
}

// standing is a wave's status and contract.
func (s *session) standing(ctx context.Context, issue int) (Reply, error) {
	e, err := s.find(ctx, issue)
	switch {
	case err != nil:
		return Reply{}, err
	case !e.Exists():
		return Reply{Text: "This issue has no wave. A maintainer can see its plan with `/plan`, and start it with `/admit` or `/dispatch`."}, nil
	case e.Contract == nil:
		return Reply{Text: fmt.Sprintf("Wave %d cannot be read: %s. Restore the file from the ledger's history, or give `/cancel`.", issue, markdown.Code(e.Fault.Error()))}, nil
	}
	board, _, err := s.readBoard(ctx)
	reply := Reply{WaitingFor: s.waitingFor(e, decide(board).Waits)}
	reply.Text = s.status(e.Contract, reply.WaitingFor)
	if json.Valid(e.Data) {
		reply.Contract = e.Data
	}
	return reply, err
}

// readOnly starts a session whose changes are only pretended.
func (e *Engine) readOnly(v *view.View) *session {
	return e.open(v, change.NewApplier(true, slog.New(slog.DiscardHandler)))
}

// statusReply is for anyone, so it writes nothing.
func (e *Engine) statusReply(ctx context.Context, v *view.View, issue int) (Reply, error) {
	s := e.readOnly(v)
	if err := s.askReview(ctx, issue); err != nil {
		return Reply{}, err
	}
	return s.standing(ctx, issue)
}

// askReview finds out exactly what a wave in review waits for, by pretending to look after it.
func (s *session) askReview(ctx context.Context, issue int) error {
	if e, err := s.find(ctx, issue); err != nil || !e.Sound() || e.Contract.Phase != contract.Review {
		return err
	}
	rehearsal := s.readOnly(new(*s.v))
	rehearsal.v.Refs.Targets = maps.Clone(s.v.Refs.Targets)
	err := rehearsal.tend(ctx, issue, false)
	s.mem.waits[issue] = rehearsal.mem.waits[issue]
	if len(rehearsal.apply.Applied()) > 0 {
		s.mem.waits[issue] = ""
		if slices.ContainsFunc(rehearsal.apply.Applied(), func(c change.Change) bool { return c.Action == "merge" }) {
			s.mem.waits[issue] = "the forge to allow its merge: its scope and proofs pass, so see the base's protection"
		}
	}
	return err
}
