package gitea_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const mockedRepo = "/api/v1/repos/acme/app"

// mock is a forge of one version with an empty repository acme/app, and whatever routes a test adds.
type mock struct {
	*http.ServeMux
	forge.Repo
}

func newMock(t *testing.T, version string) mock {
	t.Helper()
	m := mock{ServeMux: http.NewServeMux()}
	server := httptest.NewServer(m.ServeMux)
	t.Cleanup(server.Close)
	m.Repo = giteatest.NewClient(server.URL, "token").Repo(forge.RepoName{Owner: "acme", Name: "app"})
	m.reply("GET /api/v1/version", http.StatusOK, fmt.Sprintf(`{"version": %q}`, version))
	m.reply("GET "+mockedRepo, http.StatusOK, `{"name": "app", "owner": {"login": "acme"}, "has_issues": true, "has_actions": true}`)
	m.HandleFunc(mockedRepo+"/actions/", http.NotFound) // a route that the version lacks
	m.reply("/", http.StatusNotFound, `{"message": "The target couldn't be found.", "url": "https://git.example.com/api/swagger"}`)
	return m
}

// reply returns the count of requests.
func (m mock) reply(pattern string, status int, body string) *atomic.Int64 {
	count := &atomic.Int64{}
	m.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		count.Add(1)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
	return count
}
