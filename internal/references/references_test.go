package references_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"landfall/internal/forge"
	"landfall/internal/references"
)

func parser() *references.Parser {
	return references.NewParser("https://forge.example", forge.RepoName{Owner: "acme", Name: "app"})
}

type labelled struct {
	Why, Message              string
	Closes, Reopens, Mentions []int
}

func cases(t testing.TB) []labelled {
	t.Helper()
	var file struct{ Cases []labelled }
	data, err := os.ReadFile("../../testdata/cases/references.json")
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return file.Cases
}

func TestLabelledCasesHoldWithAnyLineEnd(t *testing.T) {
	for _, c := range cases(t) {
		for _, message := range []string{c.Message, c.Message + "\n", strings.ReplaceAll(strings.ReplaceAll(c.Message, "\r", ""), "\n", "\r\n")} {
			got := parser().Parse(message)
			want := references.Refs{Closes: c.Closes, Reopens: c.Reopens, Mentions: c.Mentions, Negated: got.Negated}
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s: %q:\n%s", c.Why, message, diff)
			}
		}
	}
}

// brief writes c for closes, r for reopens, m for mentions and n for a negated mention.
func brief(refs references.Refs) string {
	var parts []string
	for i, list := range [][]int{refs.Closes, refs.Reopens, refs.Mentions} {
		for _, n := range list {
			kind := "crm"[i]
			if slices.Contains(refs.Negated, n) {
				kind = 'n'
			}
			parts = append(parts, fmt.Sprintf("%c%d", kind, n))
		}
	}
	return strings.Join(parts, " ")
}

func TestOtherSpellingsOfEachKind(t *testing.T) {
	const home = "https://forge.example/acme/app"
	for want, messages := range map[string][]string{
		"c1": {
			"fixes\t#1", "This change fixes\n#1.", "(fixes #1)", "[Fixes #1] trim", "Fixes [#1]", "_Fixes #1_", "__Closes__ #1", "**Fixes:** #1",
			"Fixes **#1**", "-fixes #1", "fix: #1 crash", "Fixes issue: #1", "Fixes the issue #1", "Fix bug #1",
			"Fixes issue#1", "fixes：＃1", "修复fixes\u00a0#1",
			"Don't crash, fixes #1", "Do not panic (fixes #1)", "Don't panic fixes #1", "Cached or not\nFixes #1",
			"Not only fixes #1", "This should fix #1",
			"Finally fixes #1", "Fixes #1 by caching", "Reopens #1\n\nFixes #1", "Quote `a' well, fixes #1, and `b' too",
			"A lone ` tick\n\nFixes #1 `x`",
			"Title\n~~~~~~~~\n\nFixes #1", "Escape <code> tags\n\nFixes #1", "```\ncode\n```\nFixes #1",
			"> quoted\n\nFixes #1", `Revert "Cache keys" (fixes #1)`,
			"Fixes " + home + "/issues/1.", "Fixes <" + home + "/issues/1>", "Fixes [#1](" + home + "/issues/1)",
			"Fixes HTTP://Forge.Example/Acme/App/issues/1/",
			"Fixes other/lib#7, #1", `Handle 5" disks, fixes #1`, "Revert the cache to fix #1", "Fixes #1; see other#2",
			"If it does not (any more), fix #1", "Retry if it did not, as asked, fixes #1", "Fixes #1 in the next release",
		},
		"c1 c2": {
			"Fixes #1,#2", "Fixes #1 #2", "Fixes #1 & #2", "Fixes #1/#2", "Closes #1, and #2.", "Fixes issues #1 and #2",
			"Fixes #1,\n#2", "Fixes #1 and #2 by caching",
			"Fixes:\n- #1 the cache\n- #2 the lock", "fixes #1、#2。", "Fixes #1 and acme/app#2", "Fixes #1 and fixes #2", "Fixes #1 and issue #2",
		},
		"c1 m2": {
			"Fixes #1 and #2 is next", "Fixes #1, #2 in a later commit", "Fixes #1 (#2)", "Fixes #1\n#2", "Fixes #1, see #2", "Fixes #1. #2 remains",
			"Merge pull request 'Fixes #1' (#2) from a into master", "Fixes #1, #2 partially",
		},
		"m1": {
			"Small fixes\n\n#1", "Minor fixes (#1)", "Partly fixes #1", "Partial fix #1", "Fixes #1 (partially)",
			"Fixes #1 in part", "Fixes part of #1", "Might fix #1",
			"Try to fix #1", "TODO: fix #1", "Fixes #1?", "Fixes #1's test", "auto-close #1", "bugfix #1",
			"préfixes #1", "un_fix #1", "Undo the fix #1", `Document "fixes #1" syntax`,
			`Revert "Revert "Fixes #1""`, `Reapply "Fixes #1"`, "Revert 'Fixes #1'", "revert: trim input, fixes #1",
			`* Revert "Trim, fixes #1`, "Merge branch 'fix#1'",
			"#1 is slow", "#1: trim input", "See PR#1", "Fixes " + home + "/pulls/1", "Fixes `x` #1", "Do not reopen #1",
			"Will fix #1 in the next commit", "Fix #1 in a follow-up",
		},
		"n1": {
			"doesn’t fix #1", "This does not\nfix #1", "Does NOT yet fully resolve #1", "never closes #1",
			"cannot fix #1", "fails to fix #1", "wont fix #1",
			"no longer fixes #1", "not going to fix #1", "does not fix or close #1", "does **not** fix #1", "Not fixed: #1",
			"does not (yet) fix #1", "does NOT, however, fix #1", "won't, by itself, close #1", "does not on its own resolve #1",
		},
		"n1 n2": {"does not fix #1 or #2", "doesn't fix #1 or close #2", "neither fixes #1 nor closes #2"},
		"c2 n1": {"does not fix #1 but fixes #2"},
		"r1 r2": {"Re-opens #1 and #2", "reopened: #1, #2"},
		"m123":  {"Fix color picker (#123)", "Border color, see #123"},
		"": {
			"color: #123", "border: 1px solid #456;", "Text is #333", "Background is now #112233", "PKCS #11",
			"# This is the commit message #2:", "Section #1.2", "&#39;",
			"Bump [#1](https://other.example/lib/issues/1)", `<a href="https://other.example/lib/issues/1">#1</a>`,
			"Fixes https://forge.example.org/acme/app/issues/1",
			"Fixes " + home + "/issues/1a", "Fixes my-acme/app#1", "docs.example/#1", "``a ` fixes #1``",
			"~~~\nfixes #1\n~~~", "    ```\n    fixes #1\n    ```", "```\nfixes #1",
			"<!-- Fixes #1 -->", "<details><blockquote>a</blockquote>\n\nFixes #1</details>", "Bump\n<details>\nFixes #1", "  >> Fixes #1",
			"#0  load ()\n#1  main ()", "    #3 main (argc=1) at main.c:4", "#1 /srv/app.php(12): run()", "#5 [2/3] RUN make",
		},
	} {
		for _, message := range messages {
			if got := brief(parser().Parse(message)); got != want {
				t.Errorf("%q: got %q, want %q", message, got, want)
			}
		}
	}
}

func TestAForgeMayHaveASubPathOrBeUnknown(t *testing.T) {
	const message = "Fixes https://example.com/git/acme/app/issues/1, acme/app#2 and #3"
	below := references.NewParser("https://example.com/git/", forge.RepoName{Owner: "Acme", Name: "App"})
	if got := brief(below.Parse(message)); got != "c1 c2 c3" {
		t.Errorf("below a sub-path: %q", got)
	}
	if got := brief(references.NewParser("", forge.RepoName{}).Parse(message)); got != "c3" {
		t.Errorf("with no forge: %q", got)
	}
}

func TestAMessagePastALimitIsRefused(t *testing.T) {
	var many strings.Builder
	for n := range references.MaxIssues {
		fmt.Fprintf(&many, "Fixes #%d\n", n+1)
	}
	if got := parser().Parse(many.String()); len(got.Closes) != references.MaxIssues {
		t.Errorf("at the limit: %d closed, %q", len(got.Closes), got.Refused)
	}
	for _, message := range []string{many.String() + "#9999", "Fixes #1 " + strings.Repeat("x", references.MaxMessage)} {
		if got := parser().Parse(message); got.Refused == "" || brief(got) != "" {
			t.Errorf("past a limit: %.40q, refused %q", brief(got), got.Refused)
		}
	}
}

func TestRevertedReadsGitsOwnSentence(t *testing.T) {
	got := references.Reverted("Revert \"x\"\n\nThis reverts commit ABCDEF12, reversing\nchanges made to 1234567.\n" +
		"> This reverts commit 7654321.\n  This reverts commit\n0123456 (x).")
	if want := []string{"abcdef12", "0123456"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases(f) {
		f.Add(c.Message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		refs := parser().Parse(message)
		all := slices.Sorted(slices.Values(slices.Concat(refs.Closes, refs.Reopens, refs.Mentions)))
		if len(all) > 0 && all[0] < 1 || len(slices.Compact(slices.Clone(all))) != len(all) {
			t.Fatalf("%+v", refs)
		}
		quoted := "> " + strings.NewReplacer("\n", "\n> ", "\r", "\r> ").Replace(message)
		if got := brief(parser().Parse(quoted)); got != "" {
			t.Fatalf("quoted text refers to %s", got)
		}
		references.Reverted(message)
	})
}

func TestARepositorysOwnKeywordsFollowTheGrammar(t *testing.T) {
	own := parser().WithKeywords([]string{"Implements", "implement", "behebt", "исправляет", "修复"}, []string{"breaks"})
	for message, want := range map[string]string{
		"implements #1, #2 and #3": "c1 c2 c3", "IMPLEMENTS: issue #1": "c1", "Исправляет #1": "c1", "修复#1": "c1", "Breaks #1": "r1",
		"Behebt https://forge.example/acme/app/issues/1": "c1", "Fixes #1": "c1",
		"partially implements #1": "m1", "reimplements #1": "m1", "未修复 #1": "m1", "`implements` #1": "m1", "Fixes acme/implements#1": "",
	} {
		if got := brief(own.Parse(message)); got != want {
			t.Errorf("%q is %q, want %q", message, got, want)
		}
	}
	if refs := own.Parse("This does not (yet) implement #1"); !slices.Equal(refs.Negated, []int{1}) {
		t.Errorf("a negated one is %+v", refs)
	}
}

func TestWhichPullRequestsATextReverts(t *testing.T) {
	for text, want := range map[string]string{
		"Reverts acme/app#4": "[4]", "Revert it (#5)\n\nreverts #4.\r\n* Reverts #3": "[4 3]", "This reverts pull request #4": "[4]",
		"Reverts https://forge.example/acme/app/pulls/4": "[4]", "Reverts other/app#4": "[]", "Reverts #4 in part": "[]",
		"> Reverts #4": "[]", "```\nReverts #4\n```": "[]", "It never reverts #4": "[]",
	} {
		if got := fmt.Sprint(parser().RevertedPulls(text)); got != want {
			t.Errorf("%q reverts %s, want %s", text, got, want)
		}
	}
}

func TestWhatABackportPutsAroundASubject(t *testing.T) {
	for _, subject := range []string{"[1.x] ", "[release/2][backport] ", "(1.x) ", "Backport to 1.x: ", "v1.4: ", "cherry-pick(#3): "} {
		for _, tail := range []string{"", " (#12)", " (#12) (#15)", " (backport #12)", " [1.x]"} {
			if got := references.PlainSubject(subject + "fix(cache): mend it" + tail); got != "fix(cache): mend it" {
				t.Errorf("%q and %q leave %q", subject, tail, got)
			}
		}
	}
}
