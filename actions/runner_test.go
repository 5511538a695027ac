package actions_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"landfall/actions"
	"landfall/internal/forge"
)

func TestARunnersEventFilesSayWhereToLook(t *testing.T) {
	for file, want := range map[[2]string]forge.EventKind{
		{"push", "push"}:                           forge.EventPush,
		{"issues", "issues_labeled"}:               forge.EventIssue,
		{"issue_comment", "issue_comment"}:         forge.EventComment,
		{"workflow_dispatch", "workflow_dispatch"}: forge.EventTick,
	} {
		env := map[string]string{"GITHUB_EVENT_NAME": file[0], "GITHUB_EVENT_PATH": "../testdata/runner-events/" + file[1] + ".json"}
		event, err := actions.Runner{Getenv: func(name string) string { return env[name] }}.Event()
		if err != nil || event.Kind != want {
			t.Errorf("%s: got %+v, %v", file[1], event, err)
		}
	}
}

func TestNoTextBecomesAnOutputOrACommand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	var log strings.Builder
	runner := actions.Runner{Getenv: func(string) string { return path }, Log: &log}
	runner.Warn("100%\n::error::no")
	if got, want := log.String(), "::warning::100%25%0A::error::no\n"; got != want {
		t.Errorf("logged %q, want %q", got, want)
	}
	if err := runner.SetOutput("tag", "v1\nclosed=1"); err != nil {
		t.Fatal(err)
	}
	written, _ := os.ReadFile(path)
	if m := regexp.MustCompile(`^tag<<(\w{20,})\nv1\nclosed=1\n(\w+)\n$`).FindSubmatch(written); m == nil || string(m[1]) != string(m[2]) {
		t.Errorf("wrote %q", written)
	}
}
