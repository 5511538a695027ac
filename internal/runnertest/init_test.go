//go:build real

package runnertest

import (
	"net/http"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// initWorkflow gives the workflow each of its events.
func initWorkflow(p *project) {
	p.Commit("Start", ".landfall.yml", "tags: {auto: true}\n", "VERSION", "1.0.0\n")
	p.Push()
	p.newIssues(3)
	p.landfall("init", "--workflow")
	p.Commit("Run Landfall in CI")
	head := p.Commit("Fixes #1, #2", "VERSION", "1.1.0\n")
	p.Push()
	p.wantRun("push", forge.RunSucceeded)
	if p.Issue(2).Open || p.Ref("refs/tags/v1.1.0^{}") != head {
		p.t.Error("the push did not close #2, or did not tag the bump")
	}

	p.Say(giteatest.Maintainer, 3, "/help")
	p.wantRun("issue_comment", forge.RunSucceeded)
	p.wantSaid(3, "/dispatch")

	wave := p.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWork.\n### Verification\n- It works\n### Scope\nVERSION")
	p.wantRun("issues", forge.RunSucceeded)
	p.Say(giteatest.Maintainer, wave, "/admit")
	p.wantRun("issue_comment", forge.RunSucceeded)
	stray := p.Commit("Stray", "other.txt", "out of scope")
	p.Push("HEAD:refs/heads/topic")
	p.await("push")
	pull := giteatest.JSON{"head": "topic", "base": "master", "title": "Stray", "body": "Closes #4"}
	p.API(giteatest.Maintainer, http.MethodPost, "/pulls", pull, nil)
	p.wantRun("pull_request_target", forge.RunSucceeded)
	statuses := giteatest.Must(p.As(giteatest.Maintainer).Statuses(p.t.Context(), stray))(p.t)
	if scope, _ := forge.LatestStatus(statuses, "landfall/scope"); scope.State != forge.Failure {
		p.t.Errorf("a pull request that leaves its scope has the statuses %+v", statuses)
	}

	// Gitea starts no workflow for this push, so only the schedule finds it.
	p.Git("reset", "--quiet", "--hard", head)
	p.Commit("Fixes #1, #3 [skip ci]")
	p.Push()
	p.fireSchedule()
	if p.wantRun("schedule", forge.RunSucceeded); p.Issue(3).Open {
		p.t.Error("the schedule did not close #3")
	}
	p.wantParts(p.landfall("doctor"), "landfall.yml is where the forge finds it", "converged up to its head")
}

func initWorkflowBuilds(p *project) {
	p.Commit("Start")
	p.Push()
	p.newIssues(2)
	p.landfall("init", "--workflow", "--runs-on", "with-go", "--action", p.Server.URL+"/tools/landfall@main")
	p.Commit("Fixes #1, #2")
	p.Push()
	if p.wantRun("push", forge.RunSucceeded); p.Issue(2).Open {
		p.t.Error("#2 is open")
	}
}

const ciOnlyConfig = `proofs:
  unit: {run: '! grep -r broken src'}
waves:
  land: auto
  routes: [{name: cloud, workflow: wave.yml, agent: command, model: large, run: sh agent.sh, lanes: 2}]
`

// wavesLand runs actions/wave/wave.yml as it stands.
func wavesLand(p *project) {
	p.Commit("Start", ".landfall.yml", ciOnlyConfig, "src/1.txt", "", "src/2.txt", "",
		"agent.sh", `echo "$WAVE_MODEL" >"src/$(basename "$(git branch --show-current)").txt"`)
	p.Push()
	for _, scope := range []string{"src/1.txt", "src/2.txt"} {
		p.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWrite.\n### Verification\n- proof:unit\n### Scope\n"+scope)
	}
	p.addWaveWorkflow()
	p.API(giteatest.Maintainer, http.MethodPost, "/actions/variables/LANDFALL_TICK", giteatest.JSON{"value": "true"}, nil)
	p.landfall("init", "--workflow")
	p.Commit("Run Landfall in CI")
	p.Push()
	p.wantRun("push", forge.RunSucceeded)
	for issue := 1; issue <= 2; issue++ {
		p.Say(giteatest.Maintainer, issue, "/dispatch")
	}
	const mostTicks = 8
	for tick := 0; p.Issue(1).Open || p.Issue(2).Open; tick++ {
		if tick == mostTicks {
			p.t.Fatalf("the waves have not landed:\n%s", p.landfall("wave", "list"))
		}
		event := "issue_comment"
		if tick > 0 {
			event = "schedule"
			p.fireSchedule()
		}
		if runs := p.await(event); slices.ContainsFunc(runs, func(r forge.Run) bool { return r.Conclusion == forge.RunFailed }) {
			p.t.Fatalf("a run failed: %+v", runs)
		}
	}
	for _, file := range []string{"src/1.txt", "src/2.txt"} {
		p.wantParts(string(giteatest.Must(p.As(giteatest.Maintainer).File(p.t.Context(), "master", file))(p.t)), "large")
	}
	p.wantParts(p.landfall("wave", "report", "2"), "unit")
}
