package forge_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"landfall/internal/forge"
)

// The end of any log is short and valid text, with nothing in it that a terminal would obey.
func FuzzLogEnd(f *testing.F) {
	f.Add([]byte("\ufeff2026-03-02T15:00:00.1234567Z \x1b[31mFAIL\x1b[0m\r\n\x1b]8;;x\a50%\r100%\xff"), uint8(0))
	f.Add([]byte("a line that is repeated until the log is cut, é\n"), uint8(200))
	f.Fuzz(func(t *testing.T, part []byte, repeats uint8) {
		end := forge.LogEnd(bytes.Repeat(part[:min(len(part), 300)], int(repeats)+1))
		obeyed := func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r == 0x7f }
		if len(end) > forge.MaxLog || !utf8.ValidString(end) || strings.ContainsFunc(end, obeyed) {
			t.Errorf("the end is %q", end)
		}
	})
}
