package config_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"landfall/internal/config"
)

func full(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/full.yml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse(t *testing.T, text string) config.Config {
	t.Helper()
	cfg, err := config.Parse(".landfall.yml", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return cfg
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := full(t)
	want := parse(t, clean)
	if route := want.Waves.Routes[0]; route.Lanes != 4 || route.Inputs["model"] != "large" ||
		want.Waves.IdleTimeout != 2*time.Hour || *want.Tags.Namespaces["tui"].Prefix != "tui-v" {
		t.Fatalf("read as %+v", want)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          string(wide),
		"no last newline": strings.TrimSpace(clean),
		"document marks":  "# Landfall\n---\n" + clean + "...\n",
		"pasted indents":  strings.ReplaceAll(clean, "\n  ", "\n\u00a0\u00a0"),
		"capitals":        strings.Replace(clean, "land: review", "land: Review", 1),
		"one value": strings.NewReplacer("[deploy/]", "deploy/", "[go.mod]", `.\go.mod`, `[master, "release/*"]`,
			"master, release/*").Replace(clean),
	} {
		if diff := cmp.Diff(want, parse(t, text)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAnEmptyFileGivesTheDefaults(t *testing.T) {
	for _, text := range []string{"", "\ufeff", "\r\n", "# nothing yet\n", "---\n", "converge:\n", "{}"} {
		if diff := cmp.Diff(config.Default(), parse(t, text)); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestABranchThatLooksLikeANumberKeepsItsSpelling(t *testing.T) {
	watched := parse(t, "converge: {branches: [1.10, '**']}").Converge
	if watched.Branches[0] != "1.10" || !watched.Watches("a/b", "master") || watched.Watches(config.LedgerBranch, "master") {
		t.Errorf("read as %+v", watched)
	}
}

func TestEachFaultNamesItsLineAndMend(t *testing.T) {
	for text, want := range map[string]string{
		"converge:\n  mentons: true\n":              `:2: unknown key "converge.mentons": did you mean "mentions"?`,
		"```yaml\nwaves: {land: auto}\n```\n":       "code fence",
		"waves:\n  land: auto\n```\n":               "code fence",
		"maintainers: [@ann]\n":                     "put that name in quotes",
		"converge:\n\tmentions: true\n":             ":2: YAML does not allow a tab",
		"converge:\n  mentions: maybe\n":            `:2: converge.mentions: "maybe" is not`,
		"converge:\n  branches: [a\n":               "this is not valid YAML",
		"waves:\n  land: always\n":                  `:2: waves.land: "always" is not one of review, auto`,
		"waves:\n  shared: [../x]\n":                `:2: waves.shared.0: "../x" leaves the repository`,
		"waves:\n  routes:\n    - name: a\n":        ":3: waves.routes.0: needs either a workflow or an assignee",
		"proofs:\n  unit: {retries: 1}\n":           ":2: proofs.unit: has no command",
		"tags: {auto: true}\ntags: {auto: false}\n": ":2: ",
		"- a\n":        ":1: the file takes keys with values",
		"x: 1\ny: 2\n": `:2: unknown key "y"`,
		"#" + strings.Repeat("x", config.MaxSize+2<<10): "is it the right file?",
	} {
		if _, err := config.Parse("f.yml", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(full(f))
	f.Add("waves: &a {routes: [*a], <<: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := config.Parse("f.yml", []byte(text))
		if fault, ok := errors.AsType[*config.Error](err); err != nil && (!ok || len(fault.Problems) == 0) {
			t.Fatalf("an error with no problem: %v", err)
		}
	})
}
