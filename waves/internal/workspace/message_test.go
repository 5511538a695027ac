package workspace_test

import (
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/waves/internal/history"
	"landfall/waves/internal/workspace"
)

func TestAnAgentsMessageActsOnNothing(t *testing.T) {
	parser := references.NewParser("https://git.example.com", forge.RepoName{Owner: "acme", Name: "app"})
	sha := strings.Repeat("a", 40)
	for text, want := range map[string]string{
		"feat(proxy)!: stream answers":                      "feat(proxy)!: stream answers\n",
		"Fixes #1, ＃2 and acme/app#3; see !4, GH-5":         "Fixes # 1, ＃ 2 and acme/app# 3; see ! 4, GH- 5\n",
		"Closes #\u200b1\r":                                 "Closes # 1\n",
		"Closes https://git.example.com/acme/app/issues/12": "Closes https://git.example.com/acme/app/issues/ 12\n",
		"@ann and (@bo), not a@b.org [skip ci]":             "@ ann and (@ bo), not a@b.org [ skip ci]\n",
		"Undo\n\nThis reverts commit " + sha + ".":          "Undo\n\nThis undoes commit " + sha + ".\n",
		"Merge branch 'wave/3'":                             "Merge branch 'wave/ 3'\n",
		"Work\n\nWave: 7, 8\nWave-Item: 2":                  "Work\n\nWave-Item: 2",
		"wave: #9":                                          "Untitled\n",
	} {
		got := workspace.Message(text, 7)
		refs := parser.Parse(got)
		acts := len(refs.Closes)+len(refs.Mentions)+len(references.Reverted(got)) > 0
		if got != want+"\nWave: 7\n" || acts || !slices.Equal(history.Trailers(got), []int{7}) {
			t.Errorf("%q became %q, which refers to %+v", text, got, refs)
		}
	}
}
