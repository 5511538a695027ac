//go:build unix

package conformance

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const (
	// hold starts a shell command whose processes a lifeline follows.
	hold     = "exec 3>lifeline; echo >&3; "
	patience = 3 * time.Minute
)

// lifeline is a named pipe that tells whether any process still holds it. A process id would not reach into a sandbox.
type lifeline int

func newLifeline(t *testing.T, dir string) lifeline {
	t.Helper()
	path := filepath.Join(dir, "lifeline")
	must(t, syscall.Mkfifo(path, 0o600))
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	must(t, err)
	t.Cleanup(func() {
		_ = syscall.Close(fd)
		_ = os.Remove(path)
	})
	return lifeline(fd)
}

func (l lifeline) awaitStart(t *testing.T) {
	t.Helper()
	l.await(t, 1, "the command did not start")
}

func (l lifeline) awaitEnd(t *testing.T) {
	t.Helper()
	l.await(t, 0, "a process was left running")
}

func (l lifeline) await(t *testing.T, bytes int, failure string) {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		n, err := syscall.Read(int(l), make([]byte, 1))
		if err == nil && n == bytes {
			return
		}
	}
	t.Fatal(failure)
}
