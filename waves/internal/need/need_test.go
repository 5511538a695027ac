package need_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"landfall/waves/internal/need"
)

var spellings = map[string]string{
	"form": "### Objective\n\nStream.\n\n### Scope\n\n- src/\n- tui/**/*.go\n\n" +
		"### Verification\n\n- proof:unit\n- It idles out\n\n### After\n\n_No response_\n\n### Difficulty\n\nNone",
	"CRLF and any case": "# OBJECTIVE:\r\nStream.\r\n###### scope\r\n1. src/\r\n2) tui/**/*.go\r\n" +
		"## Verification ##\r\n- [ ] `proof:unit`\r\n- [x] It idles\r\n  out\r\n",
	"bold labels": "Hello.\n\n**Objective:** Stream.\n**Scope**:\n* src/\n* tui/**/*.go\n\n" +
		"__Verification__\nProof: unit\nIt idles out\n\n**Notes:** none of this\n- counts",
	"plain labels": "Objective: Stream.\nScope:\nsrc/\ntui/**/*.go\nVerification: proof:unit (the fast ones)\n- It idles out",
	"underlined": "Objective\n=========\nStream.\n\nScope\n-----\nThese files:\n```text\nsrc/\ntui/**/*.go\n```\n---\n" +
		"Verification\n---\n+ proof: `unit`\n+ It idles out",
	"emphasis": "### **Objective:** Stream.\n### **Scope:** src/\ntui/**/*.go\n\nNot in scope:\n" +
		"### _Verification:_\nproof:unit\nIt idles out",
	"italics and HTML": "1. **Objective** - Stream.\n\n*Scope:*\n- src/\n- tui/**/*.go\n\n" +
		"<h3>Verification</h3>\nproof:unit\nIt idles out\n***After***\n_No response_",
	"bare names":         "Objective\nStream.\n\n  Scope:\n•src/\n• tui/**/*.go\n\n- Verification: proof:unit, It idles out",
	"bold with no colon": "**Objective** Stream.\n**Scope** src/\ntui/**/*.go\n## Verification plan\nproof:unit\nIt idles out",
	"noise": "## 🎯 Objective\n<!-- say what\n### Scope\n- hidden/ -->\nStream.\n" +
		"## Scope (paths)\n#### Back end\n- src/\n**Front end**\n- tui/**/*.go <!-- all -->\n" +
		"## Notes\n```\n### Scope\n- quoted/\n```\n> ### Scope\n> - cited/\n## Verification\n- proof:unit.\n- It idles out\n-",
}

func TestEverySpellingReadsTheSame(t *testing.T) {
	want := need.Need{Objective: "Stream.", Scope: []string{"src/", "tui/**/*.go"}, Verification: []string{"proof:unit", "It idles out"}}
	for name, body := range spellings {
		if diff := cmp.Diff(want, need.Parse(body)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestLabelsInProseAreNoHeadings(t *testing.T) {
	objective := "Before: slow.\n**After:** fast.\nScope: see below\n#### Steps\n1. one"
	got := need.Parse("### Objective\n" + objective + "\n### Scope\nsrc/\n\n**After:** #3, #4\nBase: `release/1`")
	if diff := cmp.Diff(need.Need{Objective: objective, Scope: []string{"src/"}, After: []string{"#3, #4"}, Base: "release/1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsListedAsLeftOutIsNotInTheScope(t *testing.T) {
	got := need.Parse("### Scope\nIn scope:\n* **README.md**\n* src/\n\nDo not touch:\n- deploy/")
	if diff := cmp.Diff(need.Need{Scope: []string{"**README.md**", "src/"}, NonGoals: []string{"deploy/"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTextInBoldEndsNoSectionThatItBelongsTo(t *testing.T) {
	got := need.Parse("**Objective:**\n**Make it fast**\n**Scope:**\n**README.md**\ndocs/")
	if diff := cmp.Diff(need.Need{Objective: "**Make it fast**", Scope: []string{"**README.md**", "docs/"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestProofsAreFoundWhereverTheyAreNamed(t *testing.T) {
	for item, want := range map[string][]string{
		"proof:unit, `proof:lint` and proof:e2e": {"proof:unit", "proof:lint", "proof:e2e"},
		"Proof: it boots, and stays up":          {"Proof: it boots, and stays up"},
		"proof: it boots":                        {"Proof: it boots"},
		"It boots (`proof:boot`)":                {"It boots (`proof:boot`)", "proof:boot"},
		"Proofs: unit, lint":                     {"proof:unit", "proof:lint"},
		"proof:unit, It idles out":               {"proof:unit", "It idles out"},
		"proof:unit and it idles out":            {"proof:unit", "it idles out"},
		"proof:":                                 {"proof:"},
	} {
		if got := need.Parse("### Verification\n- " + item).Verification; !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", item, got, want)
		}
	}
}

const file = "objective: Stream.\nscope:\n  - src/\n  - domain: proxy\nverification: [proof:unit]\nnon_goals: Speed\nafter: [3]\nbase: 1.10\n"

func TestANeedFileBecomesAnIssue(t *testing.T) {
	title, body, err := need.FromYAML([]byte("\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")))
	want := need.Need{
		Objective: "Stream.", Scope: []string{"`src/`", "`domain: proxy`"}, Verification: []string{"proof:unit"},
		NonGoals: []string{"Speed"}, After: []string{"3"}, Base: "1.10",
	}
	if diff := cmp.Diff(want, need.Parse(body)); err != nil || title != "Stream." || diff != "" {
		t.Errorf("%q, %v:\n%s", title, err, diff)
	}
	for text, want := range map[string]string{"scoop: a": `did you mean "scope"`, "after: #3": "bare numbers", "": "no keys", "scope: [a": "line 1"} {
		if _, _, err := need.FromYAML([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, body := range spellings {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		n := need.Parse(body)
		for _, item := range slices.Concat(n.Scope, n.Verification, n.After) {
			if item == "" || strings.ContainsAny(item, "\r\n") {
				t.Errorf("the item %q", item)
			}
		}
	})
}

func FuzzFromYAML(f *testing.F) {
	f.Add([]byte(file))
	f.Fuzz(func(t *testing.T, data []byte) {
		if title, _, _ := need.FromYAML(data); strings.Contains(title, "\n") {
			t.Errorf("the title %q", title)
		}
	})
}
