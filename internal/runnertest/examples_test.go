//go:build real

package runnertest

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/workflows"
)

// partOfWorkflow also matches a few steps on their own, so that no example escapes by being short.
var partOfWorkflow = regexp.MustCompile(`(?m)^jobs:|\b(?:uses|runs-on):`)

// examples returns the manual's workflows by "PAGE: HEADING". A further one under a heading has "+" after that.
func examples(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, page := range append(giteatest.Must(filepath.Glob(root+"/docs/*.md"))(t), root+"/README.md") {
		source, heading := giteatest.Must(os.ReadFile(page))(t), ""
		_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			switch {
			case !entering:
			case n.Kind() == ast.KindHeading:
				heading = string(n.Lines().Value(source))
			case n.Kind() == ast.KindFencedCodeBlock && partOfWorkflow.Match(n.Lines().Value(source)):
				name := filepath.Base(page) + ": " + heading
				for found[name] != "" {
					name += "+"
				}
				found[name] = string(n.Lines().Value(source))
			}
			return ast.WalkContinue, nil
		})
	}
	return found
}

// exampleChecks holds what each example is meant to do. Its workflow is in the clone, not yet committed.
func exampleChecks() map[string]func(*project) {
	return map[string]func(*project){
		"converge.md: The action":    convergeExample,
		"failures.md: In a workflow": failureExample,
		"reports.md: The digest":     digestExample,
		"releases.md: In a workflow": releaseExample,
		"tags.md: In a workflow":     tagExample,
	}
}

func TestEveryExampleHasACheck(t *testing.T) {
	found := examples(t)
	if printed, checked := slices.Sorted(maps.Keys(found)), slices.Sorted(maps.Keys(exampleChecks())); !slices.Equal(printed, checked) {
		t.Errorf("the manual has the workflows\n%q\nand exampleChecks has\n%q", printed, checked)
	}
	for name, example := range found {
		w, err := workflows.Parse([]byte(example))
		short := slices.ContainsFunc(w.Uses, func(uses string) bool { return !strings.HasPrefix(uses, exampleHost+"/") })
		if err != nil || len(w.Events) == 0 || !w.Permissions || short {
			t.Errorf("%s must be a whole workflow, with permissions and with actions at %s: %+v, %v", name, exampleHost, w, err)
		}
	}
}

func convergeExample(p *project) {
	p.newIssues(2)
	p.Commit("Start")
	p.Push()
	p.wantRun("push", forge.RunSucceeded)
	// Gitea closes only the first of a list.
	head := p.Commit("Fixes #1, #2")
	p.Push()
	p.wantRun("push", forge.RunSucceeded)
	if p.wantSaid(2, forge.Short(head)); p.Issue(2).Open || p.Ref(convergence.CursorRef("master")) != head {
		p.t.Error("#2 is open, or the cursor is behind")
	}
}

func failureExample(p *project) {
	p.Commit("Start")
	p.Push()
	backUp := func(script string, want forge.Conclusion) forge.Issue {
		if err := os.WriteFile(filepath.Join(p.site.bin, "make-backup"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			p.t.Fatal(err)
		}
		p.fireSchedule()
		p.wantRun("schedule", want)
		return p.Issue(1)
	}
	if issue := backUp("echo the tape is full; exit 1", forge.RunFailed); !issue.Open || !strings.Contains(issue.Body, "the tape is full") {
		p.t.Errorf("after a failure: %+v", issue)
	}
	if backUp("true", forge.RunSucceeded).Open {
		p.t.Error("a success left the issue open")
	}
}

func digestExample(p *project) {
	const digest = 7
	p.newIssues(digest)
	p.Commit("Start", "src/a.txt", "")
	p.Push()
	wave := p.NewIssue(giteatest.Maintainer, "Stream the answers", "### Objective\nStream.\n### Verification\n- It streams\n### Scope\nsrc/")
	p.landfall("wave", "admit", fmt.Sprint(wave))
	p.fireSchedule()
	p.wantRun("schedule", forge.RunSucceeded)
	p.wantSaid(digest, fmt.Sprint("#", wave), "Stream the answers")
}

func tagExample(p *project) {
	head := p.Commit("Start")
	p.Push()
	p.wantRun("push", forge.RunSucceeded)
	if p.wantParts(p.logs(), "Z v1.3.0\n"); p.Ref("refs/tags/v1.3.0^{}") != head {
		p.t.Error("the head has no tag v1.3.0")
	}
}

func releaseExample(p *project) {
	p.newIssues(1)
	p.Commit("feat: stream answers\n\nFixes #1", "VERSION", "1.0.0\n", "stream.go", "")
	p.Push()
	p.wantRun("push", forge.RunSucceeded)
	p.Commit("Work that leaves the version alone", "more.go", "")
	p.Push()
	p.wantRun("push", forge.RunSucceeded)
	var releases []struct{ Body string }
	p.API(giteatest.Maintainer, http.MethodGet, "/releases", nil, &releases)
	if len(releases) != 1 {
		p.t.Fatalf("the releases are %+v", releases)
	}
	p.wantParts(strings.ToLower(releases[0].Body), "stream answers", "#1")
	p.wantParts(p.logs(), "v1.0.0 is at "+p.Server.URL)
}
