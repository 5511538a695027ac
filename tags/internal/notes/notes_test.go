package notes_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/tags/internal/notes"
)

// history makes commits whose ids are their places, as in aaaaaaa1. One that starts with a tab is on a branch,
// which the next without one merges.
func history(messages ...string) (commits []forge.Commit) {
	trunk, branch := "base", ""
	for i, message := range messages {
		c := forge.Commit{SHA: fmt.Sprintf("aaaaaaa%d.", i), Message: strings.TrimPrefix(message, "\t"), Parents: []string{trunk}}
		switch {
		case c.Message != message && branch != "":
			c.Parents, branch = []string{branch}, c.SHA
		case c.Message != message:
			branch = c.SHA
		case branch != "":
			c.Parents, trunk, branch = []string{trunk, branch}, c.SHA, ""
		default:
			trunk = c.SHA
		}
		commits = append(commits, c)
	}
	return commits
}

func render(page notes.Page, messages ...string) string {
	work := notes.Gather(history(messages...), nil)
	for i, w := range work {
		for _, c := range w.Commits {
			work[i].Says = append(work[i].Says, references.NewParser("", forge.RepoName{}).Parse(c.Message))
		}
	}
	notes.Close(work)
	return notes.Render(work, page)
}

func TestNotesSayWhatAUserWantsToRead(t *testing.T) {
	const maintenance = "This release has only maintenance changes."
	for name, c := range map[string]struct {
		messages []string
		want     string
	}{
		"sections in order": {
			[]string{"fix(ui): b, fixes #3", "Speed up", "feat: a", "refactor!: c\n\nBREAKING CHANGE: use d\nfrom now on\nSigned-off-by: A", "Fix e"},
			"### Breaking changes|- c|  - use d from now on|### Features|- a|### Fixes|- **ui:** b (issue #3)|- Fix e|### Other changes|- Speed up",
		},
		"chores in any dress": {
			[]string{"chore: a", "fix(ci): b", "Bump x from 1 to 2 (#4)", "Release 1.2.0", "2026.01.04 (#5)", "Update the changelog", "wip"},
			maintenance,
		},
		"more release commits": {[]string{"Bump for development", "Dev version bump [skip ci]"}, maintenance},
		"a place in brackets":  {[]string{"[hls] Fix a crash"}, "### Fixes|- `[hls]` Fix a crash"},
		"a chore's issue":      {[]string{"docs: a\n\nCloses #3"}, maintenance + "|Maintenance has also settled the issue #3."},
		"a pull request's title": {
			[]string{"\tfeat: half", "\tfix: my slip\n\nFixes #2", "Merge pull request 'feat: stream' (#7) from a into b"},
			"### Features|- stream (#7, issue #2)",
		},
		"a title with no type": {
			[]string{"\tfeat: a", "\ttidy", "Merge pull request #7 from x/y\n\nStream answers"}, "### Features|- Stream answers (#7)|  - a",
		},
		"a pull request of chores": {[]string{"\tci: a", "Merge pull request #7 from x/y\n\nBetter builds"}, maintenance},
		"a feature under a chore":  {[]string{"chore: sync (#7)\n\n* feat: a\n\n* ci: b"}, "### Features|- a (#7)"},
		"a squash that breaks": {
			[]string{"feat: json (#7)\n\n* feat!: drop xml\n\n* fix: slip"}, "### Breaking changes|- json (#7)|  - drop xml",
		},
		"a wave's pull request": {
			[]string{"\twork", "Merge pull request 'Wave 4: Stream' (#7) from wave/4 into b"}, "### Changes|- Stream (#7)",
		},
		"a plain merge":            {[]string{"\tfeat: a", "Merge branch 'x'"}, "### Features|- a"},
		"a merge of pull requests": {[]string{"\tfix: a (#5)", "Merge pull request #7 from x/dev\n\nPromote"}, "### Fixes|- a (#5)"},
		"a merge between branches": {[]string{"\tfix: a", "Merge pull request #7 from x/y\n\nMerge stable into main"}, "### Fixes|- a"},
		"a wrapped subject": {
			[]string{"Use the shell for popups,\nand not for hooks.\n\nMore."}, "### Changes|- Use the shell for popups, and not for hooks.",
		},
		"a number that is twice": {[]string{"Cache (#7) (#7)"}, "### Changes|- Cache (#7)"},
		"a reverted pair": {
			[]string{"feat: a\n\nFixes #1", "Revert \"feat: a\"\n\nThis reverts commit aaaaaaa0."}, "There are no changes.",
		},
		"a squashed revert":        {[]string{"feat: a (#4)", "Revert \"feat: b\" (#5)\n\nReverts acme/app#4"}, "There are no changes."},
		"a revert that is rebased": {[]string{"feat: a", "revert: feat: a"}, "There are no changes."},
		"a reverted merge": {
			[]string{"\tfeat!: a", "Merge pull request 'A' (#7) from a into b", "Revert\n\nThis reverts commit aaaaaaa1, reversing"},
			"There are no changes.",
		},
		"a revert of a revert": {
			[]string{"feat: a", "Revert \"feat: a\"\n\nThis reverts commit aaaaaaa0.", "Reapply \"feat: a\"\n\nThis reverts commit aaaaaaa1."},
			"### Features|- a",
		},
		"a revert of an earlier release": {[]string{"Revert \"feat: a\""}, "### Changes|- Revert \"feat: a\""},
		"reopened and quoted issues":     {[]string{"fix: a\n\nFixes #1\n\n```\nFixes #2\n```", "chore: reopens #1"}, "### Fixes|- a"},
	} {
		lines := strings.FieldsFunc(render(notes.Page{}, c.messages...), func(r rune) bool { return r == '\n' })
		if diff := cmp.Diff(strings.Split(c.want, "|"), lines); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAMergeStandsOnlyWhileSomeOfItsCommitsDo(t *testing.T) {
	const merge, revert = "Merge pull request 'feat!: drop xml' (#7) from a into b", "Revert\n\nThis reverts commit aaaaaaa0."
	for want, commits := range map[int][]forge.Commit{
		0: history("\tDrop it", merge, revert),
		2: history("\tDrop it", "\tDrop its docs", merge, revert),
	} {
		if got := notes.Standing(commits); len(got) != want {
			t.Errorf("want %d commits to stand, got %+v", want, got)
		}
	}
}

func TestLongNotesFitTheForgeAndKeepTheirLink(t *testing.T) {
	messages := make([]string, 2000)
	for i := range messages {
		messages[i] = fmt.Sprint("feat: change ", i)
	}
	links := forge.Links{Base: "https://git.example.com", Repo: forge.RepoName{Owner: "acme", Name: "app"}}
	got := render(notes.Page{Links: links, From: "@acme/ui@1.0.0", To: "@acme/ui@1.1.0"}, messages...)
	const end = "more changes.\n\n[All changes since `@acme/ui@1.0.0`]" +
		"(https://git.example.com/acme/app/compare/%40acme/ui%401.0.0...%40acme/ui%401.1.0)\n"
	if len(got) > notes.MaxLength || !strings.HasSuffix(got, end) {
		t.Errorf("%d bytes end with %q", len(got), got[len(got)-200:])
	}
}

var (
	code  = regexp.MustCompile(`(?s)<code>.*?</code>`)
	acts  = regexp.MustCompile(`(?i)[<@]|#\d|!\d|\bGH-\d|://`)
	plain = goldmark.New(goldmark.WithExtensions(extension.GFM))
)

// FuzzQuote holds that outside code, a quoted text renders as nothing that mentions, refers or marks up.
func FuzzQuote(f *testing.F) {
	for _, seed := range []string{
		"thanks @ann, fixes #3 and (acme/app#4) GH-5 !6", "`a fixes #1 b` @all`", "<img src=x> [a](https://x.example) **b** _c_ a_b", "# heading",
		"- [ ] task", "1. x", "\\`@ann`", "``@ann`` `", "&#64;ann &commat;ann", "(`x`@ann", "`#(`) www.example.com ~~a~~", "---", "> quote\n\n@bo",
		"`` `@ann",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted := notes.Quote(text)
		var html strings.Builder
		if err := plain.Convert([]byte("- "+quoted), &html); err != nil {
			t.Fatal(err)
		}
		inner := strings.TrimSuffix(strings.TrimPrefix(html.String(), "<ul>\n<li>"), "</li>\n</ul>\n")
		if acts.MatchString(code.ReplaceAllString(inner, " ")) || regexp.MustCompile(`(?i)fixes #\d`).MatchString(quoted) {
			t.Fatalf("%q is quoted as %q, which renders as %q", text, quoted, inner)
		}
	})
}
