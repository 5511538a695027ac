package gitremote

import (
	"errors"
	"strings"
	"testing"
	"unicode"

	"landfall/internal/forge"
)

// A reply to a push counts as a success only if it says so, and its failure is one line of a known kind.
func FuzzPushReport(f *testing.F) {
	for _, line := range []string{"ok refs/heads/a\n", "ng refs/heads/a hook declined\n", "ng refs/heads/a cannot lock ref\n"} {
		f.Add(pktLine("\x02Gitea: \x1b[31mno\x1b[0m\r\n") + pktLine("\x01"+pktLine("unpack ok\n")+pktLine(line)+"0000") + "0000")
	}
	f.Add("<!doctype html><title>Sign in</title>")
	f.Fuzz(func(t *testing.T, reply string) {
		r := readReport([]byte(reply))
		if r.status == "ok" && (r.broken != nil || !strings.Contains(reply, "ok")) {
			t.Errorf("%q is taken for a success", reply)
		}
		err := r.failure()
		if errors.Is(err, ErrRefused) == errors.Is(err, forge.ErrUnavailable) || strings.ContainsFunc(err.Error(), unicode.IsControl) {
			t.Errorf("%q fails with %q", reply, err)
		}
	})
}
