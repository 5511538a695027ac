package forge

import (
	"slices"
	"strings"
	"testing"
)

func TestAReviewersLastVerdictStandsUntilItIsDismissed(t *testing.T) {
	states := map[byte]ReviewState{'+': Approved, '-': ChangesRequested, '.': CommentOnly}
	// Each word is an author and a state, and then x if it is dismissed.
	for given, want := range map[string]string{
		"a- a.": "a-", "a- a+": "a+", "a+ A-": "A-", "a- b+": "a- b+", "a- a-x": "", "a- a+x": "", "a- a.x": "", "a-x a-": "a-", "a.": "",
	} {
		words := strings.Fields(given)
		var reviews []Review
		for _, w := range words {
			reviews = append(reviews, Review{Author: User{Login: w[:1]}, State: states[w[1]], Dismissed: len(w) > 2, Body: w})
		}
		var got []string
		for _, r := range Standing(reviews) {
			got = append(got, r.Body)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func TestRequiredChecksAreMatchedAsTheForgeDoes(t *testing.T) {
	checks := []Check{
		{Context: "ci / test (pull_request)", State: Success}, {Context: "ci / test (push)", State: Failure},
		{Context: "ci / lint (push)", State: Pending}, {Context: "ext/a/b", State: Success},
	}
	for _, tt := range []struct {
		required                string
		patterns, unmet, absent bool
	}{
		{"ci / test (pull_request)", true, false, false},
		{"ci / test", true, true, true},
		{"ci / test*", true, true, false},
		{"*(pull_request)", true, false, false},
		{"ext*", true, false, false},
		{"ext?a/**", true, false, false},
		{"ci / {lint,vet} *", true, true, false},
		{"CI*", true, true, true},
		{"*", true, true, false},
		{"[", true, false, false},
		{"ext*", false, true, true},
		{"ext/a/b", false, false, false},
	} {
		unmet, absent := MergeRules{Checks: []string{tt.required}, Patterns: tt.patterns}.Unmet(checks)
		if slices.Contains(unmet, tt.required) != tt.unmet || slices.Contains(absent, tt.required) != tt.absent {
			t.Errorf("%+v: unmet %q, absent %q", tt, unmet, absent)
		}
	}
}

func TestALogsEndIsPlainTextAndHoldsNoHalfWord(t *testing.T) {
	for given, want := range map[string]string{
		"\ufeff2026-01-02T03:04:05.0000000Z one\r\n2026-01-02T03:04:05.1Z   two\n": "one\n  two",
		"\x1b[1;31mred\x1b[0m \x1b]8;;http://a\x1b\\link\x1b]8;;\a\x00\xff":        "red link?",
		"1%\r100%":                                              "1%\n100%",
		strings.Repeat("s", MaxLog) + "\nlast":                  "last",
		strings.Repeat("s", MaxLog) + " last":                   "last",
		strings.Repeat("s", MaxLog+1):                           "",
		"cret" + strings.Repeat("\x1b[0m", RawLog/4) + "\nlast": "last",
	} {
		if got := LogEnd([]byte(given)); got != want {
			t.Errorf("%.40q: got %.40q, want %q", given, got, want)
		}
	}
}
