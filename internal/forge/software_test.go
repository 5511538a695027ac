package forge_test

import (
	"fmt"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/golden"
)

func TestAVersionIsReadAsForgesGiveIt(t *testing.T) {
	for text, want := range map[string]string{
		"1.23.8":                            "Gitea 1.23.8 lacks dispatch",
		"1.24.0-rc0":                        "Gitea 1.24.0",
		"1.26.0+dev-489-gc9a038bc4e":        "Gitea 1.26.0",
		"v1.25":                             "Gitea 1.25.0",
		"development":                       "Gitea",
		"7123456":                           "Gitea",
		"":                                  "Gitea",
		"7.0.15+gitea-1.21.11":              "Forgejo 7.0.15 lacks dispatch",
		"11.0.1+gitea-1.22.0":               "Forgejo 11.0.1",
		"14.0.0-103-5e0b41b3~gitea-1.22.0":  "Forgejo 14.0.0",
		"13.0.2":                            "Forgejo 13.0.2",
		"unknown-build+gitea-1.22.0 (lite)": "Forgejo",
	} {
		software := forge.ParseSoftware(text)
		got := software.String()
		if software.Lacks(forge.FeatureDispatch) {
			got += " lacks dispatch"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestDocsStateTheOldestVersions(t *testing.T) {
	var table strings.Builder
	table.WriteString("| For | Gitea | Forgejo |\n|---|---|---|\n")
	for _, f := range forge.Features() {
		fmt.Fprintf(&table, "| %s | %s | %s |\n", f.Name, f.Gitea, f.Forgejo)
	}
	golden.Section(t, "../../docs/setup.md", "versions", table.String())
}
