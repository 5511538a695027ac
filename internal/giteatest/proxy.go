package giteatest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
)

// Fault is what a Proxy does with one request.
type Fault int

// The faults.
const (
	Pass      Fault = iota
	Refuse          // answer 503, and Gitea never sees the request
	LoseReply       // Gitea carries the request out, and the connection is cut
)

// Proxy stands before the server, records requests and injects faults.
type Proxy struct {
	URL string

	mu        sync.Mutex
	decide    func(*http.Request) Fault
	intercept Interceptor
	requests  []string
}

// Interceptor answers a request in any way, which may be to hand it to the forge.
type Interceptor func(w http.ResponseWriter, r *http.Request, forge http.Handler)

// NewProxy starts a proxy that passes everything until SetFaults is called.
func (s *Server) NewProxy(t T) *Proxy {
	t.Helper()
	p := &Proxy{}
	forward := httputil.NewSingleHostReverseProxy(Must(url.Parse(s.URL))(t))
	forward.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch p.fault(r) {
		case Pass:
			p.interceptor()(w, r, forward)
		case Refuse:
			http.Error(w, "refused by the test's proxy", http.StatusServiceUnavailable)
		case LoseReply:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *Proxy) fault(r *http.Request) Fault {
	p.mu.Lock()
	p.requests = append(p.requests, r.Method+" "+r.URL.Path)
	decide := p.decide
	p.mu.Unlock()
	if decide == nil {
		return Pass
	}
	return decide(r)
}

// SetFaults sets who decides on each request; nil passes all. It is called concurrently, and may block to delay.
func (p *Proxy) SetFaults(decide func(*http.Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decide = decide
}

// Intercept sets who answers the requests that get no Fault; nil leaves them to the forge. It is called concurrently.
func (p *Proxy) Intercept(answer Interceptor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = answer
}

func (p *Proxy) interceptor() Interceptor {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.intercept != nil {
		return p.intercept
	}
	return func(w http.ResponseWriter, r *http.Request, forge http.Handler) { forge.ServeHTTP(w, r) }
}

// Take returns the requests since the last call, as "METHOD /path".
func (p *Proxy) Take() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.requests
	p.requests = nil
	return taken
}
