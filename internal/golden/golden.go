// Package golden keeps files that follow from the code in step with it. A test fails while one is
// out of date, and `make docs` rewrites it.
package golden

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// File checks a whole file.
func File(t *testing.T, path, want string) {
	t.Helper()
	if os.Getenv("UPDATE_DOCS") != "" {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want, read(t, path)); diff != "" {
		t.Errorf("%s is out of date: run `make docs`\n%s", path, diff)
	}
}

// Section checks what stands between "<!-- name:start -->" and "<!-- name:end -->" in a page.
func Section(t *testing.T, path, name, want string) {
	t.Helper()
	start, end := "<!-- "+name+":start -->\n", "<!-- "+name+":end -->"
	before, rest, _ := strings.Cut(read(t, path), start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has no section %s", path, name)
	}
	File(t, path, before+start+want+end+after)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}
