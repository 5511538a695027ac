// Package web is the status pages: read-only, rendered on the server, with no script and nothing from
// another host. Every link is relative, so they work below any path of a proxy.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"landfall/cmd/internal/inbox"
	"landfall/internal/forge"
)

//go:embed assets
var assets embed.FS

// History is what the server's database tells.
type History interface {
	Queue(ctx context.Context) (inbox.Queue, error)
	Repos(ctx context.Context) ([]inbox.Repo, error)
	Deliveries(ctx context.Context, repo string, limit int) ([]inbox.Delivery, error)
	Passes(ctx context.Context, repo string, limit int) ([]inbox.Pass, error)
}

// Options configures the pages. All but DryRun and SnapshotURL is required.
type Options struct {
	History     History
	Client      forge.Client
	SnapshotURL string
	CatchUp     time.Duration
	DryRun      bool
	// Redact cleans an error before it is shown.
	Redact func(string) string
	Now    func() time.Time
	Logger *slog.Logger
}

type site struct {
	Options
	pages       *template.Template
	forgeReader *forgeReader
}

// New returns the handler of / and all below it. Reading the forge stops when ctx ends.
func New(ctx context.Context, opts Options) http.Handler { return newSite(ctx, opts).routes() }

func newSite(ctx context.Context, opts Options) *site {
	s := &site{Options: opts, forgeReader: newForgeReader(ctx, opts)}
	s.pages = template.Must(template.New("").Funcs(s.funcs()).ParseFS(assets, "assets/*.html"))
	return s
}

func (s *site) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.show("overview", s.overview))
	routes.HandleFunc("GET /deliveries", s.show("deliveries", s.deliveries))
	routes.HandleFunc("GET /repos/{owner}/{name}", s.show("repo", s.repo))
	routes.HandleFunc("GET /", s.show("", func(*http.Request, *page) error { return errNoPage }))
	for _, name := range []string{"style.css", "icon.svg"} {
		routes.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/"+name) })
	}
	return routes
}

// page is the data of any page; each fills its part.
type page struct {
	Title string
	// Root leads from the page to /.
	Root    string
	Forge   string
	CatchUp time.Duration
	DryRun  bool
	// Loading has the browser ask again, since the forge is still being read.
	Loading bool
	Message string

	Summary  summary
	Queue    inbox.Queue
	Repos    []inbox.Repo
	Activity []activity
	Repo     *repoPage
}

// errNoPage also stands for a repository that is not served, so that the pages lend the token to no other.
var errNoPage = errors.New("no such page")

func (s *site) show(name string, fill func(*http.Request, *page) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 15*time.Second)
		defer cancel()
		p := &page{
			Root:  "./" + strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1),
			Forge: s.Client.URL(), CatchUp: s.CatchUp, DryRun: s.DryRun,
		}
		name, status := name, http.StatusOK
		switch err := fill(r.WithContext(ctx), p); {
		case errors.Is(err, errNoPage):
			name, status, p.Title = "message", http.StatusNotFound, "Not found"
			p.Message = "There is no such page. A repository gets one once --repo names it or it has sent a delivery."
		case err != nil:
			s.Logger.Error("the database fails", "error", err)
			name, status, p.Title = "message", http.StatusServiceUnavailable, "Database unavailable"
			p.Message = "The database cannot be read. The server's log says why."
		}
		var html bytes.Buffer
		if err := s.pages.ExecuteTemplate(&html, name, p); err != nil {
			s.Logger.Error("a page cannot be rendered", "page", name, "error", err)
			http.Error(w, "the page cannot be rendered: see the server's log", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy",
			"default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.WriteHeader(status)
		_, _ = html.WriteTo(w)
	}
}

func (s *site) overview(r *http.Request, p *page) (err error) {
	p.Title = "Overview"
	p.Queue, err = s.History.Queue(r.Context())
	if err != nil {
		return err
	}
	p.Repos, err = s.History.Repos(r.Context())
	if err != nil {
		return err
	}
	// What needs a person comes first.
	slices.SortStableFunc(p.Repos, func(a, b inbox.Repo) int { return min(b.Failures, 1) - min(a.Failures, 1) })
	boards := s.forgeReader.boards(r.Context(), p.Repos)
	p.Summary, p.Loading = summarise(boards...), slices.ContainsFunc(boards, board.loading)
	p.Summary.addFailing(p.Repos)
	p.Activity, err = s.activity(r.Context(), "", 8)
	return err
}

func (s *site) deliveries(r *http.Request, p *page) (err error) {
	p.Title = "Deliveries"
	p.Activity, err = s.activity(r.Context(), "", 100)
	return err
}

func (s *site) repo(r *http.Request, p *page) error {
	name, err := forge.ParseRepoName(r.PathValue("owner") + "/" + r.PathValue("name"))
	if err != nil {
		return errNoPage
	}
	repos, err := s.History.Repos(r.Context())
	if err != nil {
		return err
	}
	i := slices.IndexFunc(repos, func(known inbox.Repo) bool { return strings.EqualFold(known.Name, name.String()) })
	if i < 0 {
		return errNoPage
	}
	p.Activity, err = s.activity(r.Context(), name.String(), 20)
	if err != nil {
		return err
	}
	seen := s.forgeReader.look(r.Context(), name)
	p.Title, p.Loading = repos[i].Name, seen.Waves.loading() || seen.Tags.loading()
	p.Repo = newRepoPage(repos[i], s.Client.Repo(name).Links(), seen, s.Now())
	p.Summary = summarise(board{Repo: repos[i].Name, Links: p.Repo.Links, reading: seen.Waves})
	p.Summary.addFailing(repos[i : i+1])
	return nil
}
