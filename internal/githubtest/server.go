// Package githubtest is a local stand-in for GitHub Enterprise Server, with real git repositories behind
// git http-backend. It serves what the adapter uses, as GitHub describes it. Comments name the source of each
// oddity: an operation of the published API description, as in "repos/get-commit"; a page of GitHub's docs, as
// in "docs: Issue event types"; "reported", for what only users' public reports and code give; or "assumed",
// for what has not been checked against a source.
package githubtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"landfall/internal/giteatest"
)

type object = giteatest.JSON

// Limits are GitHub's. A test may lower them, to reach one with little data.
type Limits struct {
	// Quota is how many requests each account may make in an hour (docs: Rate limits for the REST API).
	// At 0 no rate is limited or announced, which is an Enterprise server's default.
	Quota int
	// TreeEntries cuts a recursive tree (git/get-tree).
	TreeEntries int
	// CommitFiles ends a commit's files (repos/get-commit).
	CommitFiles int
	// ComparedCommits ends a comparison (reported).
	ComparedCommits int
	// TokenLife is that of an installation's token (apps/create-installation-access-token).
	TokenLife time.Duration
}

// Server is one GitHub. It answers one request at a time.
type Server struct {
	URL string
	t   giteatest.T
	dir string
	mux *http.ServeMux

	mu         sync.Mutex
	limits     Limits
	serial     int64
	accounts   map[string]*account // by token
	repos      map[string]*Repo    // by each lower-case name that it has had
	app        *app
	orgHooks   []*hook
	used       map[string]int
	requests   []string
	faults     faults
	deliveries chan delivery
	checks     checks
}

// New starts a server that stops with the test.
func New(t giteatest.T) *Server {
	t.Helper()
	s := &Server{
		t: t, dir: t.TempDir(), mux: http.NewServeMux(), accounts: people(), repos: map[string]*Repo{}, used: map[string]int{}, serial: 1000,
		limits: Limits{TreeEntries: 100_000, CommitFiles: 3000, ComparedCommits: 10_000, TokenLife: time.Hour},
	}
	s.startChecking()
	for _, add := range []func(){
		s.accountRoutes, s.appRoutes, s.codeRoutes, s.commitRoutes, s.tagRoutes, s.issueRoutes, s.commentRoutes, s.labelRoutes,
		s.pullRoutes, s.runRoutes, s.hookRoutes, s.rulesetRoutes, s.releaseRoutes, s.workflowStateRoutes, s.reviewRoutes, s.checkRunRoutes,
	} {
		add()
	}
	s.startDelivering()
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Limit changes the limits.
func (s *Server) Limit(change func(*Limits)) { s.locked(func() { change(&s.limits) }) }

// Used is how much of its quota an account has used.
func (s *Server) Used(login string) (used int) {
	s.locked(func() { used = s.used[login] })
	return used
}

// Take returns the requests since the last call, as "METHOD /path".
func (s *Server) Take() (requests []string) {
	s.locked(func() { requests, s.requests = s.requests, nil })
	return requests
}

// NewProxy puts a proxy that injects faults before the server.
func (s *Server) NewProxy() *giteatest.Proxy { return (&giteatest.Server{URL: s.URL}).NewProxy(s.t) }

func (s *Server) id() int64 {
	s.serial++
	return s.serial
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func (s *Server) api(format string, args ...any) string {
	return s.URL + "/api/v3" + fmt.Sprintf(format, args...)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	if strings.HasPrefix(r.URL.Path, logStore) {
		s.serveLog(w, r)
		return
	}
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		s.serveGit(w, r, body)
		return
	}
	w.Header().Set("X-GitHub-Enterprise-Version", "3.19.0") // assumed
	s.serveChecked(w, r, body)
}

// call is one request to the API.
type call struct {
	*http.Request
	header http.Header
	who    *account
	// repo is set for a path under a repository.
	repo *Repo
}

type reply struct {
	status int
	body   any
}

func ok(body any) reply      { return reply{http.StatusOK, body} }
func created(body any) reply { return reply{http.StatusCreated, body} }
func noContent() reply       { return reply{status: http.StatusNoContent} }
func notFound() reply        { return refuse(http.StatusNotFound, "Not Found") }

func refuse(status int, format string, args ...any) reply {
	return reply{status, object{"message": fmt.Sprintf(format, args...)}}
}

// invalid has the shape in docs: Troubleshooting the REST API.
func invalid(code, message string) reply {
	detail := object{"code": code}
	if message != "" {
		detail["message"] = message
	}
	return reply{http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{detail}}}
}

// decode leaves what a body lacks at zero, for the handler to refuse.
func decode[T any](c *call) (in T) {
	_ = json.NewDecoder(c.Body).Decode(&in)
	return in
}

func (c *call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return n
}

func (c *call) query(name string) string { return c.URL.Query().Get(name) }

// since reads a time after which things were updated (the parameter "since").
func (c *call) since() time.Time {
	t, _ := time.Parse(time.RFC3339, c.query("since"))
	return t
}

// route serves a pattern, in which ~ stands for a repository. needs is a permission, such as "issues=write".
func (s *Server) route(pattern, needs string, handle func(*call) reply) {
	method, path, _ := strings.Cut(strings.Replace(pattern, "~", "/repos/{owner}/{repo}", 1), " ")
	s.checks.unserved[method+" /api/v3"+path] = true
	s.mux.HandleFunc(method+" /api/v3"+path, func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, header: w.Header()}
		answer, admitted := s.admit(c, needs)
		if admitted {
			answer, admitted = s.admitWrite(c)
		}
		if admitted {
			answer = handle(c)
		}
		s.write(w, c, answer)
	})
}

func (s *Server) write(w http.ResponseWriter, c *call, answer reply) {
	data, raw := answer.body.([]byte)
	if !raw && answer.body != nil {
		data = giteatest.Must(json.Marshal(answer.body))(s.t)
		c.header.Set("Content-Type", "application/json; charset=utf-8")
	}
	if c.Method == http.MethodGet && answer.status == http.StatusOK {
		// A 304 costs no quota (docs: Best practices for using the REST API), and is promised no Link header.
		c.header.Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(data)))
		if c.Header.Get("If-None-Match") == c.header.Get("ETag") {
			c.header.Del("Link")
			answer.status, data = http.StatusNotModified, nil
		}
	}
	if c.who != nil && answer.status != http.StatusNotModified {
		s.used[c.who.login]++
	}
	if c.who != nil && s.limits.Quota > 0 {
		c.header.Set("X-Ratelimit-Limit", strconv.Itoa(s.limits.Quota))
		c.header.Set("X-Ratelimit-Remaining", strconv.Itoa(max(0, s.limits.Quota-s.used[c.who.login])))
		c.header.Set("X-Ratelimit-Reset", strconv.FormatInt(now().Add(time.Hour).Unix(), 10))
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(data)
}

// page cuts a page of 30, or at most 100, and links the next (the parameter "per-page").
func page[T any](c *call, all []T) []T {
	size, _ := strconv.Atoi(c.query("per_page"))
	n, _ := strconv.Atoi(c.query("page"))
	size, n = min(cmp.Or(size, 30), 100), max(n, 1)
	if n*size < len(all) {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(n+1))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
	}
	return append([]T{}, all[min((n-1)*size, len(all)):min(n*size, len(all))]...)
}

func each[T any](items []T, render func(T) object) []object {
	out := make([]object, len(items))
	for i, item := range items {
		out[i] = render(item)
	}
	return out
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
