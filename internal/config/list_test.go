package config_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"landfall/internal/config"
)

func TestAListIsReadAsItWasMeant(t *testing.T) {
	const two = "deploy/|secrets/"
	for typed, want := range map[string]string{
		"deploy/, secrets/":                               two,
		"deploy/,secrets/,":                               two,
		"deploy/; secrets/ # both":                        two,
		"deploy/ secrets/":                                two,
		`"deploy/, secrets/"`:                             two,
		`"[deploy/, secrets/]"`:                           two,
		`"deploy/\nsecrets/"`:                             two,
		"“deploy/”, “secrets/”":                           two,
		"[deploy/ secrets/]":                              two,
		`["deploy/, secrets/"]`:                           two,
		"\n    deploy/\n    secrets/":                     two,
		"\n    -deploy/\n    -secrets/":                   two,
		"\n    – deploy/\n    – secrets/":                 two,
		"\n    - deploy/\n      secrets/":                 two,
		"\n    - deploy/\n      - secrets/":               two,
		"\n    - deploy/, secrets/":                       two,
		"\n    - deploy/,\n    - secrets/":                two,
		"|\n    deploy/\n\n    # more\n    secrets/":      two,
		"|-\n    - deploy/ # ours\n    - 'secrets/'":      two,
		">\n    deploy/\n    secrets/":                    two,
		"-deploy/":                                        "deploy/",
		"\n    deploy\n    secrets":                       "deploy|secrets",
		"deploy, secrets":                                 "deploy|secrets",
		"a.{b,{c,d}}, e[, ]f":                             "a.{b,{c,d}}|e[, ]f",
		"go.mod go.sum":                                   "go.mod|go.sum",
		"src/**/*.{a,b}, docs/** 1.10":                    "src/**/*.{a,b}|docs/**|1.10",
		`"My Docs/"`:                                      "My Docs/",
		"My Docs/a.md, b.md":                              "My Docs/a.md|b.md",
		"[My Docs/, Ann's file.md]":                       "My Docs/|Ann's file.md",
		"\n    - docs/User Guide.md\n    - -x\n    - a#b": "docs/User Guide.md|-x|a#b",
		`["a, b.txt", 'go.mod old', "-a # b"]`:            "a, b.txt|go.mod old|-a # b",
		"deploy secrets":                                  `write ["deploy secrets"] for one, or [deploy, secrets] for several`,
		"\n    - deploy, secrets":                         `:3: waves.protected: "deploy, secrets" could be one item or several`,
	} {
		cfg, err := config.Parse("f.yml", []byte("waves:\n  protected: "+typed+"\n  attempts: 2\n"))
		if got := strings.Join(cfg.Waves.Protected, "|"); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestAPathWithASpaceOpensAsOneAndBothReadingsAreNamed(t *testing.T) {
	for typed, want := range map[string]string{
		"My Docs/":                  `write ["My Docs/"] for one, or [My, Docs/] for several. It is read as ["My Docs/"]`,
		"docs/User Guide.md":        `It is read as ["docs/User Guide.md"]`,
		"\n    - Acme, Inc/":        `It is read as ["Acme, Inc/"]`,
		"\n    - Node.js Examples/": `It is read as ["Node.js" "Examples/"]`,
		`["My Docs/"]`:              "",
		"\n    - My Docs/":          "",
		"deploy/ go.mod":            "",
	} {
		r, err := config.Resolve(config.Source{Name: "f.yml", Data: []byte("waves:\n  protected: " + typed)})
		if got := strings.Join(r.Origins.Doubts(), "\n"); err != nil || !strings.HasSuffix(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", typed, got, err, want)
		}
	}
}

// textLists finds every list of texts in the config, as its keys and the way to its value.
func textLists(t reflect.Type, keys []string, found func(keys []string)) {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			textLists(field.Type, append(keys[:len(keys):len(keys)], field.Tag.Get("yaml")), found)
		}
	case reflect.Map:
		textLists(t.Elem(), append(keys[:len(keys):len(keys)], "name"), found)
	case reflect.Slice:
		if t.Elem().Kind() == reflect.String {
			found(keys)
		}
	}
}

func TestEveryListTakesItsItemsInOneValue(t *testing.T) {
	count := 0
	textLists(reflect.TypeFor[config.Config](), nil, func(keys []string) {
		count++
		read := func(value string) string {
			text := strings.Join(keys, ": {") + ": " + value + strings.Repeat("}", len(keys)-1)
			cfg, err := config.Parse("f.yml", []byte(text))
			return fmt.Sprintf("%#v %v", cfg, err)
		}
		if want := read("[one, two]"); read(`"one, two"`) != want || read(`"- one\n- two"`) != want || read("one") == want {
			t.Errorf("%s does not read two items in one value", strings.Join(keys, "."))
		}
	})
	if count < 7 {
		t.Errorf("only %d lists were found", count)
	}
}
