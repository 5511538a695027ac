package gitremote

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"landfall/internal/forge"
)

func pktLine(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }

func TestARejectionLastsUnlessItsWordsSayThatItPasses(t *testing.T) {
	rejected := func(status, remarks string) string {
		return pktLine("\x02"+remarks) + pktLine("\x01"+pktLine("unpack ok\n")+pktLine("ng refs/x "+status+"\n")+"0000") + "0000"
	}
	const declined = "pre-receive hook declined"
	for _, tt := range []struct {
		reply string
		want  error
		words string
	}{
		{rejected(declined, "error:\n\x1b[31mNo pushes\x1b[0m\r\non \aFriday\n"), ErrRefused, declined + ": No pushes on Friday"},
		{rejected(declined, "failed to find a ticket; the branch is locked"), ErrRefused, "ticket"},
		{rejected(declined, strings.Repeat("word ", 5000)), ErrRefused, "word"},
		{rejected("push blocked: the branch is locked", ""), ErrRefused, "locked"},
		{rejected(declined, "\nGitea: Internal Server Connection Error\n"), forge.ErrUnavailable, "Connection Error"},
		{rejected("failed to update ref", "error: cannot lock ref 'refs/x': File exists."), forge.ErrUnavailable, "cannot lock"},
		{rejected("cannot lock ref 'refs/x/y': 'refs/x' exists; cannot create 'refs/x/y'", ""), ErrRefused, "cannot create"},
		{rejected("Internal Server Error", ""), forge.ErrUnavailable, "Internal"},
		{pktLine("\x02Internal Server Error\n"), forge.ErrUnavailable, "Internal"},
		{pktLine("\x03out of memory\n"), forge.ErrUnavailable, "out of memory"},
		{pktLine("\x01"+pktLine("unpack disk full\n")+"0000") + "0000", forge.ErrUnavailable, "disk full"},
		{rejected(declined, "")[:30], forge.ErrUnavailable, ""},
		{"", forge.ErrUnavailable, ""},
	} {
		err := readReport([]byte(tt.reply)).failure()
		if !errors.Is(err, tt.want) || !strings.Contains(err.Error(), tt.words) || len(err.Error()) > 1000 {
			t.Errorf("%.100q: %.200v, want %v with %q", tt.reply, err, tt.want, tt.words)
		}
	}
}
