package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// endpoint is one address. A nil one is switched off.
type endpoint struct {
	listener net.Listener
	server   *http.Server
}

func (s *server) newEndpoint(ctx context.Context, flag, address string, handler http.Handler) (*endpoint, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: give %s another address", err, flag)
	}
	return &endpoint{listener: listener, server: &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}}, nil
}

func (e *endpoint) start(failed context.CancelCauseFunc) {
	if e != nil {
		go func() { failed(e.server.Serve(e.listener)) }()
	}
}

func (e *endpoint) address() string {
	if e == nil {
		return adminOff
	}
	return e.listener.Addr().String()
}

// finish answers the requests that are under way, for as long as a forge would wait.
func (e *endpoint) finish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = e.server.Shutdown(ctx)
	e.close()
}

func (e *endpoint) close() {
	if e != nil {
		_ = e.server.Close()
		_ = e.listener.Close()
	}
}
