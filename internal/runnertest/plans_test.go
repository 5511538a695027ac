//go:build real

package runnertest

import (
	"fmt"
	"strings"
	"testing"

	"landfall/internal/agenttest"
	"landfall/internal/giteatest"
)

// planThenBuild names a proof that is not there in its first turn, and mends that in the second.
const planThenBuild = `if [ "$WAVE_TASK" = build ]; then echo built >src/a.txt; exit; fi
proof=unti; [ -e scratch ] && proof=unit; touch scratch
printf '{"plan": [{"title": "Build it", "objective": "Fill the file.", "scope": ["src/"], "verification": ["proof:%s"]}]}' $proof >"$WAVE_RESULT"`

func TestClaudeCodePlansAPlainIssueAndBuildsWhatIsApproved(t *testing.T) {
	server := giteatest.Must(giteatest.Start(t.Context()))(t)
	t.Cleanup(server.Stop)
	p, kind := (&site{Server: server}).newProject(t), agenttest.Claude()
	machine := agenttest.NewMachine(t, kind)
	machine.Model(kind).Play(agenttest.Script{Command: planThenBuild})
	p.Commit("Start", ".landfall.yml", fmt.Sprintf(agentConfig, "{name: real, agent: claude}")+"  planner: real\n", "src/a.txt", "start\n")
	p.Push()
	p.asBot(nil, "wave", "tick")
	p.NewIssue(giteatest.Maintainer, "Work", "The file is nearly empty.")
	p.Say(giteatest.Maintainer, 1, "/dispatch")
	p.work(machine)
	requests := machine.Model(kind).Requests()
	p.wantParts(requests[len(requests)-1], "The file is nearly empty.", "Your task: a plan", "There is no proof `unti`")
	p.wantParts(strings.Join(p.Said(giteatest.Bot, 1), "\n"), "@maintainer **The planner proposes one wave", "| `Fill the file.` | `src/` |")
	if head := p.Ref("refs/heads/wave/1"); head != "" {
		t.Errorf("the planner has pushed %s", head)
	}
	p.Say(giteatest.Maintainer, 1, "/dispatch")
	p.work(machine)
	p.wantLanded("built\n", 6*answer)
}
