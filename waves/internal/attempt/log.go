package attempt

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"landfall/waves/internal/proof"
)

// Of what one step prints, a log keeps so many bytes from the start and from the end.
const (
	logHead = 8 << 20
	logTail = 256 << 10
)

// log is an attempt's log: each step, and what it printed, redacted. It is safe for concurrent use.
type log struct {
	mu   sync.Mutex
	file *os.File
	out  io.WriteCloser
	// printed counts the present step's bytes, and tail holds the last of those past logHead.
	printed int
	tail    []byte
}

// openLog appends to the file. echo may be nil.
func openLog(path string, echo io.Writer, secrets []string) (*log, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o750)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600) //nolint:gosec // the worker's own folder
	if err != nil {
		return nil, err
	}
	to := io.Writer(file)
	if echo != nil {
		to = io.MultiWriter(file, echo)
	}
	return &log{file: file, out: proof.Redacting(to, secrets)}, nil
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.printed
	l.printed += len(p)
	if before < logHead {
		return l.out.Write(p)
	}
	if len(l.tail) > 2*logTail {
		l.tail = append(l.tail[:0], l.tail[len(l.tail)-logTail:]...)
	}
	l.tail = append(l.tail, p...)
	return len(p), nil
}

// step starts a new part of the log.
func (l *log) step(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endStep()
	_, _ = fmt.Fprintf(l.out, "== %s %s\n", time.Now().UTC().Format(time.RFC3339), text)
}

func (l *log) endStep() {
	if len(l.tail) > 0 {
		tail := l.tail[max(0, len(l.tail)-logTail):]
		_, tail, _ = bytes.Cut(tail, []byte("\n")) // half a secret would not be redacted
		_, _ = fmt.Fprintf(l.out, "\n[about %d kB are left out]\n%s", (l.printed-logHead-len(tail))>>10, tail)
	}
	_ = l.out.Close() // which only ends the line
	l.printed, l.tail = 0, nil
}

func (l *log) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endStep()
	return l.file.Close()
}
