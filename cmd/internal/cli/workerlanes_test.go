package cli

import (
	"strings"
	"testing"
	"time"

	"landfall/waves"
)

func TestEachLaneHasOneLiveLineBelowTheLog(t *testing.T) {
	var screen strings.Builder
	l := &laneLines{terminal: &screen, size: func() (int, int) { return 40, 24 }}
	lane := waves.AttemptProgress{Repo: "a/b", Issue: 1, Route: "r", Step: "turn", Began: time.Now().Add(-time.Hour)}
	l.show(lane)
	lane.Line = "\x1b" + strings.Repeat("字", 40)
	l.show(lane)
	_, _ = l.Write([]byte("a note\n"))
	lane.Over = true
	l.show(lane)
	_, _ = l.Write(nil)
	lines := strings.Split(screen.String(), "\n")
	if len(lines) != 3 || lines[0] != "a note" || strings.Count(lines[1], "字") > 8 || strings.Contains(lines[1], "\x1b") ||
		!strings.HasPrefix(lines[1], "a/b#1  r  1h") || lines[2] != "\x1b[1A\r\x1b[J" {
		t.Errorf("the terminal got %q", lines)
	}
}
