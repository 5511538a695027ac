//go:build soak

package soak

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

const secret = "the-webhook-secret"

// server is a `landfall serve` that comes back on the same address after each kill.
type server struct {
	t           *testing.T
	listen, log string
	env         []string
	process     *exec.Cmd
}

func startServer(t *testing.T, forgeURL, token, database string) *server {
	t.Helper()
	s := &server{t: t, listen: fmt.Sprint("127.0.0.1:", giteatest.Must(giteatest.FreePort())(t)), log: filepath.Join(t.TempDir(), "log")}
	s.env = []string{"LANDFALL_URL=" + forgeURL, "LANDFALL_TOKEN=" + token, "LANDFALL_WEBHOOK_SECRET=" + secret, "LANDFALL_DATABASE=" + database}
	s.start()
	t.Cleanup(func() {
		s.kill()
		log := string(giteatest.Must(os.ReadFile(s.log))(t))
		if strings.Contains(log, token) || strings.Contains(log, "panic:") {
			t.Error("the server's log holds its token, or a panic")
		}
		if kept := filepath.Join(os.TempDir(), "landfall-soak-"+s.listen+".log"); t.Failed() && os.WriteFile(kept, []byte(log), 0o600) == nil {
			t.Log("the server's log is in", kept)
		}
	})
	return s
}

func (s *server) start() {
	s.t.Helper()
	log := giteatest.Must(os.OpenFile(s.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))(s.t)
	defer func() { _ = log.Close() }()
	s.process = exec.CommandContext(s.t.Context(), giteatest.Binary(s.t, "landfall"),
		"serve", "--listen", s.listen, "--admin-listen", "off", "--catch-up", "5s", "--repo", giteatest.Org+"/*")
	s.process.Env, s.process.Stderr = s.env, log
	program.EndWithParent(s.process)
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait() // it was killed
	if s.process.ProcessState.Exited() {
		s.t.Errorf("the server on %s had ended by itself: %s", s.listen, s.process.ProcessState)
	}
}
