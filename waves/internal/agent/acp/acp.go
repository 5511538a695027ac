// Package acp runs any agent that speaks version 1 of the Agent Client Protocol.
package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"landfall/internal/buildinfo"
	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/rpc"
)

const (
	version = 1
	// authRequired is the protocol's error code for a missing login.
	authRequired = -32000
	login        = "sign in with the agent's own program, as the worker's user"
)

// Agent is the adapter. Its Spec must have Run.
type Agent struct{ Spec agent.Spec }

// Traits implements agent.Agent.
func (Agent) Traits() agent.Traits { return agent.Traits{Resumes: true, Cost: agent.CostMaybe} }

// Check implements agent.Agent.
func (a Agent) Check(ctx context.Context) error { return agent.Program{}.Check(ctx, a.Spec) }

// Run implements agent.Agent.
func (a Agent) Run(ctx context.Context, turn agent.Turn, notify func(agent.Event)) agent.Outcome {
	earlier := agent.ParseSession(turn.Session)
	turn.Session = earlier.ID
	return agent.RunTurn(ctx, a.Spec, notify, func(ctx context.Context, watch *agent.Watch) agent.Outcome {
		c := &client{spec: a.Spec, turn: turn, transcript: transcript{watch: watch, cost: earlier.USD}}
		out := rpc.Talk(ctx, watch, agent.Program{}, a.Spec.Args, c)
		out.Session = agent.Session{ID: c.session, USD: c.cost}.String()
		out.Resumed, out.Text = c.resumed, cmp.Or(c.text.String(), out.Text)
		return out
	})
}

// client makes one turn's calls.
type client struct {
	transcript
	spec    agent.Spec
	turn    agent.Turn
	session string
	resumed bool
}

// Converse implements rpc.Client.
func (c *client) Converse(ctx context.Context, conn rpc.Conn) (agent.Outcome, error) {
	out, err := c.converse(ctx, conn)
	refusal, refused := errors.AsType[*rpc.Error](err)
	switch {
	case !refused:
		return out, err
	case refusal.Code == authRequired:
		return agent.Refused(refusal.Message, login), nil
	}
	var data struct{ ErrorName string }
	if refusal.Data != nil {
		_ = json.Unmarshal(*refusal.Data, &data) // each agent has its own shape; this is OpenCode's
	}
	switch data.ErrorName {
	case "ProviderAuthError":
		return agent.Refused(refusal.Message, login), nil
	case "APIError": // it has no status, and is not the work's fault
		out := agent.Ended(agent.RateLimit, "the model refused, and the agent does not say with which status", refusal.Message)
		out.Reason += ": if that lasts, check the agent's login"
		return out, nil
	}
	// An agent may give the model's HTTP status as the code.
	return agent.ByStatus(int(refusal.Code), refusal.Message, login), nil
}

func (c *client) converse(ctx context.Context, conn rpc.Conn) (agent.Outcome, error) {
	var hello initialized
	err := conn.Call("initialize", initialize{Version: version, Info: clientInfo{"landfall", buildinfo.Version()}}, &hello)
	if err != nil {
		return agent.Outcome{}, err
	}
	if hello.ProtocolVersion != version {
		const reason = "the agent speaks version %d of the Agent Client Protocol: install one that speaks version %d"
		return agent.Outcome{Ending: agent.OutOfService, Reason: fmt.Sprintf(reason, hello.ProtocolVersion, version)}, nil
	}
	opened, err := c.open(conn, hello.resumeMethod())
	if err != nil {
		return agent.Outcome{}, err
	}
	err = c.chooseModel(conn, opened)
	if refusal, refused := errors.AsType[*rpc.Error](err); refused && refusal.Code != authRequired {
		return agent.UnknownModel(refusal.Message), nil
	}
	if err != nil || ctx.Err() != nil {
		return agent.Outcome{Ending: agent.Failed}, err
	}

	c.begin(c.resumed)
	defer context.AfterFunc(ctx, func() { conn.Notify("session/cancel", inSession{c.session}) })()
	var end promptEnd
	err = conn.Call("session/prompt", prompt{inSession{c.session}, []content{{"text", c.turn.Text(c.resumed)}}}, &end)
	if err != nil {
		return agent.Outcome{}, err
	}
	c.watch.Report(agent.Event{Usage: agent.Usage{Tokens: end.tokens()}})
	if end.StopReason != "end_turn" {
		return agent.Ended(agent.Failed, "the agent stopped early", end.StopReason), nil
	}
	return agent.Outcome{Ending: agent.Done}, nil
}

// open resumes the session if the agent can and still has it, and else starts one.
func (c *client) open(conn rpc.Conn, resume string) (opened openedSession, err error) {
	fresh := openSession{Dir: c.spec.Dir, Servers: []json.RawMessage{}}
	if c.turn.Session != "" && resume != "" {
		again := fresh
		again.Session = c.turn.Session
		err = conn.Call(resume, again, &opened)
		if err == nil {
			c.session, c.resumed = c.turn.Session, true
			return opened, nil
		}
	}
	err = conn.Call("session/new", fresh, &opened)
	c.session = opened.SessionID
	return opened, err
}

// chooseModel uses the session's option for it, or else the call that came before there were options.
func (c *client) chooseModel(conn rpc.Conn, opened openedSession) error {
	if c.spec.Model == "" {
		return nil
	}
	for _, option := range opened.ConfigOptions {
		if option.Category == "model" {
			return conn.Call("session/set_config_option", setOption{inSession{c.session}, option.ID, c.spec.Model}, nil)
		}
	}
	return conn.Call("session/set_model", setModel{inSession{c.session}, c.spec.Model}, nil)
}
