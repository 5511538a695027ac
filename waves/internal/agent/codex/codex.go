// Package codex runs Codex through its app-server, the one mode in which it states a limit as data.
package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"

	"landfall/internal/buildinfo"
	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/rpc"
)

// Agent is the adapter.
type Agent struct{ Spec agent.Spec }

func program() agent.Program {
	return agent.Program{Default: "codex", Install: "install Codex (npm install -g @openai/codex)"}
}

// Traits implements agent.Agent.
func (Agent) Traits() agent.Traits { return agent.Traits{Resumes: true, Cost: agent.CostNever} }

// Check implements agent.Agent.
func (a Agent) Check(ctx context.Context) error { return program().Check(ctx, a.Spec) }

// Run implements agent.Agent.
func (a Agent) Run(ctx context.Context, turn agent.Turn, notify func(agent.Event)) agent.Outcome {
	earlier := agent.ParseSession(turn.Session)
	turn.Session = earlier.ID
	totals := map[string]int64{earlier.ID: earlier.Tokens}
	// The sandbox is set here and not in a request, so that a route's args can change it.
	args := append([]string{"app-server", "-c", `sandbox_mode="workspace-write"`}, a.Spec.Args...)
	return agent.RunTurn(ctx, a.Spec, notify, func(ctx context.Context, watch *agent.Watch) agent.Outcome {
		c := &client{spec: a.Spec, turn: turn, transcript: transcript{watch: watch, totals: totals, ended: make(chan struct{})}}
		out := rpc.Talk(ctx, watch, program(), args, c)
		out.Session = agent.Session{ID: c.thread, Tokens: totals[c.thread]}.String()
		out.Resumed, out.Text = c.resumed, cmp.Or(c.text, out.Text)
		return out
	})
}

// client makes one turn's calls.
type client struct {
	transcript
	spec    agent.Spec
	turn    agent.Turn
	resumed bool
}

type (
	clientInfo struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}
	initialize struct {
		ClientInfo clientInfo `json:"clientInfo"`
	}
	// openThread names no folder, so the process's is used. Codex would note a named one in the user's
	// config as trusted, and then run the checkout's hooks and MCP servers.
	openThread struct {
		Thread   string `json:"threadId,omitempty"`
		Model    string `json:"model,omitempty"`
		Approval string `json:"approvalPolicy"`
		// NoHistory keeps the reply to a resume short.
		NoHistory bool `json:"excludeTurns,omitempty"`
	}
	openedThread struct {
		Thread  struct{ ID string }
		Sandbox sandbox
	}
	startTurn struct {
		Thread  string  `json:"threadId"`
		Input   []input `json:"input"`
		Sandbox sandbox `json:"sandboxPolicy,omitempty"`
	}
	input struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	interruptTurn struct {
		Thread string `json:"threadId"`
		Turn   string `json:"turnId"`
	}
)

// Converse implements rpc.Client.
func (c *client) Converse(ctx context.Context, conn rpc.Conn) (agent.Outcome, error) {
	err := conn.Call("initialize", initialize{clientInfo{"landfall", buildinfo.Version()}}, nil)
	if err != nil {
		return agent.Outcome{}, err
	}
	conn.Notify("initialized", nil)
	opened, err := c.open(conn)
	if err != nil || ctx.Err() != nil {
		return agent.Outcome{Ending: agent.Failed}, err
	}
	thread := opened.Thread.ID
	c.follow(thread)
	var started struct{ Turn struct{ ID string } }
	err = conn.Call("turn/start", startTurn{
		Thread:  thread,
		Input:   []input{{"text", c.turn.Text(c.resumed)}},
		Sandbox: opened.Sandbox.withResult(c.spec.ResultFile),
	}, &started)
	if err != nil {
		return agent.Outcome{}, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Call("turn/interrupt", interruptTurn{thread, started.Turn.ID}, nil) })()
	select {
	case <-c.ended:
	case <-conn.Closed():
	}
	out, ended := c.outcome()
	if !ended {
		return out, io.ErrUnexpectedEOF
	}
	return out, nil
}

// open resumes the thread if Codex still has it, and else starts one.
func (c *client) open(conn rpc.Conn) (opened openedThread, err error) {
	fresh := openThread{Model: c.spec.Model, Approval: "never"}
	if c.turn.Session != "" {
		resume := fresh
		resume.Thread, resume.NoHistory = c.turn.Session, true
		err = conn.Call("thread/resume", resume, &opened)
		if _, refused := errors.AsType[*rpc.Error](err); !refused {
			c.resumed = err == nil
			return opened, err
		}
	}
	err = conn.Call("thread/start", fresh, &opened)
	return opened, err
}

// sandbox is Codex's policy, which goes back to it with all its keys.
type sandbox map[string]json.RawMessage

// withResult lets commands write WAVE_RESULT too. It is nil, for no change, unless the policy lists folders.
func (s sandbox) withResult(file string) sandbox {
	var roots []string
	if file == "" || json.Unmarshal(s["writableRoots"], &roots) != nil {
		return nil
	}
	s["writableRoots"], _ = json.Marshal(append(roots, filepath.Dir(file))) // strings always have a form
	return s
}
