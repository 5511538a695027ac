package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"landfall/bot"
	"landfall/cmd/internal/inbox"
	"landfall/internal/buildinfo"
	"landfall/internal/forge"
	"landfall/internal/forge/connect"
	"landfall/internal/view"
	"landfall/webhooks"
)

// drainTimeout stays below the 30 seconds after which Kubernetes kills.
const drainTimeout = 25 * time.Second

type server struct {
	settings
	log     *slog.Logger
	secrets []string
	metrics *metrics
	client  forge.Client
	bot     *bot.Bot
	inbox   *inbox.Inbox
	renames *renames
	started time.Time
	// warned holds each repository's last warnings, which a catch-up would otherwise log every period.
	warned sync.Map
}

// serve runs until ctx ends, and then drains.
func serve(ctx context.Context, set settings, log *slog.Logger, secrets []string) error {
	s := &server{settings: set, log: log, secrets: secrets, metrics: newMetrics(), renames: newRenames(), started: time.Now()}
	s.forge.Observe = func(method string, status int, took time.Duration) {
		s.metrics.request(method, status, took)
		log.Debug("request", "method", method, "status", status, "took", took.String())
	}
	var err error
	s.client, err = connect.Open(ctx, s.forge)
	if err != nil {
		return err
	}
	s.client = view.Extending(s.client, s.extends)
	s.bot = bot.New(s.client, bot.Options{Logger: log, DryRun: s.dryRun, Secrets: secrets, SnapshotURL: s.snapshotURL, Gather: true})
	s.inbox, err = inbox.Open(ctx, inbox.Options{
		Database: s.database, CatchUp: s.catchUp, Allows: s.allows, Work: s.pass, Done: s.metrics.done, Logger: log,
	})
	if err != nil {
		return err
	}
	s.metrics.watch(s.inbox)

	public, admin, err := s.bind(ctx)
	if err != nil {
		s.inbox.Abandon()
		return err
	}
	defer admin.close()
	defer public.close()
	err = s.inbox.Watch(ctx, s.allowed.repos...)
	if err == nil {
		err = s.inbox.Start(ctx)
	}
	if err != nil {
		s.inbox.Abandon()
		return fmt.Errorf("start the queue: %w", err)
	}
	return s.run(ctx, public, admin)
}

func (s *server) run(ctx context.Context, public, admin *endpoint) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var discovery sync.WaitGroup
	discovery.Go(func() { s.discover(running) })
	discovery.Go(func() { s.followRenames(running) })
	public.start(stop)
	admin.start(stop)
	s.log.Info("listening", "listen", public.address(), "admin", admin.address(), "forge", s.client.URL(),
		"catch_up", s.catchUp.String(), "dry_run", s.dryRun, "version", buildinfo.Version())
	<-running.Done()

	s.log.Info("draining")
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	public.finish(drain)
	discovery.Wait()
	s.inbox.Close(drain)
	s.log.Info("stopped")
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	return nil
}

func (s *server) bind(ctx context.Context) (public, admin *endpoint, err error) {
	hook, err := webhooks.NewHandler(webhooks.Options{
		Secret: s.secret, Store: s.inbox, Allows: s.allows, Logger: s.log, Observe: s.metrics.delivery,
	})
	if err != nil {
		return nil, nil, err
	}
	routes := s.probes(ctx)
	routes.Handle("/webhook", hook)
	routes.Handle("/webhook/{$}", hook) // Gitea would follow a redirect as a GET, with no body
	public, err = s.newEndpoint(ctx, "--listen", s.listen, routes)
	if err != nil || s.admin == adminOff {
		return public, nil, err
	}
	admin, err = s.newEndpoint(ctx, "--admin-listen", s.admin, s.adminRoutes(ctx))
	if err != nil {
		public.close()
	}
	return public, admin, err
}

// probes answers /healthz and /readyz. Neither asks the forge: deliveries are stored while it is down.
func (s *server) probes(running context.Context) *http.ServeMux {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if running.Err() != nil {
			http.Error(w, "draining", http.StatusServiceUnavailable)
		} else if err := s.inbox.Ready(ctx); err != nil {
			s.log.Warn("not ready", "error", err)
			http.Error(w, "the inbox takes no deliveries: see the server's log", http.StatusServiceUnavailable)
		} else {
			_, _ = fmt.Fprintln(w, "ok")
		}
	})
	return routes
}
