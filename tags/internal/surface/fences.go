package surface

import (
	"bytes"
	"iter"

	"landfall/internal/lazy"
)

// linesOutsideFences yields each line with its offset. In prose, what is fenced is an example.
func linesOutsideFences(text []byte, prose bool) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		body := bytes.TrimPrefix(text, []byte("\ufeff"))
		offset := len(text) - len(body)
		var fence []byte
		for line := range bytes.Lines(body) {
			trimmed := bytes.TrimSpace(line)
			switch m := fenceLine().FindSubmatch(trimmed); {
			case fence != nil:
				if m != nil && len(m[1]) == len(trimmed) && bytes.HasPrefix(trimmed, fence) {
					fence = nil
				}
			case prose && m != nil:
				fence = m[1]
			case !yield(offset, line):
				return
			}
			offset += len(line)
		}
	}
}

// fenceLine leaves out longer runs of tildes, which underline a heading in reStructuredText.
var fenceLine = lazy.Compile("^(`{3,}|~{3})(?:[^`~][^`]*)?$")
