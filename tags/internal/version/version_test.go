package version_test

import (
	"regexp"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/tags/internal/version"
)

var files = []struct{ path, pattern, content, want string }{
	{path: "VERSION", content: "1.2.3\n", want: "1.2.3"},
	{path: "VERSION", content: "\ufeff# the release\r\n\r\n  v1.2.3  \r\n", want: "1.2.3"},
	{path: "VERSION", content: "\xff\xfe1\x00.\x002\x00\r\x00\n\x00", want: "1.2.0"},
	{path: "VERSION", content: "unknown\n"},
	{path: "pkg/__init__.py", content: "import os\n__version__: str = '2.0.0rc1'\n", want: "2.0.0rc1"},
	{path: "package.json", content: `{"engines": {"version": "9.9.9"}, "version" : "1.0.0"}`, want: "1.0.0"},
	{path: "package.json", content: `{"dependencies": {"version": "9.9.9"}}`},
	{path: "package.json", content: `{"version": 3}`},
	{path: "pyproject.toml", content: "[tool.x]\nversion = \"9.9.9\"\n[project] # it\nversion='0.4.0' # c\n", want: "0.4.0"},
	{path: "pyproject.toml", content: "[tool.poetry]\r\nversion = \"0.5.0\"\r\n", want: "0.5.0"},
	{path: "pyproject.toml", content: "[project]\ndynamic = [\"version\"]\n[tool.x]\nversion = \"9.9.9\"\n"},
	{
		path:    "a/Cargo.toml",
		content: "[dependencies.x]\nversion = \"9.9.9\"\n[package]\nversion.workspace = true\n[workspace.package]\nversion = \"3.0.0\"\n",
		want:    "3.0.0",
	},
	{path: "v.go", pattern: `(const|var) Version = "(.+)"`, content: `var Version = "0.3.0"`, want: "0.3.0"},
	{path: "pom.xml", pattern: `<revision>(.+)</revision>`, content: "<revision>1.1-SNAPSHOT</revision>", want: "1.1.0-SNAPSHOT"},
	{path: "v.go", pattern: `(?m)^Version = (.+)$`, content: "\ufeffVersion = 'v0.3.0'\r\n", want: "0.3.0"},
	{path: "pubspec.yaml", content: "name: a\nversion: 1.0.0+7\n", want: "1.0.0+7"},
}

func TestFilesGiveTheirOwnVersion(t *testing.T) {
	for _, c := range files {
		file := version.File{Path: c.path}
		if c.pattern != "" {
			file.Pattern = regexp.MustCompile(c.pattern)
		}
		if got := file.Read([]byte(c.content)).Text; got != c.want {
			t.Errorf("%s %q gives %q, want %q", c.path, c.content, got, c.want)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, c := range files {
		f.Add(c.path, []byte(c.content))
	}
	f.Fuzz(func(t *testing.T, path string, data []byte) {
		v := version.File{Path: path}.Read(data)
		if again, ok := version.Mend(v.Text); ok == v.IsZero() || ok && !again.Same(v) {
			t.Fatalf("%q is not well-formed", v.Text)
		}
	})
}

func TestDevelopmentVersionsAreKnownInEverySpelling(t *testing.T) {
	for text, want := range map[string]bool{
		"1.0.0-dev": true, "1.0.0-dev.3": true, "1.0.0.dev0": true, "1.0.0.dev0+g1a2b": true,
		"1.0.0-SNAPSHOT": true, "1.0.0-rc.1-dev": true, "0.0.0": true,
		"1.0.0": false, "1.0.0-rc.1": false, "1.0.0-device": false, "1.0.0+dev": false,
	} {
		if v, ok := version.Parse(text); !ok || v.IsDevelopment() != want {
			t.Errorf("%s: read %t, development %t", text, ok, v.IsDevelopment())
		}
	}
}

func TestCommitsAskForTheirLevel(t *testing.T) {
	for message, want := range map[string]version.Level{
		"fix: x": version.Patch, "tidy up": version.Patch, "featured: x": version.Patch, "fix: x\n\nno BREAKING CHANGE: here": version.Patch,
		"Feat(ui): x": version.Minor, "Merge pull request 'feat: x' (#3) from a into b": version.Minor,
		"refactor(api)!: x": version.Major, "fix: x\r\n\r\nBREAKING-CHANGE: y": version.Major,

		"fix: x\n\n<details>\nBREAKING CHANGE: theirs\n* feat!: theirs\n</details>": version.Patch,
		"fix: x\n\n```\nBREAKING CHANGE: y\n```":                                    version.Patch,
		"fix: x\n\n> BREAKING CHANGE: y\n\n<!--\nBREAKING CHANGE: say what\n-->":    version.Patch,
		"fix: x\n\n~~~\nlog\n~~~\n\nBREAKING CHANGE: `y` is gone":                   version.Major,
		"Work (#4)\n\n* fix: a\n\n* feat!: drop xml":                                version.Major,
		"Work (#4)\n\n* fix: a\n\nBREAKING CHANGE: b":                               version.Major,
		"Work (#4)\r\n\r\n- feat(ui): a\r\n- note: b":                               version.Minor,
		"Work (#4)\n\n* feat!: drop xml\n\n* Revert \"feat!: drop xml\"":            version.Patch,
		"Work (#4)\n\nfix: a\n\nfeat!: drop xml":                                    version.Major,
		"Work (#4)\n\nFeature: prose, and\nfeat!: a wrapped line":                   version.Patch,
		"Revert \"feat!: drop xml\"":                                                version.Patch,
		"Merge pull request #3 from a/b\n\nfeat: x":                                 version.Minor,
		"✨ feat: x": version.Minor,
		"Squashed commit of the following:\n\ncommit 1a\nAuthor: A <a@example.com>\nDate:   Mon\n\n    feat!: x\n": version.Major,
	} {
		if got := version.NoteOf(forge.Commit{Message: message}).Level(); got != want {
			t.Errorf("%q asks for %s, want %s", message, got, want)
		}
	}
}

func TestAManifestThatDoesNotParseIsNamedWithItsLine(t *testing.T) {
	for name, content := range map[string]string{
		"package.json": "\ufeff{\r\n\"name\": \"a\"\r\n\"version\": \"1.0.0\"}",
		"Cargo.toml":   "[package]\nname = \"a\"\nversion = 1.0.0\n",
		"pom.xml":      "<project>\n<name>a\n</project>",
	} {
		if err := (version.File{Path: name}).Fault([]byte(content)); err == nil || !strings.HasPrefix(err.Error(), name+":3:") {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
