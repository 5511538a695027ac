// Package command runs any program as an agent: the prompt is its input, and its exit code and WAVE_RESULT are its answer.
package command

import (
	"context"

	"landfall/waves/internal/agent"
)

// Agent is the adapter. Its Spec must have Run.
type Agent struct{ Spec agent.Spec }

// Traits implements agent.Agent.
func (Agent) Traits() agent.Traits { return agent.Traits{Cost: agent.CostMaybe} }

// Check implements agent.Agent.
func (a Agent) Check(ctx context.Context) error { return agent.Program{}.Check(ctx, a.Spec) }

// Run implements agent.Agent.
func (a Agent) Run(ctx context.Context, turn agent.Turn, notify func(agent.Event)) agent.Outcome {
	return agent.RunTurn(ctx, a.Spec, notify, func(ctx context.Context, watch *agent.Watch) agent.Outcome {
		process, err := watch.Start(agent.Program{}, a.Spec.Args, nil)
		if err != nil {
			return agent.NotStarted(err)
		}
		process.Feed(turn.Prompt)
		exit := process.Wait(ctx)
		if exit.Code != 0 {
			return exit.Failure()
		}
		return agent.Outcome{Ending: agent.Done, Text: exit.Output}
	})
}
