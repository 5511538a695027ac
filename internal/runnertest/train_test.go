//go:build real

package runnertest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const trainConfig = `proofs:
  unit: {run: 'true'}
waves:
  land: auto
  train: 8
  baseline_proof: false
  routes: [{name: ci, agent: command, run: sh agent.sh, workflow: wave.yml, lanes: 2}]
`

// The job that proves the train also merges it, with its own token and no memory.
func TestATrainOnGiteasRunner(t *testing.T) {
	s := startGitea(t)
	s.publishLandfall(t)
	s.startRunner(t, "ubuntu-latest", 2, "PATH="+filepath.Dir(giteatest.Binary(t, "landfall-action"))+":"+os.Getenv("PATH"))
	p := s.newProject(t)
	p.addWaveWorkflow()
	p.Commit("Start", ".landfall.yml", trainConfig, "src/1.txt", "", "src/2.txt", "",
		"agent.sh", `echo work >"src/$(basename "$(git branch --show-current)").txt"`)
	p.Push()
	p.asBot(nil, "wave", "tick")
	for _, scope := range []string{"src/1.txt", "src/2.txt"} {
		issue := p.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWrite.\n### Verification\n- proof:unit\n### Scope\n"+scope)
		p.Say(giteatest.Maintainer, issue, "/dispatch")
	}
	p.asBot(nil, "wave", "tick")
	p.wantRun("workflow_dispatch", forge.RunSucceeded)

	p.API(giteatest.Maintainer, http.MethodPost, "/actions/variables/LANDFALL_TICK", giteatest.JSON{"value": "true"}, nil)
	p.asBot(nil, "wave", "tick")
	if runs := p.await("workflow_dispatch"); len(runs) != 1 || runs[0].Conclusion != forge.RunSucceeded {
		t.Fatalf("one run should have proved the train: %+v", runs)
	}
	if p.Issue(1).Open {
		t.Errorf("the job has not landed the first wave:\n%s", p.landfall("wave", "list"))
	}
	giteatest.Await(t, "the second wave has landed", func() bool {
		p.asBot(nil, "wave", "tick") // a busy Gitea may have put its merge off
		return !p.Issue(2).Open
	})
	p.Git("fetch", "--quiet", "origin", "master", "refs/landfall/trains/1:refs/train")
	if differs := p.Git("diff", "--name-only", "refs/train", "origin/master"); differs != "" || len(p.runs()) > 0 {
		t.Errorf("the base differs from the train in %q, after the further runs %+v", differs, p.runs())
	}
	for issue, other := range map[int]int{1: 2, 2: 1} {
		said := strings.Join(slices.Concat(p.Said(jobUser, issue), p.Said(giteatest.Bot, issue)), "\n")
		p.wantParts(said, "landed, verified", forge.Short(p.Git("rev-parse", "refs/train")), fmt.Sprint("together with [wave #", other))
	}
}
