// Package giteatest starts a real Gitea for the tests, the benchmarks and the demo.
package giteatest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"landfall/internal/forge/transport"
	"landfall/internal/program"
)

// Server is a running Gitea with the accounts of this package.
type Server struct {
	// URL has no trailing slash.
	URL string
	// Stock leaves new repositories exactly as Gitea makes them, and tokens personal. Benchmarks set it; see NewRepo and Token.
	Stock bool

	binary, dir string
	process     *exec.Cmd
	exited      chan struct{}
	front       *httptest.Server
	tokens      map[string]string
	granted     map[string]string
	hookEnv     []string
	serial      atomic.Int64
}

// With an immediate push queue, Gitea's own closing is done when a push returns.
const settings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
; Or it rewrites ~/.ssh/authorized_keys all the same.
SSH_CREATE_AUTHORIZED_KEYS_FILE = false
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
MAX_IDLE_CONNS = 32
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$10$32
INTERNAL_TOKEN = %[2]s
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
ACCESS_TOKEN_EXPIRATION_TIME = 86400
[i18n]
LANGS = en-US
NAMES = English
[git.config]
receive.autogc = false
core.fsync = none
[repository]
DEFAULT_BRANCH = master
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[queue.push_update]
TYPE = immediate
; Gitea's default. A channel can lose a race with its own reader, and then never checks that pull request again.
; With immediate, reading a pull request that is being checked deadlocks.
[queue.pr_patch_checker]
TYPE = level
`

// Start runs a Gitea on a free loopback port in a temporary folder. extra holds further lines of its app.ini.
func Start(ctx context.Context, extra ...string) (*Server, error) {
	binary, err := program.Gitea().Find(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "landfall-gitea-")
	if err != nil {
		return nil, err
	}
	s := &Server{binary: binary, dir: dir, tokens: map[string]string{}}
	if err = s.launch(ctx, extra); err == nil {
		err = s.populate(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("start Gitea (%s): %w", binary, err)
	}
	return s, nil
}

// Stop ends the server and removes its folder.
func (s *Server) Stop() {
	if s.front != nil {
		s.front.Close()
	}
	if s.exited != nil {
		_ = s.process.Process.Kill()
		<-s.exited
	}
	_ = os.RemoveAll(s.dir)
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *Server) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "GITEA_WORK_DIR="+s.dir, "GITEA_CUSTOM="+filepath.Join(s.dir, "custom"), "GOGC=400")
	cmd.Env = append(cmd.Env, s.hookEnv...)
	return cmd
}

func (s *Server) launch(ctx context.Context, extra []string) error {
	port, err := FreePort()
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("http://127.0.0.1:%d", port)
	conf := filepath.Join(s.dir, "custom", "conf")
	internalToken := rand.Text()
	s.hookEnv = []string{fmt.Sprint("GITEATEST_PORT=", port), "GITEATEST_TOKEN=" + internalToken}
	ini := fmt.Sprintf(settings, port, internalToken) + strings.Join(extra, "\n") + "\n"
	err = errors.Join(
		os.MkdirAll(conf, 0o750),
		os.WriteFile(filepath.Join(conf, "app.ini"), []byte(ini), 0o600),
		os.WriteFile(filepath.Join(s.dir, "hook.sh"), hookScript, 0o700),
	)
	if err != nil {
		return err
	}
	for _, args := range []string{
		"migrate",
		"admin user create --admin --must-change-password=false --email admin@example.com --username " + Admin + " --password " + Password,
	} {
		if out, err := s.command(ctx, strings.Fields(args)...).CombinedOutput(); err != nil {
			return fmt.Errorf("gitea %s: %w: %s", args, err, out)
		}
	}
	log, err := os.Create(filepath.Join(s.dir, "web.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	s.process = s.command(context.WithoutCancel(ctx), "web")
	s.process.Stdout, s.process.Stderr = log, log
	program.EndWithParent(s.process)
	if err := s.process.Start(); err != nil {
		return err
	}
	s.exited = make(chan struct{})
	go func() {
		_ = s.process.Wait()
		close(s.exited)
	}()
	return s.awaitHealth(ctx)
}

func (s *Server) awaitHealth(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for s.request(ctx, "", http.MethodGet, "/api/healthz", nil, nil) != nil {
		select {
		case <-s.exited:
			return fmt.Errorf("it exited: %s", s.Log())
		default:
		}
		if err := transport.Sleep(ctx, 50*time.Millisecond); err != nil {
			return fmt.Errorf("%w: %s", err, s.Log())
		}
	}
	return nil
}

// Log returns the warnings and errors that Gitea has written.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "web.log"))
	return string(text)
}

// DatabaseFile is Gitea's SQLite database, for the few settings that no API reaches.
func (s *Server) DatabaseFile() string { return filepath.Join(s.dir, "data", "gitea.db") }
