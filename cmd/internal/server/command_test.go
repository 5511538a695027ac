package server

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"landfall/cmd/internal/cli"
	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// stubForge names a forge that has nothing.
func stubForge(t *testing.T) []string {
	stub := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(stub.Close)
	return []string{"LANDFALL_URL=" + stub.URL, "LANDFALL_FORGE=gitea", "LANDFALL_TOKEN=a-token", "LANDFALL_WEBHOOK_SECRET=" + testSecret}
}

func TestWrongSettingsAreRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"LANDFALL_WEBHOOK_SECRET=":        "LANDFALL_WEBHOOK_SECRET",
		"LANDFALL_TOKEN=":                 "no token",
		"LANDFALL_URL=":                   "no forge",
		"LANDFALL_CATCH_UP=60":            "30s",
		"LANDFALL_REPO=acme":              "owner/*",
		"--repo=":                         "owner/*",
		"--repo=*/*":                      "owner/*",
		"--listen=8080":                   ":8080",
		"--admin-listen=:8081":            "LANDFALL_ADMIN_PASSWORD",
		"LANDFALL_ADMIN_LISTEN=0.0.0.0:0": "LANDFALL_ADMIN_PASSWORD",
		"--database=mysql://db/x":         "postgres://",
		"--snapshot-url=file:///x":        "https://",
	} {
		var out strings.Builder
		app := &cli.App{Stdout: &out, Stderr: &out, Dir: t.TempDir(), Getenv: clitest.Getenv(append(stubForge(t), setting))}
		root, args := app.Root("landfall"), []string{"serve"}
		root.AddCommand(Command(app))
		if strings.HasPrefix(setting, "--") {
			args = append(args, setting)
		}
		if code := app.Run(t.Context(), root, args); code != 2 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: exit %d: %s", setting, code, &out)
		}
	}
}

func TestAllowlist(t *testing.T) {
	a := giteatest.Must(parseAllowlist([]string{"Acme/App, tools/*", "x/y.git\n"}))(t)
	for name, want := range map[string]bool{"acme/app": true, "TOOLS/any": true, "x/y": true, "acme/app2": false, "tools2/any": false} {
		if a.allows(giteatest.Must(forge.ParseRepoName(name))(t)) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func FuzzAGivenAllowlistIsNeverEmpty(f *testing.F) {
	for _, seed := range []string{"a/b", "a/*, c/d", " ,", "/*"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if a, err := parseAllowlist([]string{value}); err == nil && a.allows(forge.RepoName{Owner: "?", Name: "?"}) {
			t.Errorf("%q allows everything", value)
		}
	})
}

func TestAdminGuard(t *testing.T) {
	for _, c := range []struct {
		password, host, authorization string
		status                        int
	}{
		{"", "127.0.0.1:8081", "", 404}, {"", "[::1]:8081", "", 404}, {"", "localhost", "", 404}, {"", "rebound.example", "", 403},
		{"pw", "localhost", "", 401}, {"pw", "localhost", "Bearer p", 401}, {"pw", "localhost", "Basic cHc6", 401},
		{"pw", "status.example", "Bearer pw", 404}, {"pw", "status.example", "Basic eDpwdw==", 404},
	} {
		r, w := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		r.Host = c.host
		r.Header.Set("Authorization", c.authorization)
		if guard(c.password, http.NotFoundHandler()).ServeHTTP(w, r); w.Code != c.status {
			t.Errorf("%+v: %d", c, w.Code)
		}
	}
}

func TestTheAddressesOnTheWire(t *testing.T) {
	t.Parallel()
	p := start(t, append(stubForge(t), "LANDFALL_ADMIN_PASSWORD=open-sesame"))
	dial := func(sent string) net.Conn {
		conn := giteatest.Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(p.public, "http://")))(t)
		t.Cleanup(func() { _ = conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		giteatest.Must(io.WriteString(conn, sent))(t)
		return conn
	}
	const head = "POST /webhook HTTP/1.1\r\nHost: x\r\nX-Gitea-Signature: 00\r\n"
	slow := map[net.Conn]string{
		dial(head): "", dial(head + "Content-Length: 9\r\n\r\n{"): "HTTP/1.1 408", dial(head + "Content-Length: 99999999\r\n\r\n"): "HTTP/1.1 413",
	}

	for address, want := range map[string]int{
		p.public + "/healthz": 200, p.public + "/readyz": 200, p.public + "/webhook": 405, p.public + "/metrics": 404, p.public + "/": 404,
		p.admin + "/metrics": 401, p.admin + "/api/v1/state": 401, p.admin + "/": 401,
		strings.Replace(p.admin, "//", "//any:open-sesame@", 1) + "/api/v1/state": 200,
	} {
		if status, body := get(t, address); status != want || strings.Contains(body, "null") {
			t.Errorf("%s: %d %s", address, status, body)
		}
	}
	if status, _ := do(t, http.DefaultClient, p.signed("push", strings.Repeat(" ", 26<<20))); status != http.StatusRequestEntityTooLarge {
		t.Errorf("26 MB: %d", status)
	}
	for conn, want := range slow {
		if got, err := io.ReadAll(conn); err != nil || !strings.HasPrefix(string(got), want) {
			t.Errorf("a slow client got %q, %v; want %q and a closed connection", got, err, want)
		}
	}
}
