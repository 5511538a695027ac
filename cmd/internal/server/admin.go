package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"landfall/cmd/internal/inbox"
	"landfall/cmd/internal/web"
	"landfall/internal/buildinfo"
)

func (s *server) adminRoutes(running context.Context) http.Handler {
	guarded := http.NewServeMux()
	guarded.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	guarded.HandleFunc("GET /api/v1/state", s.serveState)
	guarded.Handle("GET /", web.New(running, web.Options{
		History: s.inbox, Client: s.client, SnapshotURL: s.snapshotURL, CatchUp: s.catchUp, DryRun: s.dryRun,
		Redact: s.redact, Now: time.Now, Logger: s.log,
	}))
	routes := s.probes(running)
	routes.Handle("/", guard(s.adminPassword, guarded))
	return routes
}

// guard asks for the password, with any user name or as a bearer token. With no password it answers only
// to a loopback name, so that a web page cannot reach it by pointing its own name at 127.0.0.1.
func guard(password string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(password))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, given, basic := r.BasicAuth()
		if !basic {
			given = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		}
		switch got := sha256.Sum256([]byte(given)); {
		case password == "" && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "open this as localhost, or set LANDFALL_ADMIN_PASSWORD to use another name", http.StatusForbidden)
		case password != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", `Basic realm="Landfall", charset="UTF-8"`)
			http.Error(w, "give any user name, and LANDFALL_ADMIN_PASSWORD as the password", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// state is /api/v1/state.
type state struct {
	Version        string           `json:"version"`
	Forge          string           `json:"forge"`
	Started        time.Time        `json:"started_at"`
	DryRun         bool             `json:"dry_run"`
	CatchUpSeconds float64          `json:"catch_up_seconds"`
	Queue          inbox.Queue      `json:"queue"`
	Stored         int64            `json:"deliveries_stored"`
	Repos          []inbox.Repo     `json:"repositories"`
	Deliveries     []inbox.Delivery `json:"deliveries"`
	Passes         []inbox.Pass     `json:"passes"`
}

func (s *server) serveState(w http.ResponseWriter, r *http.Request) {
	const recent = 50
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	defer cancel()
	st := state{
		Version: buildinfo.Version(), Forge: s.client.URL(), Started: s.started.UTC(), DryRun: s.dryRun, CatchUpSeconds: s.catchUp.Seconds(),
	}
	var errs [5]error
	st.Queue, errs[0] = s.inbox.Queue(ctx)
	st.Stored, errs[1] = s.inbox.Stored(ctx)
	st.Repos, errs[2] = s.inbox.Repos(ctx)
	st.Deliveries, errs[3] = s.inbox.Deliveries(ctx, "", recent)
	st.Passes, errs[4] = s.inbox.Passes(ctx, "", recent)
	if err := errors.Join(errs[:]...); err != nil {
		s.log.Error("the database fails", "error", err)
		http.Error(w, "the database cannot be read: see the server's log", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(st)
}
