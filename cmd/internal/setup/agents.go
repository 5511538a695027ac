package setup

import (
	"context"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/voice"
	"landfall/waves"
)

// Machine is where doctor runs, and a worker may.
type Machine struct {
	Env []string
	// Checkout is the top folder of a checkout of the repository, or "".
	Checkout string
}

func (e *exam) hasWorkerRoute() bool {
	return slices.ContainsFunc(e.v.Config.Waves.Routes, config.Route.ByWorker)
}

// agents checks the routes' agents, their pools and their budgets.
func (e *exam) agents(ctx context.Context) error {
	settings := e.v.Config.Waves
	for _, pool := range slices.Sorted(maps.Keys(settings.Pools)) {
		if !e.inherits("waves.pools."+pool) && !slices.ContainsFunc(settings.Routes, func(r config.Route) bool { return r.Pool == pool }) {
			e.addUnlessExtended(Warning, "pools", "no route uses the pool "+pool+", so its limits hold nothing back",
				"give a route `pool: "+pool+"`, or remove the pool")
		}
	}
	if !slices.ContainsFunc(settings.Routes, config.Route.RunsProofs) {
		return nil
	}
	board, err := waves.New(waves.Options{}).Board(ctx, e.v)
	if err != nil {
		return err
	}
	worker, err := waves.LastWorker(ctx, e.v, board)
	if err != nil {
		return err
	}
	for _, route := range settings.Routes {
		if route.ByWorker() {
			e.agent(ctx, route, worker != "")
		}
		e.cost(route, board)
	}
	for _, route := range board.Routes {
		if route.Outage != "" {
			e.add(Problem, "agents", "the route "+route.Name+" is out of service: "+route.Outage,
				"mend that, then restart its worker or comment `/retry route="+route.Name+"` on a wave")
		}
	}
	e.sharedToken(worker)
	return nil
}

// agent looks on this machine. Where a worker is known to run, that may be another.
func (e *exam) agent(ctx context.Context, route config.Route, workerSeen bool) {
	err := waves.CheckAgent(ctx, route, e.Machine.Checkout, e.Machine.Env)
	if err == nil {
		_, err = exec.LookPath("git")
	}
	level := Problem
	if workerSeen {
		level = Warning
	}
	if err == nil {
		e.add(OK, "agents",
			"this machine has what the route "+route.Name+" needs. Only its first wave shows whether the agent is signed in", "")
		return
	}
	e.add(level, "agents", "this machine cannot serve the route "+route.Name+": "+err.Error(), "if its worker runs elsewhere, run doctor there")
}

func (e *exam) cost(route config.Route, board waves.Board) {
	settings := e.v.Config.Waves
	if !route.RunsProofs() || settings.Budget.USD == 0 && settings.Pools[route.Pool].Daily.USD == 0 {
		return
	}
	finished, priced := false, false
	for _, row := range slices.Concat(board.Waves, board.Finished) {
		for _, a := range row.Attempts {
			finished = finished || a.Route == route.Name && a.Task == "build" && a.Outcome == "finished"
			priced = priced || a.Route == route.Name && a.Spend.USD != nil
		}
	}
	const mend = "set `tokens` beside `usd`, or have the agent write usd to WAVE_RESULT"
	switch {
	case priced, route.Agent == config.AgentClaude:
	case finished, route.Agent == "", waves.NeverReportsCost(route):
		e.add(Warning, "budget", "the route "+route.Name+" reports no cost, so the budget in dollars never stops it", mend)
	default:
		e.Note("budget", "the route "+route.Name+" has reported no cost yet. If it never does, the budget in dollars never stops it", mend)
	}
}

// sharedToken says where the bot's token is on the agents' machine. worker is who last claimed an attempt, or "".
func (e *exam) sharedToken(worker string) {
	const mend = "if that matters, run `landfall serve` elsewhere under the bot's own account, and the worker without --with-bot under another"
	isBot := func(pass voice.FirstPass) bool { return strings.EqualFold(pass.Login, worker) }
	switch {
	case !e.hasWorkerRoute():
	case worker != "" && slices.ContainsFunc(e.v.FirstPasses(), isBot):
		e.add(Warning, "enforcement",
			worker+" is both the worker and the bot, as with --with-bot. The bot's token is on the agents' machine"+advisory, mend)
	case worker == "" && !e.hooked:
		e.Note("enforcement", "`landfall worker --with-bot` puts the bot's token on the agents' machine"+advisory, mend)
	}
}
