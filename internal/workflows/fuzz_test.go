package workflows_test

import (
	"slices"
	"strings"
	"testing"

	"landfall/internal/workflows"
)

// A fault names its line, and only a workflow that a push or a pull request starts is taken to check a head.
func FuzzParse(f *testing.F) {
	f.Add("name: ci\non: [push, pull_request]\njobs: {test: {name: Test, steps: [{uses: actions/checkout@v4}]}}\n")
	f.Add("on:\n  push: &f\n    branches: ['**', '!wave/[']\n  pull_request: *f\n  workflow_dispatch: {inputs: {dry: {type: boolean}}}\n")
	f.Add("---\n---\non: {pull_request: {types: synchronize, paths-ignore: docs}}\npermissions:\njobs: [")
	f.Fuzz(func(t *testing.T, text string) {
		w, err := workflows.Parse([]byte(text))
		if err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("the fault has no line: %v", err)
		}
		starts := func(event string) bool { return event == "push" || strings.HasPrefix(event, "pull_request") }
		if w.Checks("wave/1", "master") && !slices.ContainsFunc(w.Events, starts) || slices.Contains(w.Uses, "") {
			t.Errorf("read %+v", w)
		}
	})
}
