package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
)

func TestItemsAsPeopleNumberThem(t *testing.T) {
	for objective, want := range map[string]string{
		"Do this:\r\n1. Stream\r\n   answers\r\n2) Time out\r\n   1. nested\r\n\r\nThanks.": "1 Stream answers|2 Time out 1. nested",
		"1. a\n1. b\n1. c": "1 a|2 b|3 c",
		"2. a\n\n4. b":     "2 a|4 b",
		"- [ ] a\n- [x] b": "1 a|2 b",
		"- 1. a\n- 2. b":   "1 a|2 b",
		"Please (1) stream, and (2) time out (5).": "1 stream|2 time out (5).",
		"(1) stream; (2) call f(3) twice (3) log":  "1 stream|2 call f(3) twice|3 log",
		"First 1) this then 2) that":               "1 this|2 that",
		"Fix grep (1) usage in v1.2":               "1 Fix grep (1) usage in v1.2",
		"Fix it:\n```\n1. output\n```\n- a\n* b\n": "1 a|2 b",
	} {
		var got []string
		for _, item := range itemsOf(objective) {
			got = append(got, fmt.Sprint(item.Number, " ", item.Text))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q gives %q, want %q", objective, got, want)
		}
	}
}

func TestTrailersTieCommitsToItems(t *testing.T) {
	items := itemsOf("1. a\n2. b\n3. c")
	for trailer, want := range map[string][]int{
		"Wave-Item: 2": {2}, "wave-item:3\r\nWave-Item: #1\r\n": {1, 3}, "Wave-Items: 1, 2 and 3": {1, 2, 3}, "Wave-Item: 2-9": {2, 3},
		"Wave-Item: 1 (not 2)": {1}, "Wave-Item: 12": {}, "See Wave-Item: 2": {},
	} {
		if got := carried("Subject\n\n"+trailer, items); !slices.Equal(got, want) {
			t.Errorf("%q carries %v, want %v", trailer, got, want)
		}
	}
}

func TestAProofIsWhatItsStatusesSay(t *testing.T) {
	for history, want := range map[string]State{
		"": NotRun, "pending": NotRun, "warning": NotRun, "success": Passed, "success pending": Passed,
		"success failure": Failed, "error": Failed, "failure success": Flaky,
	} {
		statuses := []forge.Status{{Context: "landfall/proof/unit2", State: forge.Success}}
		for state := range strings.FieldsSeq(history) {
			statuses = append(statuses, forge.Status{Context: "landfall/proof/unit", State: forge.State(state)})
		}
		o := Obligation{State: NotRun}
		if o.weigh(statuses, "landfall/proof/unit", "abc"); o.State != want {
			t.Errorf("%q gives %s, want %s", history, o.State, want)
		}
	}
}

// lived makes a contract from phases and the seconds at which they began.
func lived(life string) *contract.Contract {
	c := &contract.Contract{}
	for step := range slices.Chunk(strings.Fields(life), 2) {
		after, _ := time.ParseDuration(step[1] + "s")
		c.Enter(contract.Phase(step[0]), time.Unix(1000, 0).Add(after), "", "")
	}
	c.Wave().AdmittedAt = c.Checkpoints[0].At
	return c
}

func TestWhoRanBeside(t *testing.T) {
	wave := lived("queued 0 building 10 queued 20 building 30 review 40 landed 50")
	for life, want := range map[string]bool{
		"building 45": true, "building 5 cancelled 11": true, "approved 35 landed 36": true,
		"building 22 landed 28": false, "queued 0": false, "building 0 cancelled 10": false, "queued 0 building 50": false,
	} {
		if other := lived(life); beside(wave, other) != want || beside(other, wave) != want {
			t.Errorf("%s: want %v", life, want)
		}
	}
}

func TestTimeAndThroughputAreMeasuredOrADash(t *testing.T) {
	c := lived("queued 0 building 60 queued 100 building 130 review 3690")
	at := func(s int64) time.Time { return time.Unix(1000+s, 0) }
	c.Wave().Attempts = []contract.Attempt{
		{Number: 1, Route: "cloud", Started: at(60), Ended: at(100), Outcome: contract.Failed},
		{Number: 2, Route: "local", Started: at(130), Claimed: at(3590), Ended: at(3690), Outcome: contract.Succeeded, Units: 1250},
	}
	got := (&Report{Phase: c.Phase, Time: Reporter{}.timeOf(c)}).Markdown(forge.Links{})
	for _, want := range []string{"Queued 1m30s, building 1h, in review 0s", "throughput: 12.5 units/s", "| 1 | `cloud` | failed | 40s | – | – |"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

// stuffed has a user's text in every place that takes one, in lists of n.
func stuffed(s string, n int) *Report {
	list := slices.Repeat([]string{s}, n)
	return &Report{
		Title: s, Phase: contract.Landed, Verdict: "Verdict.", URL: "https://forge.example/whole", Landing: &contract.Landing{Branch: s},
		Admission: Admission{Approver: s, Base: s, BaseCommit: "abc", Amendments: slices.Repeat([]contract.Amendment{{By: s, Changes: []contract.Change{{Field: s, Added: list}}}}, min(n, 20))},
		Items:     slices.Repeat([]Item{{Number: 1, Text: s}}, min(n, 20)), Commits: slices.Repeat([]Commit{{SHA: "abc", Subject: s, Items: []int{1}}}, n),
		Notes: slices.Repeat([]Note{{Worker: s, Text: s}}, n), Verification: slices.Repeat([]Obligation{{Text: s, State: Attested, By: s, Detail: s}}, n),
		Scope: Scope{Promised: list, Touched: list, Outside: list}, Concurrency: slices.Repeat([]Neighbour{{Title: s, Both: list, Compared: true}}, min(n, 20)),
		Time: Time{Attempts: slices.Repeat([]Attempt{{Worker: s, Outcome: contract.Failed, Reason: s}}, n)},
	}
}

// live returns what a renderer would see outside code.
func live(markdown string) string {
	var out strings.Builder
	source := []byte(markdown)
	_ = ast.Walk(goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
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
	r := stuffed(strings.Repeat("語`", 200), 60)
	comment := r.Comment(forge.Links{})
	if len(comment) > voice.MaxComment+500 || !strings.Contains(comment, "was cut") || !strings.Contains(comment, r.URL) || strings.Contains(live(comment), "語") {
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
		comment := stuffed(s, 2).Comment(forge.Links{})
		if seen := live(comment); strings.Contains(seen, "@canary") || strings.Contains(seen, "<html>") || len(voice.ParseMarks(comment)) > 0 {
			t.Fatalf("text escaped its quotation:\n%s", comment)
		}
		if items := itemsOf(s); len(items) == 0 || carried(s, items) == nil {
			t.Fatal("an objective has no item")
		}
	})
}
