//go:build real

package runnertest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/agenttest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const (
	agentConfig = `proofs:
  unit: {run: '! grep -r broken src'}
waves:
  land: auto
  routes: [%s]
`
	// mend breaks the proof in its first turn, and mends it in the second.
	mend = `if grep -q broken src/a.txt; then echo mended >src/a.txt; else echo broken >src/a.txt; fi
echo '{"title": "Mend the file"}' >"$WAVE_RESULT"`
	objective = "Make the file whole."
	// answer is the tokens of one of a model's answers.
	answer = agenttest.InputTokens + agenttest.OutputTokens
)

func TestRealAgents(t *testing.T) {
	s := startGitea(t)
	run := func(name string, check func(*project)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(s.newProject(t))
		})
	}
	// Two turns of two answers each. OpenCode counts only a turn's last.
	run("OpenCode lands a wave", landsByWorker(agenttest.OpenCode(), "agent: acp, run: opencode acp", 2*answer))
	run("Claude Code lands a wave", landsByWorker(agenttest.Claude(), "agent: claude", 4*answer))
	run("Codex lands a wave", landsByWorker(agenttest.Codex(), "agent: codex", 4*answer))
	run("a limit at Claude moves a wave to Codex", limitMovesAWave)
	run("Claude Code lands a wave on the runner", landsOnTheRunner)
}

// dispatch makes a project with these routes, and dispatches its wave 1.
func (p *project) dispatch(routes string) {
	p.Commit("Start", ".landfall.yml", fmt.Sprintf(agentConfig, routes), "src/a.txt", "start\n")
	p.Push()
	p.asBot(nil, "wave", "tick") // a comment from before the first pass is left alone
	p.NewIssue(giteatest.Maintainer, "Work", "### Objective\n"+objective+"\n### Verification\n- proof:unit\n### Scope\nsrc/")
	p.Say(giteatest.Maintainer, 1, "/dispatch")
}

// asBot runs a command with the bot's token, and with nothing else but env.
func (p *project) asBot(env []string, args ...string) {
	p.t.Helper()
	binary := giteatest.Binary(p.t, "landfall")
	ctx, cancel := context.WithTimeout(p.t.Context(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.t.TempDir(), slices.Concat(env, p.Env(giteatest.Bot)), p.t.Output()
	err := cmd.Run()
	if err != nil {
		p.t.Fatalf("landfall %q: %v", args, err)
	}
}

func (p *project) work(machine *agenttest.Machine) {
	p.t.Helper()
	p.asBot(machine.Env, "worker", "--with-bot", "--until-idle", "--poll", "500ms")
}

// wantLanded checks wave 1's work, and the tokens of all its attempts.
func (p *project) wantLanded(content string, tokens int64) {
	p.t.Helper()
	if p.Issue(1).Open {
		p.t.Fatalf("the wave has not landed:\n%s", strings.Join(p.Said(giteatest.Bot, 1), "\n\n"))
	}
	if got := string(giteatest.Must(p.As(giteatest.Bot).File(p.t.Context(), "master", "src/a.txt"))(p.t)); got != content {
		p.t.Errorf("master has %q, want %q", got, content)
	}
	var report struct {
		Time struct{ Attempts []struct{ Units int64 } }
	}
	printed := p.landfall("wave", "report", "1", "--json", "--dry-run")
	err := json.NewDecoder(strings.NewReader(printed)).Decode(&report)
	var units int64
	for _, attempt := range report.Time.Attempts {
		units += attempt.Units
	}
	if err != nil || units != tokens {
		p.t.Errorf("the report has %d tokens, want %d: %v", units, tokens, err)
	}
}

// wantMended checks that the agent got the failed proof in the session that had the brief.
func (p *project) wantMended(model *agenttest.Model, tokens int64) {
	p.t.Helper()
	p.wantLanded("mended\n", tokens)
	p.Git("pull", "--quiet", "--ff-only", "origin", "master")
	p.wantParts(p.Git("log", "--format=%s"), "Mend the file")
	requests := model.Requests()
	last := requests[len(requests)-1]
	p.wantParts(last, objective, "The first turn's words", "src/a.txt:broken")
	if strings.Contains(last, p.Server.Token(giteatest.Bot)) {
		p.t.Error("the model was sent the forge's token")
	}
}

func landsByWorker(kind agenttest.Kind, route string, tokens int64) func(*project) {
	return func(p *project) {
		machine := agenttest.NewMachine(p.t, kind)
		machine.Model(kind).Play(agenttest.Script{Command: "env; " + mend, Say: "The first turn's words"})
		p.dispatch("{name: real, " + route + "}")
		p.work(machine)
		p.wantMended(machine.Model(kind), tokens)
	}
}

func limitMovesAWave(p *project) {
	claude, codex := agenttest.Claude(), agenttest.Codex()
	machine := agenttest.NewMachine(p.t, claude, codex)
	resetsAt := time.Now().Add(2 * time.Hour).UTC()
	machine.Model(claude).Play(agenttest.Script{Command: "echo claude >>src/a.txt", Fault: agenttest.UsageLimit, ResetsAt: resetsAt})
	machine.Model(codex).Play(agenttest.Script{Command: "echo codex >>src/a.txt"})
	p.dispatch("{name: first, agent: claude}, {name: spare, agent: codex, tier: 2}")
	p.work(machine)
	p.wantLanded("start\nclaude\ncodex\n", 3*answer)
	routes := giteatest.Must(p.As(giteatest.Bot).File(p.t.Context(), "landfall/ledger", "routes.json"))(p.t)
	p.wantParts(string(routes), fmt.Sprintf(`"rests_until": %q`, resetsAt.Format(time.RFC3339)))
}

// landsOnTheRunner has a runner of its own, whose jobs get the machine's environment and no other.
func landsOnTheRunner(p *project) {
	const key = "scripted-key-0123456789"
	kind := agenttest.Claude()
	machine := agenttest.NewMachine(p.t, kind)
	machine.Model(kind).Play(agenttest.Script{Command: "env; " + mend, Say: "The first turn's words"})
	err := os.Symlink(giteatest.Binary(p.t, "landfall-action"), filepath.Join(machine.Bin, "landfall-action"))
	if err != nil {
		p.t.Fatal(err)
	}
	p.site.publishLandfall(p.t)
	p.site.startRunner(p.t, "ubuntu-latest", 1, machine.Env...)
	p.API(giteatest.Maintainer, http.MethodPut, "/actions/secrets/ANTHROPIC_API_KEY", giteatest.JSON{"data": key}, nil)
	p.addWaveWorkflow()
	p.dispatch("{name: ci, agent: claude, workflow: wave.yml}")
	p.asBot(nil, "wave", "tick")
	p.wantRun("workflow_dispatch", forge.RunSucceeded)
	giteatest.Await(p.t, "the wave has landed", func() bool {
		p.asBot(nil, "wave", "tick")
		return !p.Issue(1).Open
	})
	p.wantMended(machine.Model(kind), 4*answer)
}
