package agent

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"landfall/internal/textfile"
)

// A result has figures that can be summed and a time that can be stored, and reads the same in a fence.
func FuzzResult(f *testing.F) {
	f.Add(`{"title": " a\n b", "summary": "Done", "question": "LRU?", "paths": "a.md", "usd": "0.42", "tokens": 4.8e4}`)
	f.Add(`{"limit": {"resets_at": "2026-03-02T15:00:00Z"}, "plan": [{"title": "Print", "scope": ["src/"], "after_items": [1]}]}`)
	f.Add(`{"limit": {"resets_at": 1772463600000}}`)
	f.Add(`{"limit": {"resets_at": 1e30}}`)
	f.Add("```json\n{\"usd\": -1,\n}\n```")
	f.Fuzz(func(t *testing.T, text string) {
		data := unfenced(textfile.Clean([]byte(text)))
		result, err := parseResult(data)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error has several lines: %q", err)
			}
			return
		}
		usd, tokens := result.Usage.USD, result.Usage.Tokens
		if usd != nil && !(*usd >= 0 && *usd <= 1e12) || tokens != nil && (*tokens < 0 || *tokens > 1e12) || strings.ContainsAny(result.Title, "\r\n") {
			t.Errorf("read %+v", result)
		}
		if _, err := json.Marshal(result); err != nil {
			t.Errorf("it cannot be stored: %v", err)
		}
		fenced, err := parseResult(unfenced(slices.Concat([]byte("```json\n"), data, []byte("\n```\n"))))
		if diff := cmp.Diff(result, fenced); err != nil || diff != "" {
			t.Errorf("in a fence: %v\n%s", err, diff)
		}
	})
}

func FuzzLine(f *testing.F) {
	f.Add(" a\n\tb\x07 \x1b[1;31mred\x1b[0m \x1b[é")
	f.Add(strings.Repeat("wörd ", 70))
	f.Fuzz(func(t *testing.T, text string) {
		line := Line(text)
		if len(line) > maxLine || !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
			t.Errorf("%q becomes %q", text, line)
		}
	})
}

// However a program's output is cut into chunks, its events are the same.
func FuzzEventLines(f *testing.F) {
	f.Add([]byte("{\"a\": 1}\r\nnoise\n\n  {}\n{\"cut"), uint8(3))
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		var got, want []string
		lines := eventLines{handle: func(line []byte) { got = append(got, string(line)) }}
		for chunk := range slices.Chunk(output, int(size)+1) {
			lines.add(chunk)
		}
		lines.endLine()
		for line := range bytes.Lines(output) {
			if event := bytes.TrimSpace(line); len(line) <= MaxEvent && bytes.HasPrefix(event, []byte("{")) {
				want = append(want, string(event))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
