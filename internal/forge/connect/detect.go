package connect

import (
	"context"
	"net/http"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/github"
	"landfall/internal/forge/transport"
	"landfall/internal/lazy"
)

var (
	githubToken = lazy.Compile(`^(gh[pousr]|github_pat)_`)
	// giteaToken is an access token, a job's token or an OAuth token, of Gitea or Forgejo.
	giteaToken = lazy.Compile(`^([0-9a-f]{40}$|eyJ)`)
)

// KindOfAPI tells the forge from the address of its API. It is "" for any other address.
func KindOfAPI(address string) forge.Kind {
	address = strings.TrimRight(strings.TrimSpace(address), "/")
	switch {
	case strings.HasSuffix(address, "/api/v1"):
		return forge.Gitea
	case strings.HasSuffix(address, "/api/v3"):
		return forge.GitHub
	}
	return ""
}

// detect asks the forge only where neither its address nor the credential tells, and it never fails.
func detect(ctx context.Context, base string, opts Options) forge.Kind {
	switch kind := KindOfAPI(opts.URL); {
	case kind != "":
		return kind
	case opts.App != nil, github.Hosted(base), githubToken().MatchString(opts.Token):
		return forge.GitHub
	case giteaToken().MatchString(opts.Token), !answersAsGitHub(ctx, base, opts.Base):
		return forge.Gitea
	}
	return forge.GitHub
}

// answersAsGitHub sends no token and tries once. An Enterprise server in private mode refuses, but with its headers.
func answersAsGitHub(ctx context.Context, base string, via http.RoundTripper) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/api/v3/meta", nil)
	if err != nil {
		return false
	}
	req.Header.Set("User-Agent", "landfall")
	if via == nil {
		via, req.Close = transport.NewBase(), true
	}
	resp, err := via.RoundTrip(req)
	if err != nil {
		return false
	}
	_ = resp.Body.Close()
	return resp.Header.Get("X-GitHub-Enterprise-Version") != "" || resp.Header.Get("X-GitHub-Request-Id") != "" ||
		resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json")
}
