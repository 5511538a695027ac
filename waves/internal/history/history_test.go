package history_test

import (
	"slices"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/waves/internal/history"
)

func TestAMessageNamesItsWaves(t *testing.T) {
	parser := references.NewParser("", forge.RepoName{})
	for message, want := range map[string][]int{
		"Work\n\nWave: 42":                 {42},
		"Work\r\n\r\nwave:#42, 43\r\n":     {42, 43},
		"See #7\n\nWave: 42\nWave-Item: 2": {42},
		"Fixes #7\n\nWave: 42":             {7, 42},
		"See #7":                           {7},
		"A heat wave: 42\nWave: 42 metres": nil,
	} {
		if got := history.Named(parser, message); !slices.Equal(got, want) {
			t.Errorf("%q names %v, want %v", message, got, want)
		}
	}
}

func TestARevertThatIsRevertedUndoesNothing(t *testing.T) {
	undone := history.Undone([]forge.Commit{
		{SHA: "aaaaaaa1"}, {SHA: "bbbbbbb2", Message: "This reverts commit aaaaaaa."}, {SHA: "ccccccc3", Message: "This reverts commit bbbbbbb2."},
	})
	if undone["aaaaaaa1"] || !undone["bbbbbbb2"] {
		t.Errorf("undone: %v", undone)
	}
}

func FuzzTrailers(f *testing.F) {
	f.Add("Work\n\nWave: #42, 0, 99999999999999999999")
	f.Fuzz(func(t *testing.T, message string) {
		if waves := history.Trailers(message); slices.ContainsFunc(waves, func(n int) bool { return n < 1 }) {
			t.Errorf("the waves %v", waves)
		}
	})
}
