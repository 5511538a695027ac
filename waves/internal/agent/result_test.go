package agent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"landfall/waves/internal/agent"
)

func read(t *testing.T, text string) (agent.Result, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "result.json")
	err := os.WriteFile(path, []byte(text), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return agent.ReadResult(path)
}

func TestAResultAsAgentsWriteItReadsAsTheCleanOne(t *testing.T) {
	const clean = `{"title": "feat: stream", "summary": "Done", "question": "LRU?", "paths": ["a.md"],
"usd": 0.42, "tokens": 48000, "limit": {"resets_at": "2026-03-02T15:00:00Z"},
"plan": [{"title": "Print", "objective": "O", "scope": ["src/"], "verification": ["proof:unit"], "after_items": [1]}]}`
	want := agent.Result{
		Title: "feat: stream", Summary: "Done", Question: "LRU?", Paths: []string{"a.md"},
		Usage: agent.Usage{USD: new(0.42), Tokens: new(int64(48000))},
		Limit: &agent.Limit{ResetsAt: time.Date(2026, 3, 2, 15, 0, 0, 0, time.UTC)},
		Plan: []agent.PlanItem{
			{Title: "Print", Objective: "O", Scope: agent.List{"src/"}, Verification: agent.List{"proof:unit"}, AfterItems: []int{1}},
		},
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for form, text := range map[string]string{
		"clean":                 clean,
		"byte-order mark, CRLF": "\ufeff" + with("\n", "\r\n") + "\r\n",
		"UTF-16":                "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"fenced":                "```json\n" + clean + "\n```\n",
		"lone texts":            with(`["a.md"]`, `"a.md"`, `["src/"]`, `"src/"`),
		"other numbers":         with("0.42", `"0.42"`, "48000", "4.8e4"),
		"Unix time":             with(`"2026-03-02T15:00:00Z"`, "1772463600"),
		"another zone":          with("15:00:00Z", "16:00:00+01:00"),
		"an unknown key":        with(`"usd"`, `"mood": [1], "usd"`),
		"a title of two lines":  with("feat: stream", ` feat:\n stream\n`),
	} {
		got, err := read(t, text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
}

func TestNothingSaidIsAnEmptyResult(t *testing.T) {
	for _, text := range []string{"", " \n", "{}", "null", `{"usd": null, "tokens": null, "limit": null, "paths": null, "question": " "}`} {
		got, err := read(t, text)
		if diff := cmp.Diff(agent.Result{}, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestABrokenResultNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"title\": \"a\",\n}":          "line 3",
		`{"title": "cut`:                   "unexpected end",
		"{} {}":                            "after top-level value",
		"[]":                               "it is a JSON array",
		`{"title": 3}`:                     "title cannot be a JSON number",
		`{"paths": [1]}`:                   "paths cannot be",
		`{"usd": -1}`:                      "usd must be a number from 0",
		`{"usd": "$1"}`:                    "number",
		`{"tokens": 1e999}`:                "tokens must be a number from 0",
		`{"limit": {"resets_at": "soon"}}`: "limit.resets_at must be a time",
		strings.Repeat(" ", 300<<10):       "larger than 256 kB",
	} {
		_, err := read(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "Write it again") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
	_, err := agent.ReadResult(t.TempDir())
	if err == nil {
		t.Error("a folder was read")
	}
}

func TestALineIsShortAndPlainAndHoldsNoHalfWord(t *testing.T) {
	filler := strings.Repeat("word ", 58)
	for text, want := range map[string]string{
		" a\n\tb\x07\x00 ":             "a b",
		"\x1b[1;31mred\x1b[0m \x1b[":   "red",
		filler + "secret-0123456789ab": filler + "…",
	} {
		if got := agent.Line(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
