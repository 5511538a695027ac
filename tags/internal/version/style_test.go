package version_test

import (
	"strings"
	"testing"
	"time"

	"landfall/tags/internal/version"
)

// read takes versions, each with an optional "@" and the month of its commit.
func read(t *testing.T, texts string) (versions []version.Version, dated []version.Dated) {
	for text := range strings.FieldsSeq(texts) {
		text, month, _ := strings.Cut(text, "@")
		v, ok := readVersion(text)
		if !ok {
			t.Fatalf("%s is no version", text)
		}
		at, _ := time.Parse("2006-01", month) // most have none
		versions, dated = append(versions, v), append(dated, version.Dated{Version: v, At: at})
	}
	return versions, dated
}

func TestTheNextVersionKeepsToTheStyle(t *testing.T) {
	today := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	for before, want := range map[string]string{ // major, minor and patch
		"1.2.3":                         "2.0.0 1.3.0 1.2.4",
		"1.8.1 1.9":                     "2.0 1.10 1.9.1",
		"1.8 1.8.1":                     "2.0 1.9 1.8.2",
		"7.0 7.1 8.0.0 8.0.1":           "9.0.0 8.1.0 8.0.2",
		"1.0.0 1.1.0 1.2":               "2.0.0 1.3.0 1.2.1",
		"1.08 1.09 1.10":                "2.00 1.11 1.10.1",
		"3.5 3.5a 3.6":                  "4.0 3.7 3.6a",
		"3.6 3.6a":                      "4.0 3.7 3.6b",
		"4.1.9.Final":                   "5.0.0.Final 4.2.0.Final 4.1.10.Final",
		"1.2.3.0":                       "2.0.0.0 1.3.0.0 1.2.4.0",
		"8_9_1":                         "9_0_0 8_10_0 8_9_2",
		"9 10":                          "11 11 11",
		"1.0.0+10":                      "2.0.0 1.1.0 1.0.1",
		"18.0.0@2016-04 18.1.0@2016-09": "19.0.0 18.2.0 18.1.1",

		"2025.11.12 2026.01.04":         "2026.03.02 2026.03.02 2026.03.02",
		"2025.08.03 2025.11.12":         "2026.03.02 2026.03.02 2026.03.02",
		"2025.11.12 2026.1.4":           "2026.3.2 2026.3.2 2026.3.2",
		"2026.01.04 2026.03.02":         "2026.03.02.1 2026.03.02.1 2026.03.02.1",
		"2025-12-30 2026-01-04":         "2026-03-02 2026-03-02 2026-03-02",
		"20251230 20260104":             "20260302 20260302 20260302",
		"2025.10.0 2025.12.0 2025.12.1": "2026.3.0 2026.3.0 2026.3.0",
		"2026.01.0 2026.03.0":           "2026.03.1 2026.03.1 2026.03.1",
		"2025.1 2025.2 2025.3":          "2026.1 2026.1 2026.1",
		"2025.1.0 2026.1.0":             "2026.2.0 2026.2.0 2026.1.1",
		"25.9.0@2025-09 26.1.0@2026-01": "26.3.0 26.3.0 26.3.0",
	} {
		versions, dated := read(t, before)
		style, calendar, last := version.StyleOf(versions), version.CalendarOf(dated), versions[len(versions)-1]
		var got []string
		for _, level := range version.Levels() {
			next := style.Next(last, level)
			if !calendar.IsZero() {
				next = calendar.Next(last, level, style, today)
			}
			got = append(got, next.Written)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("after %s come %s, want %s", before, got, want)
		}
	}
}

func TestAFilesVersionIsSpelledAsTheTagsAre(t *testing.T) {
	for _, c := range []struct{ tags, file, want string }{
		{"", "1.2", "1.2.0"},
		{"", "2026.01.04", "2026.01.04"},
		{"1.7 1.8", "1.9.0", "1.9"},
		{"1.7.0", "1.8", "1.8.0"},
		{"2025.08.03", "2026.1.4", "2026.01.04"},
		{"1.0.0", "1.1.0-rc.1+5", "1.1.0-rc.1+5"},
	} {
		tags, _ := read(t, c.tags)
		file, _ := read(t, c.file)
		if got := version.StyleOf(tags).Spell(file[0]); got != c.want {
			t.Errorf("beside %q, %s is spelled %s, want %s", c.tags, c.file, got, c.want)
		}
	}
}

func TestADateKeepsTheZerosThatNoReleaseHasShown(t *testing.T) {
	versions := sortedVersions("2025-12-30")
	calendar := version.CalendarOf([]version.Dated{{Version: versions[0], At: time.Date(2025, 12, 30, 0, 0, 0, 0, time.UTC)}})
	next := calendar.Next(versions[0], version.Patch, version.StyleOf(versions), time.Date(2026, 1, 4, 0, 0, 0, 0, time.UTC))
	if next.Written != "2026-01-04" {
		t.Errorf("2025-12-30 is followed by %q", next.Written)
	}
}
