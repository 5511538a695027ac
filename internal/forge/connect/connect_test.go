package connect_test

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/forge/connect"
	"landfall/internal/forge/transport"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

// offline records requests in place of the network, and is down unless it has a reply.
type offline struct {
	reply    string
	requests []string
}

func (o *offline) RoundTrip(req *http.Request) (*http.Response, error) {
	o.requests = append(o.requests, strings.TrimSpace(req.URL.String()+" "+req.Header.Get("Authorization")))
	if o.reply == "" {
		return nil, errors.New("down")
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(o.reply))}, nil
}

func TestTheAddressOrTheTokenTellsTheForgeWithNoRequest(t *testing.T) {
	hex := strings.Repeat("5a", 20)
	for _, tt := range []struct{ url, token, kind, web, user string }{
		{"https://git.example.com/sub/", hex, "", "https://git.example.com/sub", "https://git.example.com/sub/api/v1/user"},
		{"https://git.example.com/api/v1", "x", "", "https://git.example.com", "https://git.example.com/api/v1/user"},
		{"https://git.example.com", "x", "Forgejo", "https://git.example.com", "https://git.example.com/api/v1/user"},
		{"https://git.example.com", "ghp_x", "", "https://git.example.com", "https://git.example.com/api/v3/user"},
		{"https://git.example.com", "github_pat_x", "", "https://git.example.com", "https://git.example.com/api/v3/user"},
		{"https://git.example.com/api/v3/", hex, "", "https://git.example.com", "https://git.example.com/api/v3/user"},
		{"https://git.example.com", hex, "github", "https://git.example.com", "https://git.example.com/api/v3/user"},
		{"https://GitHub.com/", hex, "", "https://github.com", "https://api.github.com/user"},
		{"https://api.github.com", "x", "", "https://github.com", "https://api.github.com/user"},
		{"https://www.github.com", "x", "", "https://github.com", "https://api.github.com/user"},
		{"https://api.acme.ghe.com", "x", "", "https://acme.ghe.com", "https://api.acme.ghe.com/user"},
	} {
		network := &offline{reply: `{"login": "bot"}`}
		client := giteatest.Must(connect.Open(t.Context(), connect.Options{URL: tt.url, Token: tt.token, Kind: tt.kind, Base: network}))(t)
		me, err := client.Me(t.Context())
		if err != nil || me.Login != "bot" || client.URL() != tt.web || !slices.Equal(network.requests, []string{tt.user + " Bearer " + tt.token}) {
			t.Errorf("%+v: at %s, %v after %q", tt, client.URL(), err, network.requests)
		}
	}
}

func TestOtherwiseTheForgeIsAskedOnceWithoutTheToken(t *testing.T) {
	network := &offline{}
	client, err := connect.Open(t.Context(), connect.Options{
		URL: "https://git.example.com", Token: "odd", Base: network, Retry: transport.Retry{Attempts: 5},
	})
	if err != nil || client.Kind() != forge.Gitea || !slices.Equal(network.requests, []string{"https://git.example.com/api/v3/meta"}) {
		t.Errorf("while it is down: %v after %q", err, network.requests)
	}
	for want, url := range map[forge.Kind]string{forge.GitHub: githubtest.New(t).URL, forge.Gitea: giteatest.Shared(t).URL} {
		if got := giteatest.Must(connect.Open(t.Context(), connect.Options{URL: url}))(t).Kind(); got != want {
			t.Errorf("%s is taken for %s", want, got)
		}
	}
}

func TestAWrongAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{"", "git.example.com", "ssh://git.example.com", "https://bot:hunter2@git.example.com", "https://bot:hunter2@%"} {
		if _, err := connect.Open(t.Context(), connect.Options{URL: url, Base: &offline{}}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", url, err)
		}
	}
}
