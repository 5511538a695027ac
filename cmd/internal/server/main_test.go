package server

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

const testSecret = "the-webhook-secret"

// process is a running `landfall serve`.
type process struct {
	t             testing.TB
	cmd           *exec.Cmd
	public, admin string
	exited        chan struct{}

	mu  sync.Mutex
	log strings.Builder
}

func command(t testing.TB, binary string, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), giteatest.Binary(t, binary), args...)
	cmd.Dir, cmd.Env = t.TempDir(), append([]string{
		"LANDFALL_WEBHOOK_SECRET=" + testSecret, "LANDFALL_LISTEN=127.0.0.1:0", "LANDFALL_ADMIN_LISTEN=127.0.0.1:0",
	}, env...)
	program.EndWithParent(cmd)
	return cmd
}

// start returns once the server listens. Unless args say otherwise, it catches up only at its start.
func start(t testing.TB, env []string, args ...string) *process {
	t.Helper()
	p := &process{t: t, exited: make(chan struct{}), cmd: command(t, "landfall", env, append([]string{"serve", "--catch-up=1h"}, args...)...)}
	lines := bufio.NewScanner(giteatest.Must(p.cmd.StderrPipe())(t))
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	listening := make(chan struct{})
	go func() {
		defer close(p.exited)
		for lines.Scan() {
			var entry struct{ Msg, Listen, Admin string }
			if p.public == "" && json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Msg == "listening" {
				p.public, p.admin = "http://"+entry.Listen, "http://"+entry.Admin
				close(listening)
			}
			p.mu.Lock()
			p.log.WriteString(lines.Text() + "\n")
			p.mu.Unlock()
		}
		_ = p.cmd.Wait()
	}()
	t.Cleanup(func() {
		if p.end(os.Kill); t.Failed() {
			log := p.logged()
			t.Log(log[max(len(log)-8000, 0):])
		}
	})
	select {
	case <-listening:
	case <-p.exited:
		t.Fatal("the server exited")
	}
	return p
}

// end sends a signal and returns the exit code.
func (p *process) end(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal)
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) logged() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func do(t testing.TB, client *http.Client, req *http.Request) (int, string) {
	t.Helper()
	resp, err := client.Do(req)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer func() { _ = resp.Body.Close() }()
	body, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body)
}

func get(t testing.TB, address string) (int, string) {
	t.Helper()
	return do(t, http.DefaultClient, giteatest.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil))(t))
}

func (p *process) state() (s state) {
	p.t.Helper()
	if _, body := get(p.t, p.admin+"/api/v1/state"); json.Unmarshal([]byte(body), &s) != nil {
		p.t.Fatalf("state: %s", body)
	}
	return s
}

func (p *process) metric(series string) float64 {
	p.t.Helper()
	_, body := get(p.t, p.admin+"/metrics")
	_, rest, _ := strings.Cut(body, "\n"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return giteatest.Must(strconv.ParseFloat(value, 64))(p.t)
}

func (p *process) signed(event, body string) *http.Request {
	mac := hmac.New(sha256.New, []byte(testSecret))
	mac.Write([]byte(body))
	req := giteatest.Must(http.NewRequestWithContext(p.t.Context(), http.MethodPost, p.public+"/webhook", strings.NewReader(body)))(p.t)
	req.Header.Set("X-Gitea-Event", event)
	req.Header.Set("X-Gitea-Signature", hex.EncodeToString(mac.Sum(nil)))
	return req
}

func (p *process) deliver(event, body string) {
	p.t.Helper()
	if status, answer := do(p.t, http.DefaultClient, p.signed(event, body)); status != http.StatusAccepted {
		p.t.Fatalf("%d %s", status, answer)
	}
}

func (p *process) awaitIdle() {
	p.t.Helper()
	giteatest.Await(p.t, "no delivery waits", func() bool { return p.state().Queue.Depth == 0 })
}

func (p *process) awaitCaughtUp() {
	p.t.Helper()
	giteatest.Await(p.t, "a catch-up is done", func() bool {
		repos := p.state().Repos
		return len(repos) > 0 && repos[0].CaughtUp != nil
	})
}

func pushPayload(repo fmt.Stringer, before, after string) string {
	return fmt.Sprintf(`{"ref":"refs/heads/master","before":%q,"after":%q,"repository":{"full_name":%q}}`, before, after, repo)
}
