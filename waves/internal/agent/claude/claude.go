// Package claude runs Claude Code in print mode, and reads its stream of JSON events.
package claude

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"landfall/waves/internal/agent"
)

// afterResult is how long Claude Code may stay silent after its result. A task in the background can keep it alive for good.
const afterResult = time.Minute

// Agent is the adapter.
type Agent struct{ Spec agent.Spec }

func program() agent.Program {
	return agent.Program{Default: "claude", Install: "install Claude Code (npm install -g @anthropic-ai/claude-code)"}
}

// Traits implements agent.Agent.
func (Agent) Traits() agent.Traits { return agent.Traits{Resumes: true, Cost: agent.CostAlways} }

// Check implements agent.Agent.
func (a Agent) Check(ctx context.Context) error { return program().Check(ctx, a.Spec) }

// Run implements agent.Agent.
func (a Agent) Run(ctx context.Context, turn agent.Turn, notify func(agent.Event)) agent.Outcome {
	return agent.RunTurn(ctx, a.Spec, notify, func(ctx context.Context, watch *agent.Watch) agent.Outcome {
		out := a.invoke(ctx, watch, turn)
		if turn.Session != "" && out.Session == "" && out.Ending == agent.Failed && ctx.Err() == nil {
			turn.Session = "" // no session was opened, so this machine does not have it
			return a.invoke(ctx, watch, turn)
		}
		return out
	})
}

func (a Agent) invoke(ctx context.Context, watch *agent.Watch, turn agent.Turn) agent.Outcome {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	overstay := time.AfterFunc(afterResult, stop)
	overstay.Stop()
	defer overstay.Stop()

	earlier := agent.ParseSession(turn.Session)
	before := total{earlier.Tokens, earlier.USD}
	seen := transcript{watch: watch, before: before, total: before}
	process, err := watch.Start(program(), a.args(turn), func(line []byte) {
		seen.read(line)
		overstay.Stop()
		if seen.result != nil {
			overstay.Reset(afterResult)
		}
	})
	if err != nil {
		return agent.NotStarted(err)
	}
	process.Feed(turn.Text(turn.Session != ""))
	out := seen.outcome(process.Wait(ctx))
	out.Session = agent.Session{ID: seen.session, Tokens: seen.total.tokens, USD: seen.total.usd}.String()
	out.Resumed = turn.Session != "" && seen.session != ""
	return out
}

// args puts the route's last, so that they win. A flag that takes a list has an =, or it would take the words after it.
func (a Agent) args(turn agent.Turn) []string {
	args := []string{
		"-p", "--output-format", "stream-json", "--verbose", "--setting-sources", "user",
		"--permission-mode", "dontAsk", "--allowedTools=Bash,Read,Edit,Write,Glob,Grep,NotebookEdit",
	}
	// Keeping the checkout's settings out also keeps its instructions out.
	for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"} {
		_, err := os.Stat(filepath.Join(a.Spec.Dir, name))
		if err == nil {
			args = append(args, "--append-system-prompt", "Before you start, read the project's instructions in "+name+".")
			break
		}
	}
	if a.Spec.ResultFile != "" {
		args = append(args, "--add-dir="+filepath.Dir(a.Spec.ResultFile))
	}
	if a.Spec.Model != "" {
		args = append(args, "--model", a.Spec.Model)
	}
	if turn.Session != "" {
		args = append(args, "--resume="+agent.ParseSession(turn.Session).ID)
	}
	if turn.USDLeft > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(turn.USDLeft, 'f', -1, 64))
	}
	return append(args, a.Spec.Args...)
}
