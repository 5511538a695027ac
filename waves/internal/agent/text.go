package agent

import (
	"strings"
	"unicode"
)

const (
	// MaxText is the most bytes of an agent's closing words that are kept.
	MaxText = 8 << 10
	maxLine = 300
)

// Line makes text one short line with no control characters. It cuts between words, since half a secret would escape redaction.
func Line(text string) string {
	text = head(strings.TrimSpace(text), maxLine)
	var plain strings.Builder
	for i, part := range strings.Split(text, "\x1b[") {
		if i > 0 { // a colour or a move of the cursor, up to its final letter
			part = part[strings.IndexFunc(part, unicode.IsLetter)+1:]
		}
		plain.WriteString(part)
	}
	words := strings.FieldsFunc(plain.String(), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.ToValidUTF8(strings.Join(words, " "), "")
}

// head is the whole words at the start of text that fit in limit bytes.
func head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = text[:limit-len("…")]
	return text[:strings.LastIndexAny(text, " \t\r\n")+1] + "…"
}

// lastLine is the last line that has any text. A carriage return, as in a progress bar, starts a line.
func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return Line(text[strings.LastIndexAny(text, "\r\n")+1:])
}

// tail keeps the end of a stream.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) add(data []byte) {
	const size = MaxText - len("…")
	t.cut = t.cut || len(t.kept)+len(data) > size
	data = data[max(0, len(data)-size):]
	t.kept = append(t.kept[:0], t.kept[max(0, len(t.kept)+len(data)-size):]...)
	t.kept = append(t.kept, data...)
}

func (t *tail) String() string {
	text := string(t.kept)
	if t.cut {
		text = "…" + strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}
