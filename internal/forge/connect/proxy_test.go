package connect_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/forge/connect"
	"landfall/internal/forge/transport"
)

// behindProxy is a repository whose reads find a mergeable pull request, and whose writes get a proxy's page.
func behindProxy(t *testing.T, kind string, status int) forge.Repo {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"state": "open", "mergeable": true, "mergeable_state": "clean", "head": {"sha": "abc"}}`)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<html>Not allowed</html>")
	}))
	t.Cleanup(server.Close)
	client, err := connect.Open(t.Context(), connect.Options{URL: server.URL, Kind: kind, Retry: transport.Retry{Attempts: 1}})
	if err != nil {
		t.Fatal(err)
	}
	return client.Repo(forge.RepoName{Owner: "acme", Name: "app"})
}

func TestAProxysPageIsNotTakenForTheForgesRefusal(t *testing.T) {
	if err := behindProxy(t, "github", http.StatusMethodNotAllowed).MergePull(t.Context(), 1, "abc"); !forge.Passing(err) {
		t.Errorf("a merge on GitHub is given up: %v", err)
	}
	if err := behindProxy(t, "gitea", http.StatusUnprocessableEntity).CreateTag(t.Context(), "v1", "abc", "One"); !forge.Passing(err) {
		t.Errorf("a tag on Gitea is taken to be protected: %v", err)
	}
}
