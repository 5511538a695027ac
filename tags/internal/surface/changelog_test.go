package surface_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/surface"
	"landfall/tags/internal/version"
)

func TestASectionIsNotHiddenInWhatAChangelogLeavesOpen(t *testing.T) {
	for _, text := range []string{"# Changelog\n<!-- open", "# Changelog\n```\nopen"} {
		if got, err := surface.AddSection([]byte(text), secondRelease()); err == nil || !strings.Contains(err.Error(), "left open") {
			t.Errorf("%q becomes %q: %v", text, got, err)
		}
	}
}

func secondRelease() surface.Section {
	name, _ := truth("main").Spaces.Read("v2.0.0")
	previous, _ := version.Parse("1.0.0")
	return surface.Section{Name: name, Previous: previous, Own: true, Date: "2026-03-02", Notes: "### Fixes\n\n- Mend it\n"}
}

// A changelog gains one stretch of text and loses no byte, and a second bump adds nothing.
func FuzzAddSection(f *testing.F) {
	for _, seed := range []string{
		"# Changelog\n\n## [Unreleased]\n\n## [1.0.0] - 2026-01-01\n\n- First\n\n[1.0.0]: https://forge.example\n",
		"\ufeffVersion 1.0.0\r\n=============\r\n\r\nFirst\r\n", "<a name=\"1.0.0\"></a>\n# v1.0.0\n```\n## 2.0.0\n```\n",
		"<!--\n## 2.0.0\n-->\n## 0.9.0\n## 1.0.0", "## tui-v3.0.0\n## app 1.0.0\n",
		"# Changelog\n<!-- open", "# Changelog\n```\nopen", "## 1.0.0 <!--\n-->", "# Changelog\rold", "## é1.0.0", "## [[1.0.0\n", "\ufeff## 1.0.0",
		"0\n\n\r",
	} {
		f.Add(seed)
	}
	section := secondRelease()
	f.Fuzz(func(t *testing.T, before string) {
		once, err := surface.AddSection([]byte(before), section)
		opens := strings.Contains(before, "<!--") || strings.Contains(before, "```") || strings.Contains(before, "~~~")
		if err != nil && !opens && utf8.ValidString(before) {
			t.Fatalf("%q is refused: %v", before, err)
		}
		if err != nil || strings.TrimSpace(before) == "" {
			return
		}
		if twice, err := surface.AddSection(once, section); err != nil || string(twice) != string(once) {
			t.Fatalf("%q becomes %q, and then %q: %v", before, once, twice, err)
		}
		kept := 0
		for kept < min(len(before), len(once)) && before[kept] == once[kept] {
			kept++
		}
		if utf8.ValidString(before) && !strings.HasSuffix(string(once[kept:]), before[kept:]) {
			t.Errorf("%q becomes %q", before, once)
		}
	})
}

func TestAChangelogGainsOneSectionAndKeepsTheRest(t *testing.T) {
	name, _ := namespace.Set{}.Read("v2.0.0")
	previous, _ := version.Mend("1.0.0")
	section := surface.Section{Name: name, Previous: previous, Own: true, Date: "2026-03-02", Notes: "### Fixes\n\n- a\n"}
	const notes = " - 2026-03-02\n\n### Fixes\n\n- a\n"
	// What stands between the § marks is added.
	for _, text := range []string{
		"§# Changelog\n\n## 2.0.0" + notes + "§",
		"# Changes\n\n\r§\n\n## 2.0.0" + notes + "§",
		"# Changes\n\nNo line end§\n\n## 2.0.0" + notes + "§",
		"# Changes\n\n## [Unreleased]\n\n- mine\n\n§## [2.0.0]" + notes + "\n§## [1.0.0] - 2020-01-01\n\n[1.0.0]: x\n",
		"## Unreleased\n\n§## 2.0.0" + notes + "\n§[Unreleased]: x\n",
		"\ufeff§# v2.0.0" + notes + "\n§# v1.0.0\n",
		"```\n## 2.0.0\n```\n<!--\n## 2.0.0\n-->\n\n§## Version 2.0.0" + notes + "\n§## Version 2.0.0-rc.1\n",
		"§2.0.0 - 2026-03-02\n==================\n\n### Fixes\n\n- a\n\n§1.0.0 (2020)\n=====\n",
		"§2.0.0 - 2026-03-02\n~~~~~~~~~~~~~~~~~~\n\n### Fixes\n\n- a\n\n§1.0.0\n~~~~~\n",
		"# Changes\n\n§## MyApp 2.0.0" + notes + "\n§## MyApp 1.0.0 (2020)\n",
		"## Unreleased\n\n### Django 2.0\n\n### 1.5x faster\n\n§## 2.0.0" + notes + "\n§## 1.0.0\n",
		"## 3.0.0 (planned)\n\n§## 2.0.0" + notes + "\n§## 2.0.0-rc.1\n\n## 1.0.0\n",
		"§## 2.0.0" + notes + "\n§## tui-v0.2.0\n\n## 1.0.0\n",
		"§## 2.0.0" + notes + "\n§<a name=\"1.0.0\"></a>\n## 1.0.0\n",
		"## 0.9.0\n\n## 1.0.0\n\n- old\n§\n## 2.0.0" + notes + "§",
		strings.ReplaceAll("# caf\xe9\n\n§## 2.0.0"+notes+"\n§## 1.0.0\n", "\n", "\r\n"),
	} {
		parts := strings.Split(text, "§")
		for _, before := range []string{parts[0] + parts[2], strings.Join(parts, "")} {
			if got, err := surface.AddSection([]byte(before), section); err != nil || string(got) != strings.Join(parts, "") {
				t.Errorf("%v\n got %q\nwant %q", err, got, strings.Join(parts, ""))
			}
		}
	}
}
