package giteatest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

const testBackoff = 10 * time.Millisecond

// T is the part of testing.TB that the helpers use, so that the demo can use them too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
	TempDir() string
	Cleanup(func())
}

// shared is what one test binary starts or builds at most once.
var shared struct {
	start  sync.Once
	server *Server
	err    error

	build    sync.Once
	bin      string
	buildErr string
}

// Main is the TestMain of a package that calls Shared or Binary.
func Main(m *testing.M) {
	code := m.Run()
	if shared.server != nil {
		shared.server.Stop()
	}
	_ = os.RemoveAll(shared.bin)
	os.Exit(code)
}

// Shared returns the package's one Gitea. With -short it skips the test; otherwise no Gitea is a failure.
func Shared(t testing.TB) *Server {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real Gitea")
	}
	shared.start.Do(func() { shared.server, shared.err = Start(context.Background()) })
	if shared.err != nil {
		t.Fatalf("%v\n`go test -short ./...` runs the tests that need no Gitea.", shared.err)
	}
	return shared.server
}

// Binary returns the path of "landfall" or "landfall-action", built from this checkout.
func Binary(t T, name string) string {
	t.Helper()
	shared.build.Do(func() {
		var out []byte
		var err error
		if shared.bin, err = os.MkdirTemp("", "landfall-bin-"); err == nil {
			out, err = exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s -w", "-o", shared.bin, "landfall/cmd/landfall", "landfall/cmd/landfall-action").CombinedOutput()
		}
		if err != nil {
			shared.buildErr = err.Error() + ": " + string(out)
		}
	})
	if shared.buildErr != "" {
		t.Fatalf("build the binaries: %s", shared.buildErr)
	}
	return filepath.Join(shared.bin, name)
}

// Await waits until a condition holds. The limit is there to end a broken test, not to time a sound one.
func Await(t T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) || t.Context().Err() != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Must returns a value or fails the test: Must(repo.Issue(ctx, 1))(t).
func Must[V any](value V, err error) func(T) V {
	return func(t T) V {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return value
	}
}
