package surface_test

import (
	"slices"
	"strings"
	"testing"

	"landfall/internal/config"
	"landfall/tags/internal/manifest"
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
		Own:      func() (manifest.Own, error) { return manifest.Own{Names: []string{"My_App"}}, nil },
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
	{"pubspec.yaml", "name: app\nversion: §+7\n"},
	{"Cargo.lock", "version = 3\n[[package]]\nname = \"a\"\nversion = \"1.0.0\"\n[[package]]\nname = \"my-app\"\nversion = \"§\"\n" +
		"[[package]]\nname = \"my-app\"\nversion = \"1.0.0\"\nsource = \"registry+x\"\n"},
	{"uv.lock", "version = 1\n[[package]]\nname = \"my-app\"\nversion = \"§\"\nsource = { editable = \".\" }\n" +
		"[package.metadata]\nversion = \"1.0.0\"\n[[package]]\nname = \"z\"\nversion = \"1.0.0\"\nsource = { registry = \"x\" }\n"},
	{"package-lock.json", `{"version": "§", "packages": {"": {"version": "§"}, "node_modules/a": {"version": "1.0.0"}}}`},
	{"Gemfile.lock", "PATH\n  remote: .\n  specs:\n    app (§)\n      rack (1.0.0)\n"},
	{"pom.xml", "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><project><name>caf\xe9</name><parent><version>1.0.0</version></parent>" +
		"<!-- <version>1.0.0</version> --><version>\n §\n</version>" +
		"<dependencies><dependency><version>1.0.0</version></dependency></dependencies></project>"},
	{"pom.xml", "<project><version>${revision}</version><properties><revision>§</revision></properties></project>"},
	{"ui/pom.xml", "<project><parent><groupId>org.acme</groupId><version>§</version></parent></project>"},
	{"App.csproj", "\ufeff<Project><ItemGroup><PackageReference><Version>1.0.0</Version></PackageReference></ItemGroup>\r\n" +
		"<PropertyGroup><LangVersion>1.0.0</LangVersion><Version>§</Version></PropertyGroup></Project>"},
	{"mix.exs", "# version: \"1.0.0\"\n[app: :a, version: \"§\", elixir: \"~> 1.0.0\"]"},
	{"mix.exs", "@otp_version \"1.0.0\"\n@version \"§\"\n[version: @version]"},
	{"setup.py", "min_version = '1.0.0'\nsetup(name='a', python_version='1.0.0',\n    version='§')"},
	{"setup.py", "VERSION = \"§\"\nsetuptools.setup(\n    version=VERSION,\n)"},
	{"build.gradle", "plugins {\n  id 'x' version '1.0.0'\n}\n// version '1.0.0'\ntool {\n  version '1.0.0'\n}\nversion '§'\n"},
	{"build.gradle.kts", "allprojects {\n    group = \"a\"\n    version = \"§\"\n}\n"},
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

func TestAVersionFileIsReadAndSetWhereItIsASurface(t *testing.T) {
	next, _ := version.Parse("2.0.0")
	files := append(slices.Clone(cases), []struct{ file, text string }{
		{"VERSION", "\ufeff# the release\r\nv§ \r\n"},
		{"CMakeLists.txt", "cmake_minimum_required(VERSION 1.0.0)\n" +
			"project(a\n  DESCRIPTION \"(x) VERSION 1.0.0\" # VERSION 1.0.0\n  VERSION § LANGUAGES C)"},
		{"CMakeLists.txt", "set(V \"§\")\nPROJECT(a VERSION ${V})"},
		{"Directory.Build.props", "<Project><PropertyGroup><VersionPrefix>§</VersionPrefix><VersionSuffix/></PropertyGroup></Project>"},
	}...)
	for _, c := range files {
		if c.file != "VERSION" && (!manifest.Is(c.file) || manifest.IsLock(c.file)) {
			continue
		}
		file, data := version.File{Path: c.file}, []byte(strings.ReplaceAll(c.text, "§", "1.9.0"))
		got, err := surface.SetVersion(file, data, next)
		if want := strings.ReplaceAll(c.text, "§", "2.0.0"); err != nil || string(got) != want || file.Read(data).Text != "1.9.0" {
			t.Errorf("%s reads as %q: %v\n got %q\nwant %q", c.file, file.Read(data).Text, err, got, want)
		}
	}
}

func TestWhatIsNotTheProjectsOwnOrAlreadyAgreesStays(t *testing.T) {
	for file, text := range map[string]string{
		"yarn.lock":      "a@^1:\n  version \"1.0.0\"\n",
		"pnpm-lock.yaml": "version: 1.0.0\n",
		"poetry.lock":    "[[package]]\nname = \"a\"\nversion = \"1.0.0\"\n",
		"pubspec.yaml":   "version: 2.0.0+7\n",
		"README.md":      "Current release: v2.00.0\n",
		"pom.xml":        "<project><groupId>acme</groupId><parent><groupId>spring</groupId><version>1.0.0</version></parent></project>",
	} {
		if got, err := surface.Check(file, []byte(text), truth("main")); err != nil || string(got.Mended) != text || len(got.Faults) > 0 {
			t.Errorf("%s: %v %+v", file, err, got)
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
	want := "a\r\n<!-- highlights:start -->\r\n- **New:** ui: stream\r\n" +
		"- **Fixed:** keep &lt;!-- highlights:end --&gt; &#64;all\r\n<!-- highlights:end -->b"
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
