package giteatest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

const (
	// Nothing listens there: the code is read from the redirect itself.
	redirectURI = "http://127.0.0.1/granted"
	verifier    = "a-verifier-of-at-least-forty-three-characters"
)

// GrantTokens gives each account an OAuth token with the scopes of its personal one. Gitea checks a personal
// token with 10,000 rounds of PBKDF2 at every request, whatever its cache is set to, which is half of all its work in a test.
func (s *Server) GrantTokens(ctx context.Context) error {
	var app struct {
		ID string `json:"client_id"`
	}
	settings := JSON{"name": "tests", "redirect_uris": []string{redirectURI}}
	if err := s.request(ctx, Admin, http.MethodPost, "/api/v1/user/applications/oauth2", settings, &app); err != nil {
		return err
	}
	s.granted = map[string]string{}
	for user := range s.tokens {
		token, err := s.grant(ctx, app.ID, user)
		if err != nil {
			return fmt.Errorf("get an OAuth token for %s: %w", user, err)
		}
		s.granted[user] = token
	}
	return nil
}

// grant signs in as a browser does, approves the application, and trades the code for a token.
func (s *Server) grant(ctx context.Context, app, user string) (string, error) {
	jar, err := cookiejar.New(nil)
	if err != nil {
		return "", err
	}
	browser := &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	form := url.Values{
		"user_name": {user}, "password": {Password},
		"client_id": {app}, "redirect_uri": {redirectURI}, "scope": {strings.Join(scopesOf(user), " ")}, "state": {"tests"},
		"response_type": {"code"}, "code_challenge_method": {"plain"}, "code_challenge": {verifier}, "granted": {"true"},
		"grant_type": {"authorization_code"}, "code_verifier": {verifier},
	}
	var reply []byte
	for _, step := range []string{
		"POST /user/login", "GET /login/oauth/authorize", "POST /login/oauth/grant", "POST /login/oauth/access_token",
	} {
		method, path, _ := strings.Cut(step, " ")
		req, err := http.NewRequestWithContext(ctx, method, s.URL+path+"?"+form.Encode(), strings.NewReader(form.Encode()))
		if err != nil {
			return "", err
		}
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		resp, err := browser.Do(req)
		if err != nil {
			return "", err
		}
		reply, err = io.ReadAll(resp.Body)
		_ = resp.Body.Close() // it has been read to its end
		if err != nil || resp.StatusCode >= http.StatusBadRequest {
			return "", fmt.Errorf("%s: %s: %.300s", step, resp.Status, reply)
		}
		for _, cookie := range jar.Cookies(req.URL) {
			if cookie.Name == "_csrf" {
				form.Set("_csrf", cookie.Value)
			}
		}
		if next, err := resp.Location(); err == nil {
			form.Set("code", next.Query().Get("code"))
		}
	}
	var granted struct {
		Token string `json:"access_token"`
	}
	err = json.Unmarshal(reply, &granted)
	return granted.Token, err
}
