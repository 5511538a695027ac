package agent

import "bytes"

// MaxEvent is the most bytes of one event. A longer line is a tool's output or a picture, and is skipped.
const MaxEvent = 1 << 20

// eventLines joins chunks into lines, and passes on those that may be JSON objects.
type eventLines struct {
	handle   func(line []byte)
	held     []byte
	skipping bool
}

func (l *eventLines) add(chunk []byte) {
	for part := range bytes.Lines(chunk) {
		l.skipping = l.skipping || len(l.held)+len(part) > MaxEvent
		if !l.skipping {
			l.held = append(l.held, part...)
		}
		if part[len(part)-1] == '\n' {
			l.endLine()
		}
	}
}

func (l *eventLines) endLine() {
	line := bytes.TrimSpace(l.held)
	if !l.skipping && len(line) > 0 && line[0] == '{' {
		l.handle(line)
	}
	l.held, l.skipping = l.held[:0], false
}
