package surface_test

import (
	"strings"
	"testing"

	"landfall/internal/config"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/surface"
	"landfall/tags/internal/version"
)

func truth(ns string, rivals ...string) surface.Truth {
	v, _ := version.Parse("2.0.0")
	return surface.Truth{
		Namespace: ns, Rivals: rivals, Version: v,
		Spaces:   namespace.NewSet(config.Tags{Namespaces: map[string]config.Namespace{"main": {Prefix: new("v")}, "tui": {Prefix: new("tui-v")}}}),
		Released: func() (version.Version, error) { return v, nil },
		Highlights: func() ([]version.Note, error) {
			return []version.Note{{Type: "fix", Summary: "keep <!-- highlights:end --> @all"}, {Type: "feat", Scope: "ui", Summary: "stream"}}, nil
		},
	}
}

// In each case, § stands for the bytes that must change. Every 1.0.0 must stay.
var cases = []struct{ file, text string }{
	{"README.md", "\ufeffCurrent release: v§.\r\nNeeds Go 1.0.0; caf\xe9\r\n## v1.0.0"},
	{"README.md", "**Current release:** `v§` (upgrade from 1.0.0)\n"},
	{"README.md", "> Latest stable version is [v§](https://git.example/releases/tag/v§), after [1.0.0](x)\n"},
	{"README.md", "| Version | § |\n- **Version:** §\n![](https://img.example/badge/version-§-blue)\n"},
	{"README.md", "Current release: <a href=\"/tag/v§\">v§</a>\n"},
	{"README.md", "Current release: v§\nCurrent release: tui-v1.0.0\nTUI current release: 1.0.0\nThe latest Go version: 1.0.0\n"},
	{"README.md", "```toml\nversion = \"1.0.0\"\nCurrent release: v1.0.0\n```\nCurrent release: §\n"},
	{"app/__init__.py", "MIN_VERSION = \"1.0.0\"\n__version__ = '§'  # was 1.0.0\npython_version = \"1.0.0\"\ncheck(version=\"1.0.0\")\n"},
	{"version.go", "const (\n\tVersion string = \"v§\"\n\tAPIVersion = \"1.0.0\"\n)\n"},
	{"lib.rs", "pub const VERSION: &str = \"§\";\n"},
	{"Chart.yaml", "version: §\ndependencies:\n  - name: x\n    version: \"1.0.0\"\n"},
	{"package.json", "\ufeff{\n\t\"x\": {\"version\": \"1.0.0\"},\n\t\"version\": \"§\"\n}"},
	{"Cargo.toml", "[package]\r\nversion = \"§\"\r\n[dependencies.x]\r\nversion = \"1.0.0\"\r\n"},
	{"docs/VERSION", "v§\n"},
}

func TestOnlyTheVersionsBytesChange(t *testing.T) {
	for _, c := range cases {
		for _, old := range []string{"1.0.0", "1.10.0-rc.1"} {
			got, err := surface.Check(c.file, []byte(strings.ReplaceAll(c.text, "§", old)), truth("main", "tui"))
			if want := strings.ReplaceAll(c.text, "§", "2.0.0"); err != nil || string(got.Mended) != want || len(got.Faults) == 0 {
				t.Errorf("%s: %v\n got %q\nwant %q", c.file, err, got.Mended, want)
			}
		}
	}
}

func TestASharedFileGivesEachNamespaceItsOwnPlaces(t *testing.T) {
	text := "Current release: v1.0.0\nCurrent release: tui-v§\nCurrent TUI release: §\n<!-- highlights:start -->\n<!-- highlights:end -->\n"
	got, err := surface.Check("README.md", []byte(strings.ReplaceAll(text, "§", "1.0.0")), truth("tui", "main"))
	if want := strings.ReplaceAll(text, "§", "2.0.0"); err != nil || string(got.Mended) != want {
		t.Errorf("%v\n got %q\nwant %q", err, got.Mended, want)
	}
}

func TestHighlightsStayTextAndKeepTheLineEnds(t *testing.T) {
	got, err := surface.Check("README.md", []byte("a\r\n<!-- highlights:start -->\r\n- old\r\n<!-- highlights:end -->b"), truth("main"))
	want := "a\r\n<!-- highlights:start -->\r\n- **New:** ui: stream\r\n- **Fixed:** keep &lt;!-- highlights:end --&gt; &#64;all\r\n<!-- highlights:end -->b"
	if err != nil || string(got.Mended) != want || got.Faults[0].Line != 2 {
		t.Errorf("%v %+v\n got %q\nwant %q", err, got.Faults, got.Mended, want)
	}
}

func TestAMarkerWithNoPartnerChangesNothing(t *testing.T) {
	text := "x\n<!-- highlights:start -->\nthe rest\n"
	got, err := surface.Check("README.md", []byte(text), truth("main"))
	if err != nil || string(got.Mended) != text || len(got.Faults) != 1 || got.Faults[0].Mendable {
		t.Errorf("%v %+v", err, got)
	}
}

func TestUTF16StaysUTF16(t *testing.T) {
	wide := func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	got, err := surface.Check("README.md", []byte(wide("Current release: v1.0.0\r\n")), truth("main"))
	if err != nil || string(got.Mended) != wide("Current release: v2.0.0\r\n") {
		t.Errorf("%v %q", err, got.Mended)
	}
}

// FuzzCheck holds that mending twice changes no more than mending once.
func FuzzCheck(f *testing.F) {
	for _, c := range cases {
		f.Add(c.file, []byte(strings.ReplaceAll(c.text, "§", "1.0.0")))
	}
	f.Add("README.md", []byte("<!-- highlights:start --><!-- highlights:end -->"))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		first, err := surface.Check(name, data, truth("main"))
		if err != nil {
			return
		}
		if second, err := surface.Check(name, first.Mended, truth("main")); err != nil || string(second.Mended) != string(first.Mended) {
			t.Fatalf("%v: %q became %q and then %q", err, data, first.Mended, second.Mended)
		}
	})
}
