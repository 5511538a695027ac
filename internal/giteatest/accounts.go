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
			post(Admin, "/admin/users", newUser(user), nil)
		}
		var token struct{ SHA1 string }
		post(user, "/users/"+user+"/tokens", JSON{"name": "first", "scopes": scopesOf(user)}, &token)
		s.tokens[user] = token.SHA1
	}
	var team struct{ ID int }
	post(Maintainer, "/orgs", JSON{"username": Org}, nil)
	post(Maintainer, "/orgs/"+Org+"/teams", writersTeam(), &team)
	if err != nil {
		return err
	}
	return s.request(ctx, Maintainer, http.MethodPut, fmt.Sprintf("/api/v1/teams/%d/members/%s", team.ID, Member), nil, nil)
}

func newUser(login string) JSON {
	return JSON{"username": login, "email": login + "@example.com", "password": Password, "must_change_password": false}
}

func writersTeam() JSON {
	return JSON{
		"name": "writers", "permission": "write", "includes_all_repositories": true,
		"units": []string{"repo.code", "repo.issues", "repo.pulls", "repo.releases", "repo.actions"},
	}
}

func scopesOf(user string) []string {
	if user == Bot { // the least that the manual asks for
		return []string{"write:issue", "write:repository", "read:user"}
	}
	return []string{"all"}
}

// NewAccount makes a further account, whose name starts so, and returns its login.
func (s *Server) NewAccount(t T, name string) string {
	t.Helper()
	login := fmt.Sprint(name, "-", s.serial.Add(1))
	s.API(t, Admin, http.MethodPost, "/admin/users", newUser(login), nil)
	return login
}

// NewTeam gives a repository a team of these members, with a level for each unit, such as "repo.code": "read". It returns the team's path.
func (r *Repo) NewTeam(units map[string]string, members ...string) string {
	r.t.Helper()
	var team struct{ ID int }
	settings := JSON{"name": fmt.Sprint("team-", r.Server.serial.Add(1)), "permission": "read", "units_map": units}
	r.Server.API(r.t, Maintainer, http.MethodPost, "/orgs/"+Org+"/teams", settings, &team)
	path := fmt.Sprint("/teams/", team.ID)
	r.Server.API(r.t, Maintainer, http.MethodPut, path+"/repos/"+r.Name.String(), nil, nil)
	for _, login := range members {
		r.Server.API(r.t, Maintainer, http.MethodPut, path+"/members/"+login, nil, nil)
	}
	return path
}

// Token returns an account's token: a personal one, or after GrantTokens an OAuth token unless the server is Stock.
func (s *Server) Token(user string) string {
	if s.Stock || s.granted == nil {
		return s.tokens[user]
	}
	return s.granted[user]
}

// ScopedToken makes a further personal token with only these scopes.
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
