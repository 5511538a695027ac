package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/labels"
	"landfall/waves/internal/store"
)

// wishes are the arguments of /dispatch and /retry.
type wishes struct {
	route, agent string
	priority     *int
}

const maxAgentName = 100

func (s *session) readWishes(req Request) (w wishes, err error) {
	var names []string
	for _, route := range s.settings().Routes {
		names = append(names, route.Name)
	}
	// Spaces around the sign, and commas between arguments, are taken as meant.
	for arg := range strings.FieldsSeq(strings.NewReplacer(" = ", "=", " =", "=", "= ", "=", ",", " ").Replace(strings.Join(req.Args, " "))) {
		key, value, _ := strings.Cut(strings.Trim(arg, "`"), "=")
		switch value = strings.Trim(value, "`\"'"); strings.ToLower(key) {
		case "route":
			if w.route = nearest.Name(value, names); w.route == "" {
				return w, change.Refuse("There is no route %s, since `.landfall.yml` has none. Leave `route=` out, or add it under `waves.routes`.", markdown.Code(value))
			} else if !strings.EqualFold(w.route, value) {
				return w, change.Refuse("There is no route %s. The routes are %s: try %s.", markdown.Code(value), markdown.Codes(names), markdown.Code("route="+w.route))
			}
		case "priority":
			n, err := strconv.ParseInt(value, 10, 32)
			if err != nil {
				return w, change.Refuse("%s is not a priority. Give a whole number, as in `priority=1`; higher goes first.", markdown.Code(value))
			}
			w.priority = new(int(n))
		case "agent":
			if w.agent = value; value == "" || len(value) > maxAgentName {
				return w, change.Refuse("An agent needs a name of at most %d characters, as in `agent=laptop`.", maxAgentName)
			}
		default:
			return w, change.Refuse("`/%s` does not know %s. It takes `route=NAME`, `priority=N` and `agent=NAME`.", req.Command, markdown.Code(markdown.Clip(arg, 100)))
		}
	}
	if w.route != "" && w.agent != "" {
		return w, change.Refuse("A wave goes to a route or to an agent: give only one of `route=` and `agent=`.")
	}
	return w, nil
}

// queue is /dispatch, which admits if need be, and /retry, which also takes a wave from its worker.
func (s *session) queue(ctx context.Context, e store.Entry, req Request) (string, error) {
	wish, err := s.readWishes(req)
	if err != nil {
		return "", err
	}
	enqueue := func(c *contract.Contract) {
		w := c.Wave()
		if wish.priority != nil {
			w.Priority = *wish.priority
		}
		if wish.route+wish.agent != "" || req.Command == "dispatch" && w.Agent != "" {
			w.Route, w.Agent = wish.route, wish.agent
		}
		if c.Phase != contract.Queued {
			s.stop(c, req.By+" asked for a new attempt")
			w.Dispatcher, w.QueuedAt, w.Spent, w.Passed = req.By, s.now(), 0, 0
			c.Enter(contract.Queued, s.now(), "user:"+req.By, req.Command)
		}
	}
	if !e.Open() && req.Command == "dispatch" {
		c, err := s.mint(ctx, e, req, enqueue)
		if err != nil {
			return "", err
		}
		return s.verdictOn(ctx, c, "Admitted as "+contract.Name(req.Issue)+", and dispatched.")
	}
	if err := needOpen(e, req); err != nil {
		return "", err
	}
	w := e.Contract.Wave()
	switch unchanged := wish.priority == nil && wish.route == "" && wish.agent == w.Agent; {
	case req.Command == "dispatch" && e.Contract.Phase.HoldsLocks():
		return "It is under way already. `/retry` would start a new attempt.", nil
	case e.Contract.Phase == contract.Queued && wish.agent != "" && w.Agent != "" && wish.agent != w.Agent:
		return "", change.Refuse("The agent %s has claimed this wave and waits for its locks. A plain `/dispatch` takes it back.", markdown.Code(w.Agent))
	case e.Contract.Phase == contract.Queued && unchanged:
		s.changed[e.Issue] = true
		return "It was in the queue already.", nil
	}
	err = s.order(ctx, e, req, func(c *contract.Contract, _ books) error {
		enqueue(c)
		return nil
	})
	if err != nil {
		return "", err
	}
	return s.verdictOn(ctx, e.Contract, "Dispatched.")
}

func (s *session) verdictOn(ctx context.Context, c *contract.Contract, lead string) (string, error) {
	board, _, err := s.readBoard(ctx)
	verdict := board.Classify(c.Issue(), c.Identities.Scope)
	return fmt.Sprintf("%s `%s`: %s", lead, verdict.Decision, verdict.Reason), err
}

// dispatchByLabel takes the label for a /dispatch by whoever added it, and then takes it off.
func (s *session) dispatchByLabel(ctx context.Context, number int) error {
	events, err := s.v.Repo.Timeline(ctx, number)
	if err != nil {
		return err
	}
	req, found := Request{Command: "dispatch", Issue: number, Before: 1}, -1
	for i, event := range events {
		if event.Label == contract.LabelReady {
			found = i
		}
	}
	if found < 0 || events[found].Kind != forge.Labeled {
		return nil // another pass has just taken it off
	}
	added := events[found]
	for _, event := range events[:found] {
		if event.Kind == forge.Commented {
			req.Before = max(req.Before, event.ID+1)
		}
	}
	req.By, req.ID = added.Actor.Login, "label:"+strconv.FormatInt(added.ID, 10)
	writer, err := s.v.Voice.IsWriter(ctx, added.Actor)
	switch {
	case err != nil && !forge.Passing(err):
		err = change.Refuse("Who has write access could not be checked: %s. Add the label again once that is mended.", markdown.Code(err.Error()))
	case err == nil && !writer:
		err = change.Refuse("It needs write access to this repository, which %s does not have. Ask a maintainer to add it.", markdown.Code(req.By))
	case err == nil:
		_, err = s.command(ctx, req, s.queue)
	}
	if refusal, refused := errors.AsType[*change.Refusal](err); refused {
		text, mark := "The label `wave/ready` started nothing, and was taken off.\n\n"+refusal.Text, voice.Mark{Kind: "wave", Key: req.ID}
		if writer {
			err = s.say(ctx, number, mark, text, "the label was refused")
		} else { // so that nobody can flood the issue
			err = s.keep(ctx, number, voice.Mark{Kind: "wave", Key: "label"}, text, "the label was refused")
		}
	}
	if err != nil {
		return fmt.Errorf("wave %d: %w", number, err)
	}
	delete(s.mem.issues, number)
	carrier := forge.Issue{Number: number, Labels: []string{contract.LabelReady}}
	return s.apply.Apply(ctx, labels.Set(s.v.Repo, carrier, contract.LabelReady, false, "it has been acted on")...)
}
