package attempt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALogKeepsBothEndsOfAFloodAndNoSecret(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	l, err := openLog(path, nil, []string{"hush-hush"})
	if err != nil {
		t.Fatal(err)
	}
	_, _ = l.Write([]byte("first hush-hush\n"))
	l.printed = logHead
	for range 4 * logTail >> 10 {
		_, _ = l.Write([]byte(strings.Repeat("x", 1023) + "\n"))
	}
	_, _ = l.Write([]byte("last hush-hush"))
	err = l.close()
	kept, _ := os.ReadFile(path)
	if err != nil || len(kept) > logTail+100 ||
		!strings.HasPrefix(string(kept), "first [redacted]") || !strings.HasSuffix(string(kept), "last [redacted]") {
		t.Errorf("%d bytes are kept: %.60q, %v", len(kept), kept, err)
	}
}
