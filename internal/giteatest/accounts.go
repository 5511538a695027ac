package giteatest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"landfall/internal/forge"
	"landfall/internal/forge/gitea"
	"landfall/internal/forge/transport"
)

// The accounts, by their rights in every repository from NewRepo.
const (
	Admin      = "site-admin"   // administers the site, and is on no list of writers
	Maintainer = "maintainer"   // owns the organisation
	Bot        = "landfall-bot" // a collaborator who may write
	Member     = "member"       // may write through a team
	Reader     = "reader"       // a collaborator who may read
	Outsider   = "outsider"     // has an account and nothing else

	// Org owns the repositories.
	Org = "acme"
	// Password is every account's.
	Password = "landfall-demo" //nolint:gosec // for a throwaway server on loopback
)

// JSON is the body of a set-up request.
type JSON map[string]any

func (s *Server) populate(ctx context.Context) error {
	var err error
	post := func(user, path string, in JSON, out any) {
		if err == nil {
			err = s.request(ctx, user, http.MethodPost, "/api/v1"+path, in, out)
		}
	}
	for _, user := range []string{Admin, Maintainer, Bot, Member, Reader, Outsider} {
		if user != Admin {
			post(Admin, "/admin/users", JSON{"username": user, "email": user + "@example.com", "password": Password, "must_change_password": false}, nil)
		}
		scopes := []string{"all"}
		if user == Bot { // the least that the manual asks for
			scopes = []string{"write:issue", "write:repository", "read:user"}
		}
		var token struct{ SHA1 string }
		post(user, "/users/"+user+"/tokens", JSON{"name": "first", "scopes": scopes}, &token)
		s.tokens[user] = token.SHA1
	}
	var team struct{ ID int }
	post(Maintainer, "/orgs", JSON{"username": Org}, nil)
	post(Maintainer, "/orgs/"+Org+"/teams", JSON{
		"name": "writers", "permission": "write", "includes_all_repositories": true,
		"units": []string{"repo.code", "repo.issues", "repo.pulls", "repo.releases", "repo.actions"},
	}, &team)
	if err != nil {
		return err
	}
	return s.request(ctx, Maintainer, http.MethodPut, fmt.Sprintf("/api/v1/teams/%d/members/%s", team.ID, Member), nil, nil)
}

// Token returns an account's token.
func (s *Server) Token(user string) string { return s.tokens[user] }

// ScopedToken makes a further token with only these scopes.
func (s *Server) ScopedToken(t T, user string, scopes ...string) string {
	t.Helper()
	var token struct{ SHA1 string }
	s.API(t, user, http.MethodPost, "/users/"+user+"/tokens", JSON{"name": fmt.Sprint("token-", s.serial.Add(1)), "scopes": scopes}, &token)
	return token.SHA1
}

// Client returns the adapter, as an account.
func (s *Server) Client(user string) forge.Client { return NewClient(s.URL, s.Token(user)) }

// NewClient returns the adapter with pauses short enough for tests.
func NewClient(url, token string) forge.Client {
	return gitea.New(url, transport.Options{
		Token: func(context.Context) (string, error) { return token, nil },
		Retry: transport.Retry{Backoff: testBackoff},
	})
}

// API makes a request below /api/v1 that must succeed. in and out may be nil.
func (s *Server) API(t T, user, method, path string, in, out any) {
	t.Helper()
	if err := s.request(t.Context(), user, method, "/api/v1"+path, in, out); err != nil {
		t.Fatalf("%v", err)
	}
}

func (s *Server) request(ctx context.Context, user, method, path string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, method, s.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if user != "" {
		req.SetBasicAuth(user, Password)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("%s %s as %s: %s: %s", method, path, user, resp.Status, reply)
	case err != nil, out == nil:
		return err
	}
	return json.Unmarshal(reply, out)
}
