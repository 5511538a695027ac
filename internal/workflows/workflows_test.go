package workflows_test

import (
	"fmt"
	"testing"

	"landfall/internal/workflows"
)

func TestAWorkflowIsReadInEachFormOfYAML(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "{[] [] [] false} <nil>",
		"on: push":                       "{[push] [] [] false} <nil>",
		"\ufeff'on': [push, issues]\r\n": "{[push issues] [] [] false} <nil>",
		"on:\n  schedule:\n  workflow_dispatch:\n    inputs: {a: {type: boolean}, b: {type: string}, c: }\n":    "{[schedule workflow_dispatch] [a] [] false} <nil>",
		"# a\n---\njobs:\n  a:\n    permissions: {}\n    steps: &s\n      - run: x\n      - uses: a/b@v1 # c\n": "{[] [] [a/b@v1] true} <nil>",
		"on: push\njobs: [a": "{[] [] [] false} line 2: this is not valid YAML: sequence end token ']' not found",
	} {
		w, err := workflows.Parse([]byte(text))
		if got := fmt.Sprintf("{%v %v %v %v} %v", w.Events, w.BooleanInputs, w.Uses, w.Permissions, err); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestWhichWorkflowsCheckEveryHeadOfABranch(t *testing.T) {
	for on, want := range map[string]bool{
		"push": true, "[issues, pull_request]": true, "{push: {branches: [main]}, pull_request: {branches: [main]}}": true,
		"{push: {branches: ['wave/**']}}": true, "{push: {branches-ignore: [main]}}": true,

		"workflow_dispatch": false, "{push: {branches: [main]}}": false, "{push: {tags: ['v*']}}": false,
		"{push: {branches: ['**', '!wave/*']}}": false, "{pull_request: {paths: [docs/**]}}": false,
		"{pull_request: {types: [closed]}}": false, "{pull_request: {branches: dev}}": false,
	} {
		w, err := workflows.Parse([]byte("on: " + on))
		if got := w.Checks("wave/3", "main"); got != want || err != nil {
			t.Errorf("on: %s: got %t, %v", on, got, err)
		}
	}
}
