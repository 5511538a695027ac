package config

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"landfall/internal/nearest"
)

// Waves configures admission, dispatch and landing.
type Waves struct {
	Land          string              `yaml:"land" enum:"review,auto" doc:"Whether a person merges a wave's pull request, or the bot does once it is proved."`
	Protected     []string            `yaml:"protected" doc:"Paths that a wave may touch only if its scope names them literally."`
	Shared        []string            `yaml:"shared" doc:"Paths that are in every scope and never locked."`
	Solo          []string            `yaml:"solo" doc:"Paths whose wave runs alone."`
	BaselineProof bool                `yaml:"baseline_proof" doc:"Run the proofs on the base commit before the first attempt."`
	Attempts      int                 `yaml:"attempts" doc:"Attempts before a wave is blocked."`
	IdleTimeout   time.Duration       `yaml:"idle_timeout" doc:"How long an attempt may show no sign of life."`
	MaxDuration   time.Duration       `yaml:"max_duration" doc:"How long an attempt may take in all."`
	Routes        []Route             `yaml:"routes" doc:"Where waves are built."`
	Difficulty    map[string][]string `yaml:"difficulty" items:"words" doc:"For each difficulty, the routes to try, in order."`
	Setup         string              `yaml:"setup" doc:"A shell command that is run in a fresh worktree, before the baseline."`
	Verify        []string            `yaml:"verify" items:"words" doc:"Proofs that every wave owes, beside its own."`
	Rounds        int                 `yaml:"rounds" doc:"Turns that an agent gets within one attempt to keep its scope and pass its proofs."`
	Budget        Budget              `yaml:"budget" doc:"The most that one wave may spend, over all its attempts."`
	Pools         map[string]Pool     `yaml:"pools" doc:"Limits that the routes of a pool share."`
	IgnoreChecks  []string            `yaml:"ignore_checks" items:"whole" doc:"Checks, by name or glob, that never keep a wave from landing."`
	Train         int                 `yaml:"train" doc:"With land: auto, how many finished waves are proved together before they land."`
	Planner       string              `yaml:"planner" doc:"The route that drafts a plan for an issue with no scope."`
}

// MaxTrain is the most waves that are proved together.
const MaxTrain = 32

func defaultWaves() Waves {
	return Waves{
		Land: LandReview, BaselineProof: true, Attempts: 3, IdleTimeout: 2 * time.Hour, MaxDuration: 24 * time.Hour, Rounds: 3, Train: 1,
	}
}

// Budget is a limit on spend. A figure of 0 sets none.
type Budget struct {
	USD    float64 `yaml:"usd" doc:"Dollars, as the agent reports them."`
	Tokens int     `yaml:"tokens" doc:"Input and output tokens."`
}

// Pool holds the limits of the routes that name it.
type Pool struct {
	Lanes int    `yaml:"lanes" doc:"The most waves that build on all its routes at once."`
	Daily Budget `yaml:"daily" doc:"The most that its routes may spend in one day, by UTC."`
}

// The values of Waves.Land.
const (
	LandReview = "review"
	LandAuto   = "auto"
)

// Route is one kind of worker: an agent, a workflow or a person.
type Route struct {
	Name     string            `yaml:"name" doc:"The route's name."`
	Workflow string            `yaml:"workflow" doc:"The workflow file to dispatch."`
	Inputs   map[string]string `yaml:"inputs" doc:"Further inputs of the workflow."`
	Assignee string            `yaml:"assignee" doc:"The user to assign, instead of a workflow."`
	Tier     int               `yaml:"tier" doc:"Lower tiers fill first."`
	Pool     string            `yaml:"pool" doc:"Routes of one pool share a usage limit. Default: the route's name."`
	Lanes    int               `yaml:"lanes" doc:"The most waves that build on this route at once."`
	Learn    bool              `yaml:"learn" doc:"Start with one lane and follow measured throughput, up to lanes."`
	CapFloor float64           `yaml:"cap_floor" doc:"The least gain, in units a second, that earns another lane."`
	Agent    string            `yaml:"agent" enum:"claude,codex,acp,command" doc:"The coding agent. With no workflow, landfall worker serves the route."`
	Model    string            `yaml:"model" doc:"The agent's model. Default: the agent's own."`
	Run      string            `yaml:"run" doc:"The command that starts the agent. The agents acp and command need one."`
	Args     []string          `yaml:"args" items:"whole" doc:"Further arguments of the agent."`
}

// The values of Route.Agent.
const (
	AgentClaude  = "claude"
	AgentCodex   = "codex"
	AgentACP     = "acp"
	AgentCommand = "command"
)

// ByWorker reports whether `landfall worker` serves the route.
func (r Route) ByWorker() bool { return r.Agent != "" && r.Workflow == "" }

// RunsProofs reports whether the route has a machine that can run proofs.
func (r Route) RunsProofs() bool { return r.Agent != "" || r.Workflow != "" }

func (r *Route) setDefaults() { r.Tier, r.Lanes, r.CapFloor = 1, 1, 5 }

func validateWaves(w *Waves, proofs map[string]Proof, fail failFunc) {
	cleanPaths(w.Protected, "waves.protected", fail)
	cleanPaths(w.Shared, "waves.shared", fail)
	cleanPaths(w.Solo, "waves.solo", fail)
	if w.Attempts < 1 {
		fail("waves.attempts", "must be 1 or more")
	}
	if w.Rounds < 1 {
		fail("waves.rounds", "must be 1 or more")
	}
	if w.Train < 1 || w.Train > MaxTrain {
		fail("waves.train", "must be from 1 to %d", MaxTrain)
	}
	for i, name := range w.Verify {
		w.Verify[i] = strings.TrimPrefix(name, "proof:")
		checkKnown(w.Verify[i], "proof", slices.Sorted(maps.Keys(proofs)), "waves.verify", "proofs", fail)
	}
	var names []string
	for i := range w.Routes {
		route, key := &w.Routes[i], fmt.Sprintf("waves.routes.%d", i)
		if slices.Contains(names, route.Name) {
			fail(key+".name", "two routes are named %q: rename one", route.Name)
		}
		names = append(names, route.Name)
		validateRoute(route, key, fail)
	}
	if w.Planner != "" {
		checkKnown(w.Planner, "route", names, "waves.planner", "waves.routes", fail)
	}
	if i := slices.Index(names, w.Planner); i >= 0 && w.Planner != "" && w.Routes[i].Agent == "" {
		fail("waves.planner", "the route %q has no agent to plan with: add one to it, as in `agent: claude`", w.Planner)
	}
	for _, level := range slices.Sorted(maps.Keys(w.Difficulty)) {
		for _, name := range w.Difficulty[level] {
			checkKnown(name, "route", names, "waves.difficulty."+level, "waves.routes", fail)
		}
	}
}

// checkKnown refuses a name that is not among those defined under the key home.
func checkKnown(name, kind string, known []string, key, home string, fail failFunc) {
	if len(known) == 0 {
		fail(key, "names the %s %q, but there are none: add it under %s", kind, name, home)
	} else if !slices.Contains(known, name) {
		fail(key, "there is no %s %q: did you mean %q?", kind, name, nearest.Name(name, known))
	}
}

func validateRoute(route *Route, key string, fail failFunc) {
	checkName(route.Name, key+".name", fail)
	switch {
	case route.RunsProofs() == (route.Assignee != ""):
		fail(key, "needs either a workflow or an assignee, or an agent with or without a workflow")
	case route.Agent == "" && (route.Model != "" || route.Run != "" || len(route.Args) > 0):
		fail(key, "has model, run or args, which are an agent's: add one, as in `agent: command`")
	case (route.Agent == AgentACP || route.Agent == AgentCommand) && strings.TrimSpace(route.Run) == "":
		fail(key, "does not say how to start its agent: add the command, as in `run: opencode acp` or `run: ./tools/agent.sh`")
	}
	for _, reserved := range []string{"wave", "attempt"} {
		if _, set := route.Inputs[reserved]; set {
			fail(key+".inputs."+reserved, "is set by the bot: remove it")
		}
	}
	route.Assignee = strings.TrimPrefix(route.Assignee, "@")
	route.Pool = cmp.Or(route.Pool, route.Name)
}

// Ignores reports whether a check never keeps a wave from landing. In a pattern, * also matches a slash.
func (w Waves) Ignores(check string) bool {
	flat := strings.NewReplacer("/", "\x00").Replace
	return slices.ContainsFunc(w.IgnoreChecks, func(pattern string) bool {
		matched, _ := path.Match(flat(strings.ToLower(pattern)), flat(strings.ToLower(check)))
		return matched || strings.EqualFold(pattern, check)
	})
}
