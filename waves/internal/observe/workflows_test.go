package observe

import (
	"fmt"
	"testing"

	"landfall/internal/config"
	"landfall/internal/workflows"
)

func TestOnlyTheJobsThatRunTheBotOrARouteAreLandfallsOwn(t *testing.T) {
	const (
		route    = "on: workflow_dispatch\njobs: {build: {steps: [{run: make}]}}"
		onEvents = "on: {push: {branches-ignore: [landfall/ledger]}, issue_comment: }\njobs:\n"
	)
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a route":          {map[string]string{"wave.yml": route}, `false ["build" "wave.yml / build"]`},
		"the bot":          {map[string]string{"a.yml": onEvents + "  bot:\n    steps:\n    - run: |\n        landfall-action"}, `false ["a.yml / bot" "bot"]`},
		"by its action":    {map[string]string{"a.yml": onEvents + "  bot: {steps: [{uses: x/y/actions/converge@v1}]}"}, `false ["a.yml / bot" "bot"]`},
		"CI that retests":  {map[string]string{"ci.yml": onEvents + "  test: {steps: [{run: make test}]}"}, `true []`},
		"jobs by an alias": {map[string]string{"ci.yml": "on: push\nx-jobs: &all {test: {steps: []}}\njobs: *all"}, `true []`},
		"both in one file": {
			map[string]string{"a.yml": onEvents + "  landfall: {steps: []}\n  test: {steps: [{run: make test}]}"},
			`true ["a.yml / landfall" "landfall"]`,
		},
		"CI that runs a check of Landfall's": {
			map[string]string{"ci.yml": "on: push\njobs: {config: {steps: [{run: landfall config check}]}}"}, `true []`,
		},
		"CI with a job named as a route's": {
			map[string]string{"wave.yml": route, "ci.yml": "on: push\njobs: {build: {steps: []}}"}, `true ["wave.yml / build"]`,
		},
	} {
		files := map[string]workflows.Workflow{}
		for file, text := range c.files {
			parsed, err := workflows.Parse([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			files[file] = parsed
		}
		ci := sortJobs(files, []config.Route{{Workflow: "wave.yml"}}, "wave/1", "master")
		if got := fmt.Sprintf("%t %q", ci.Declared, ci.Own); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
