package githubtest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/github"
	"landfall/internal/forge/transport"
	"landfall/internal/giteatest"
)

// The people are giteatest's, with the same rights. These are the other accounts.
const (
	// Job is behind a job's GITHUB_TOKEN.
	Job = "github-actions[bot]"
	// App is the app of NewApp.
	App = "landfall[bot]"
	// Parrot is another app, which may write on issues and may not push.
	Parrot = "parrot[bot]"
)

type role int

const (
	stranger role = iota
	reader
	writer
	admin
)

type account struct {
	login string
	id    int64
	role  role
	// scopes are a classic token's; any other has permissions, such as "issues": "write".
	scopes      []string
	permissions map[string]string
	expires     time.Time
}

func (a *account) isApp() bool { return strings.HasSuffix(a.login, "[bot]") }

func (a *account) json() object {
	if a.isApp() {
		return object{"login": a.login, "id": a.id, "type": "Bot"}
	}
	return object{"login": a.login, "id": a.id, "type": "User"}
}

// via is the schema "integration", which names the app's permissions.
func (a *account) via() any {
	if !a.isApp() {
		return nil
	}
	return object{"id": a.id + 100, "slug": strings.TrimSuffix(a.login, "[bot]"), "permissions": a.permissions}
}

func writing(names ...string) map[string]string {
	permissions := map[string]string{"metadata": "read"}
	for _, name := range names {
		permissions[name] = "write"
	}
	return permissions
}

func botPermissions() map[string]string {
	return writing("issues", "contents", "statuses", "pull_requests", "actions")
}

// Token returns an account's token, with GitHub's prefix for its kind (assumed).
func Token(login string) string {
	name, isApp := strings.CutSuffix(strings.ReplaceAll(login, "-", ""), "[bot]")
	return map[bool]string{false: "ghp_", true: "ghs_"}[isApp] + name + strings.Repeat("0", 36-len(name))
}

func people() map[string]*account {
	accounts := map[string]*account{}
	for i, a := range []*account{
		{login: giteatest.Maintainer, role: admin}, {login: giteatest.Bot, role: writer}, {login: giteatest.Member, role: writer},
		{login: giteatest.Reader, role: reader}, {login: giteatest.Outsider},
		{login: Job, role: writer, permissions: botPermissions()}, {login: Parrot, role: writer, permissions: writing("issues")},
	} {
		if a.id = int64(i + 1); !a.isApp() {
			a.scopes = []string{"repo"}
		}
		accounts[Token(a.login)] = a
	}
	return accounts
}

// NarrowToken makes a further token of a person's. Grants such as "issues=write" make a fine-grained one; any others are scopes.
func (s *Server) NarrowToken(login string, grants ...string) (token string) {
	s.locked(func() {
		narrow := *s.accounts[Token(login)]
		narrow.scopes, token = grants, fmt.Sprintf("ghp_%036d", s.id())
		if strings.Contains(grants[0], "=") {
			narrow.scopes, narrow.permissions, token = nil, writing(), fmt.Sprintf("github_pat_%036d", s.id())
			for _, grant := range grants {
				name, level, _ := strings.Cut(grant, "=")
				narrow.permissions[name] = level
			}
		}
		s.accounts[token] = &narrow
	})
	return token
}

// Client returns the adapter, as an account.
func (s *Server) Client(login string) forge.Client { return NewClient(s.URL, Token(login)) }

// NewClient returns the adapter with pauses short enough for tests.
func NewClient(url, token string) forge.Client {
	return github.New(url, transport.Options{
		Token: func(context.Context) (string, error) { return token, nil },
		Retry: transport.Retry{Backoff: 10 * time.Millisecond},
	})
}

// identify returns an account with no login for no token, and nil for a bad one.
func (s *Server) identify(token string) *account {
	if token == "" {
		return &account{}
	}
	if a := s.accounts[token]; a != nil && (a.expires.IsZero() || time.Now().Before(a.expires)) {
		return a
	}
	return nil
}

// may leaves reading open to all, since the repositories are public, but for what only admins see.
func (a *account) may(needs string) bool {
	name, level, _ := strings.Cut(needs, "=")
	least := map[string]role{"issues": stranger, "administration": admin, "repository_hooks": admin}
	needed, special := least[name]
	if !special {
		needed = writer
	}
	switch {
	case level != "write":
		return true
	case a.permissions != nil:
		return a.permissions[name] == "write" && a.role >= needed
	}
	return slices.Contains(a.scopes, "repo") && a.role >= needed
}

// admit refuses as in docs: Troubleshooting the REST API.
func (s *Server) admit(c *call, needs string) (reply, bool) {
	token := strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")
	if needs == asApp {
		return refuse(http.StatusUnauthorized, "A JSON web token could not be decoded"), s.app.signed(token)
	}
	if c.who = s.identify(token); c.who == nil {
		return refuse(http.StatusUnauthorized, "Bad credentials"), false
	}
	if c.who.scopes != nil { // assumed
		c.header.Set("X-OAuth-Scopes", strings.Join(c.who.scopes, ", "))
		c.header.Set("X-Accepted-OAuth-Scopes", map[bool]string{true: "repo"}[needs != ""])
	}
	c.header.Set("X-Accepted-GitHub-Permissions", needs)
	name := strings.ToLower(c.PathValue("owner") + "/" + c.PathValue("repo"))
	switch c.repo = s.repos[name]; {
	case s.limits.Quota > 0 && s.used[c.who.login] >= s.limits.Quota:
		return refuse(http.StatusForbidden, "API rate limit exceeded for user ID %d.", c.who.id), false
	case s.faults.slowDown > 0:
		s.faults.slowDown--
		return c.slowDown(), false
	case name != "/" && c.repo == nil:
		return notFound(), false
	case c.repo != nil && c.repo.Name.Key() != name:
		return c.redirect(strings.Replace(c.URL.RequestURI(), name, c.repo.Name.String(), 1)), false
	case c.who.may(needs):
	case c.who.login == "":
		return refuse(http.StatusUnauthorized, "Requires authentication"), false
	case c.who.isApp():
		return refuse(http.StatusForbidden, "Resource not accessible by integration"), false
	case c.who.permissions != nil:
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token"), false
	default:
		return notFound(), false
	}
	if c.repo != nil && c.repo.archived && c.Method != http.MethodGet {
		return refuse(http.StatusForbidden, "Repository was archived so is read-only."), false // reported
	}
	return reply{}, true
}

// redirect keeps a write's method (docs: Best practices for using the REST API).
func (c *call) redirect(to string) reply {
	c.header.Set("Location", to)
	if c.Method == http.MethodGet {
		return refuse(http.StatusMovedPermanently, "Moved Permanently")
	}
	return refuse(http.StatusTemporaryRedirect, "Moved Permanently")
}

func (a *account) rights() object {
	// An installation's token shows no rights at all (assumed; the adapter copes with either).
	return object{"pull": !a.isApp(), "push": !a.isApp() && a.role >= writer, "admin": !a.isApp() && a.role == admin}
}

func (s *Server) accountRoutes() {
	person := func(handle func(*call) reply) func(*call) reply {
		return func(c *call) reply {
			switch {
			case c.who.login == "":
				return refuse(http.StatusUnauthorized, "Requires authentication")
			case c.who.isApp(): // reported
				return refuse(http.StatusForbidden, "Resource not accessible by integration")
			}
			return handle(c)
		}
	}
	repos := func(c *call) []object {
		all := slices.Compact(slices.SortedFunc(maps.Values(s.repos), func(a, b *Repo) int { return int(a.id - b.id) }))
		return each(page(c, all), func(r *Repo) object { return r.json(c.who) })
	}
	find := func(is func(*call, *account) bool) func(*call) reply {
		return func(c *call) reply {
			for _, a := range s.accounts {
				if is(c, a) {
					return ok(a.json())
				}
			}
			return notFound()
		}
	}
	s.route("GET /meta", "", func(*call) reply { return ok(object{"installed_version": "3.19.0"}) })
	s.route("GET /user", "", person(func(c *call) reply { return ok(c.who.json()) }))
	// The one query that is served. An installation's token may make it (docs: Authenticating as a GitHub App installation).
	s.mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, header: w.Header()}
		answer, admitted := s.admit(c, "")
		if admitted && strings.Contains(decode[struct{ Query string }](c).Query, "viewer") {
			answer = ok(object{"data": object{"viewer": object{"login": c.who.login}}})
		}
		s.write(w, c, answer)
	})
	s.route("GET /user/repos", "", person(func(c *call) reply { return ok(repos(c)) }))
	s.route("GET /installation/repositories", "", func(c *call) reply { return ok(object{"repositories": repos(c)}) })
	s.route("GET /user/{id}", "", find(func(c *call, a *account) bool { return a.id == c.number("id") }))
	s.route("GET /users/{login}", "", find(func(c *call, a *account) bool { return strings.EqualFold(a.login, c.PathValue("login")) }))
	s.route("GET ~", "", func(c *call) reply { return ok(c.repo.json(c.who)) })
	s.route("GET ~/collaborators/{login}/permission", "", func(c *call) reply {
		asked := s.accounts[Token(c.PathValue("login"))]
		switch {
		case c.who.role < writer:
			return refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
		case asked == nil || asked.isApp():
			return refuse(http.StatusNotFound, "%s is not a user", c.PathValue("login"))
		}
		level := []string{"read", "read", "write", "admin"}[asked.role] // the repositories are public
		return ok(object{"permission": level, "role_name": level, "user": nil})
	})
	s.route("GET ~/collaborators", "", func(c *call) reply {
		if c.who.role < writer { // repos/list-collaborators, which lists readers too
			return refuse(http.StatusForbidden, "Must have push access to view repository collaborators.")
		}
		listed := []string{giteatest.Maintainer, giteatest.Bot, giteatest.Reader}
		if c.who.login != Job { // it may not see those who write through a team (suspected)
			listed = append(listed, giteatest.Member)
		}
		return ok(each(page(c, listed), func(login string) object {
			user := s.accounts[Token(login)].json()
			user["permissions"] = s.accounts[Token(login)].rights()
			return user
		}))
	})
}
