package version_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/tags/internal/version"
)

// Whatever a project's releases are called, their style keeps a version's meaning, and the next release is a later one.
func FuzzNext(f *testing.F) {
	for _, seed := range []string{
		"1.0.0 1.1.0-rc.1", "3.4 3.5 3.5a", "8_4_0 8_5_0", "4.1.0.CR2 4.1.0.Final", "1.2.3.4", "2025-12-30 2026-01-04.1", "25.04 25.10 26.04",
		"2026.1 2026.2.1", "1.0.0+7 1.0.1.dev0", "20260104", "41 42", "7 1.0", "7 8 8.1-rc.1", "3.5z", "3.5a 3.5.1b", "1.0.0.post1", "1.2.3.4-rc.1", "0",
		"2025-12-30 2026.1.2.3", "2025-12-30 2100.100.1", "1_0 1.1.0+7", "2026.3 2026.3.0.1", "1.0.Final 2", "20260302", "20990101.1", "01.2 1.3a 2",
		"2000-00-10", "2099-99-99",
	} {
		f.Add(seed)
	}
	now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, names string) {
		versions := sortedVersions(names)
		if len(versions) == 0 {
			return
		}
		var dated []version.Dated
		style, last := version.StyleOf(versions), versions[len(versions)-1]
		for _, v := range versions {
			dated = append(dated, version.Dated{Version: v, At: now})
			if again, _ := readVersion(style.Spell(v)); !again.Same(v) {
				t.Fatalf("%s is spelled %q", v.Written, style.Spell(v))
			}
		}
		for _, level := range []version.Level{version.Patch, version.Minor, version.Major} {
			next := style.Next(last, level)
			if calendar := version.CalendarOf(dated); !calendar.IsZero() {
				next = calendar.Next(last, level, style, now)
			}
			if next.IsZero() || next.Compare(last) <= 0 {
				t.Errorf("among %q, %s is followed at the level %v by %q", names, last.Written, level, next.Written)
			}
		}
	})
}

func readVersion(text string) (version.Version, bool) {
	if v, ok := version.Mend(text); ok {
		return v, true
	}
	return version.Count(text)
}

// sortedVersions leaves out what is near the limits of a name or a number, and so may have no successor.
func sortedVersions(names string) (versions []version.Version) {
	for name := range strings.FieldsSeq(names) {
		if v, ok := readVersion(name); ok && len(name) < 20 {
			versions = append(versions, v)
		}
	}
	slices.SortFunc(versions, version.Version.Compare)
	return versions
}
