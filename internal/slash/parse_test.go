package slash_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"landfall/internal/slash"
)

func commands(body string) []string {
	var found []string
	for _, line := range slash.Parse(body, func(name string) bool { return slices.Contains([]string{"admit", "dispatch", "cancel"}, name) }) {
		found = append(found, line.String())
	}
	return found
}

type labelled struct {
	Body     string
	Commands []string
}

func cases(t testing.TB) []labelled {
	t.Helper()
	var file struct{ Cases []labelled }
	data, err := os.ReadFile("../../testdata/cases/commands.json")
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return file.Cases
}

func TestOnlyALineOfPlainProseIsACommand(t *testing.T) {
	all := cases(t)
	for _, body := range []string{
		"Looks right.\n/admit", "\ufeff/admit", "\u00a0/admit\u00a0", "```\ncode\n```\n/admit", "> Shall we?\n\n/admit",
		"/admit\n---\nsent from a phone",
		"<details>log</details>\n\n/admit", "- checked the scope\n/admit", "/admit\n/ cancel", "\t/admit",
	} {
		all = append(all, labelled{body, []string{"admit"}})
	}
	for _, unit := range []string{"[a](", "> ", "1. ", "*a_ "} { // a whole Markdown parser takes minutes over each
		all = append(all, labelled{strings.Repeat(unit, slash.MaxBody/5) + "\n\n/admit", []string{"admit"}})
	}
	for _, body := range []string{
		"Try:\n\n    /cancel", "> Type\n/cancel", "- /cancel", "`a\n/cancel\nb`", "```\n/cancel", "<pre>\n\n/cancel\n\n</pre>", "a <!--\n/cancel\n-->",
		"<blockquote>\n\n/cancel\n\n</blockquote>", "//cancel", "/cancel/now", "1. Type\n   ```\n   /cancel\n   ```",
		"/cancel\n" + strings.Repeat("x", slash.MaxBody),
		strings.Repeat("> ", 20) + "/cancel", strings.Repeat("- ", 20) + "/cancel", "*/cancel*", "[/cancel](a)",
		"[a](b \"\n/cancel\n\")", "[a]: b \"\n/cancel\n\"", "![a\n/cancel\nb](c)",
	} {
		all = append(all, labelled{Body: body})
	}
	for _, c := range all {
		if got := commands(c.Body); !slices.Equal(got, c.Commands) {
			t.Errorf("%.60q: got %q, want %q", c.Body, got, c.Commands)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases(f) {
		f.Add(c.Body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, command := range commands(body) {
			if name, _, _ := strings.Cut(command, " "); !strings.Contains(strings.ToLower(strings.ReplaceAll(body, "\ufeff", "")), "/"+name) {
				t.Fatalf("%q was not typed", command)
			}
		}
		if got := commands("> " + strings.NewReplacer("\n", "\n> ", "\r", "\r> ").Replace(body)); got != nil {
			t.Fatalf("quoted text gives %q", got)
		}
	})
}
