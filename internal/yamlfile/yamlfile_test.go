package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"landfall/internal/yamlfile"
)

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestWhatPeopleBringIsWithinTheLimits(t *testing.T) {
	for _, text := range []string{
		"scope:\n" + numbered("  - src/%d/\n", 1000),
		"proofs:\n" + numbered("  # A remark\n  p%d: {run: make, retries: 1}\n", 500),
		"objective: |\n" + strings.Repeat("  - [[[ a: b\n", 20_000),
		"a:\n" + strings.Repeat("- b:\n    c: [d, {e: f}]\n", 100),
	} {
		if file, fault := yamlfile.Parse(text); fault != nil || len(file.Docs) != 1 {
			t.Errorf("%.40q: %+v", text, fault)
		}
	}
}

func TestATextPastALimitIsRefusedOnItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: " + strings.Repeat("[", 30_000): "2: this is nested more than 16 deep",
		"a: " + strings.Repeat("{b: ", 100):       "1: this is nested more than 16 deep",
		"a:\n" + strings.Repeat("- ", 100) + "b":  "2: this is nested more than 16 deep",
		strings.Repeat("k", 2000) + ": [a]":       "1: this key has more than 1024 bytes",
		numbered("k%d: 1\n", 20_000):              "3334: by here the file has the 10000 keys",
		"a: 1\nb: [c\n":                           "2: this is not valid YAML",
	} {
		if _, fault := yamlfile.Parse(text); fault == nil || !strings.HasPrefix(fmt.Sprint(fault.Line, ": ", fault.Message), want) {
			t.Errorf("%.40q: got %+v, want %q", text, fault, want)
		}
	}
}
