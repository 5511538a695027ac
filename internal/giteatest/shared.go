package giteatest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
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
	buildErr error
}

// Main is the TestMain of a package that calls Shared.
func Main(m *testing.M) {
	code := m.Run()
	if shared.server != nil {
		shared.server.Stop()
	}
	os.Exit(code)
}

// Shared returns the package's one Gitea. With -short it skips the test; otherwise no Gitea is a failure.
func Shared(t testing.TB) *Server {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real Gitea")
	}
	shared.start.Do(func() {
		ctx := context.Background()
		shared.server, shared.err = Start(ctx)
		if shared.err == nil {
			shared.err = errors.Join(shared.server.GrantTokens(ctx), shared.server.poseAsNewer())
		}
	})
	if shared.err != nil {
		t.Fatalf("%v\n`go test -short ./...` runs the tests that need no Gitea.", shared.err)
	}
	return shared.server
}

// Binary returns the path of "landfall" or "landfall-action", built from this checkout.
func Binary(t T, name string) string {
	t.Helper()
	shared.build.Do(func() { shared.bin, shared.buildErr = build(context.Background()) })
	if shared.buildErr != nil {
		t.Fatalf("build the binaries: %v", shared.buildErr)
	}
	return filepath.Join(shared.bin, name)
}

// build writes to the checkout's bin/test, which all packages share: go links nothing that is up to date.
func build(ctx context.Context) (string, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(strings.TrimSpace(string(root)), "bin", "test")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", dir, "landfall/cmd/landfall", "landfall/cmd/landfall-action")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return dir, nil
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
