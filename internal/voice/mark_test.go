package voice_test

import (
	"slices"
	"strings"
	"testing"

	"landfall/internal/voice"
)

func TestAMarkCountsOnlyOnItsOwnLineOutsideCode(t *testing.T) {
	mark := voice.Mark{Kind: "closed", Key: "1a2b"}
	line := mark.String()
	for body, want := range map[string]bool{
		voice.Sign("Done.", mark):                  true,
		"Done.\r\n" + line + "\r\n":                true,
		"```\ncode\n```\n" + line:                  true,
		"> " + line:                                false,
		"See " + line:                              false,
		"````\n```\n" + line + "\n````":            false,
		strings.Replace(line, "1a2b", "1a2b3c", 1): false,
	} {
		if got := voice.Carries(body, mark); got != want {
			t.Errorf("%q carries the mark: %v", body, got)
		}
	}
}

func FuzzAMarkHoldsAnyText(f *testing.F) {
	f.Add("a b", "--> <b>", "100%\n")
	f.Add("kind", "", "note")
	f.Fuzz(func(t *testing.T, kind, key, note string) {
		mark := voice.Mark{Kind: "k" + kind, Key: key, Note: note}
		body := voice.Sign("Text.", mark)
		if got := voice.ParseMarks(body); !slices.Equal(got, []voice.Mark{mark}) || strings.Count(body, "-->") != 1 {
			t.Errorf("%q reads as %q", body, got)
		}
	})
}
