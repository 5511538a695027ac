// Package adapters picks the adapter that a route names.
package adapters

import (
	"fmt"
	"strings"

	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/acp"
	"landfall/waves/internal/agent/claude"
	"landfall/waves/internal/agent/codex"
	"landfall/waves/internal/agent/command"
)

// New returns the agent of spec.Agent. It starts nothing.
func New(spec agent.Spec) (agent.Agent, error) {
	if (spec.Agent == "command" || spec.Agent == "acp") && strings.TrimSpace(spec.Run) == "" {
		return nil, fmt.Errorf("the agent %s needs a command line: add `run` to its route", spec.Agent)
	}
	switch spec.Agent {
	case "claude":
		return claude.Agent{Spec: spec}, nil
	case "codex":
		return codex.Agent{Spec: spec}, nil
	case "acp":
		return acp.Agent{Spec: spec}, nil
	case "command":
		return command.Agent{Spec: spec}, nil
	}
	return nil, fmt.Errorf("there is no agent %q: use claude, codex, acp or command", spec.Agent)
}
