//go:build real

package runnertest

import (
	"testing"

	"landfall/internal/giteatest"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

func TestOnGiteasRunner(t *testing.T) {
	s := newSite(t)
	run := func(name string, check func(*project)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(s.newProject(t))
		})
	}
	run("two waves land with CI alone", wavesLand)
	run("the step-by-step wave workflow", stepByStepWaves)
	run("init's workflow builds the action", initWorkflowBuilds)
	run("init's workflow", initWorkflow)
	run("the converge action", convergeAction)
	run("the failure action", failureAction)
	run("the tags action", tagsAction)
	run("a workflow with no permissions", withoutPermissions)
	checks := exampleChecks()
	for name, text := range examples(t) {
		if check, ok := checks[name]; ok { // TestEveryExampleHasACheck fails for any other
			run(name, func(p *project) {
				p.addWorkflow("example.yml", text)
				check(p)
			})
		}
	}
}
