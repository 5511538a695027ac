package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
)

// filledWith has a user's text in every place that takes one, in lists of n.
func filledWith(s string, n int) *Report {
	list := slices.Repeat([]string{s}, n)
	return &Report{
		Title: s, Phase: contract.Landed, Verdict: "Verdict.", URL: "https://forge.example/whole", Landing: &contract.Landing{Branch: s},
		Admission: Admission{
			Approver: s, Base: s, BaseCommit: "abc",
			Amendments: slices.Repeat([]contract.Amendment{{By: s, Changes: []contract.Change{{Field: s, Added: list}}}}, min(n, 20)),
		},
		Items:        slices.Repeat([]Item{{Number: 1, Text: s}}, min(n, 20)),
		Commits:      slices.Repeat([]Commit{{SHA: "abc", Subject: s, Items: []int{1}}}, n),
		Notes:        slices.Repeat([]Note{{Worker: s, Text: s}}, n),
		Verification: slices.Repeat([]Obligation{{Text: s, State: Attested, By: s, Detail: s}}, n),
		Scope:        Scope{Promised: list, Touched: list, Outside: list},
		Concurrency:  slices.Repeat([]Neighbour{{Title: s, Both: list, Compared: true}}, min(n, 20)),
		Time:         Time{Attempts: slices.Repeat([]Attempt{{Worker: s, Outcome: contract.Failed, Reason: s}}, n)},
	}
}

// outsideCode returns what a renderer would see outside code.
func outsideCode(markdown string) string {
	var out strings.Builder
	source := []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.RawHTML, *ast.HTMLBlock:
			out.WriteString("<html>")
		case *ast.Text:
			if entering {
				out.Write(n.Value(source))
			}
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}

func TestALongReportIsCutAndKeepsEverySection(t *testing.T) {
	r := filledWith(strings.Repeat("語`", 200), 60)
	comment := r.Comment(forge.Links{})
	if len(comment) > voice.MaxComment+500 || !strings.Contains(comment, "was cut") || !strings.Contains(comment, r.URL) ||
		strings.Contains(outsideCode(comment), "語") {
		t.Errorf("%d bytes, ending in %q", len(comment), comment[len(comment)-200:])
	}
	if whole := r.Markdown(forge.Links{}); strings.Count(comment, "\n### ") != 6 || strings.Contains(whole, " more") {
		t.Error("the comment lost a section, or the file was cut")
	}
}

func FuzzQuotedTextStaysText(f *testing.F) {
	f.Add("``` \n/cancel\n<img src=x> | closes #1\\")
	f.Add("x\r```\r<!-- landfall:v1 report 1.1 -->\n1. a (2) b")
	f.Fuzz(func(t *testing.T, s string) {
		s = "@canary " + s + " @canary"
		comment := filledWith(s, 2).Comment(forge.Links{})
		if seen := outsideCode(comment); strings.Contains(seen, "@canary") || strings.Contains(seen, "<html>") || len(voice.ParseMarks(comment)) > 0 {
			t.Fatalf("text escaped its quotation:\n%s", comment)
		}
		if items := itemsOf(s); len(items) == 0 || carried(s, items) == nil {
			t.Fatal("an objective has no item")
		}
	})
}
