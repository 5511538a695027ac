package engine

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/waves/internal/contract"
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
	case req.Command == "dispatch" && wish.agent != "" && w.Running() != nil && (forge.User{Login: req.By}).Is(w.Running().Person):
		return "", s.handOver(ctx, e, req, wish.agent)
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

// handOver gives a person's attempt to one of their agents. That is recorded, so that no second one gets it.
func (s *session) handOver(ctx context.Context, e store.Entry, req Request, agent string) error {
	return s.order(ctx, e, req, func(c *contract.Contract, _ books) error {
		w, a := c.Wave(), c.Wave().Running()
		a.Person, a.Agent, a.Started = "", agent, s.now()
		w.Route, w.Agent, c.Ext.Activation.Builder = "", agent, a.Builder()
		return nil
	})
}

func (s *session) verdictOn(ctx context.Context, c *contract.Contract, lead string) (string, error) {
	board, _, err := s.readBoard(ctx)
	verdict := board.Classify(c.Issue(), c.Identities.Scope)
	return fmt.Sprintf("%s `%s`: %s", lead, verdict.Decision, verdict.Reason), err
}
