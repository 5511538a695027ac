package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// What GitHub asks of one credential. The gap also keeps to its 80 creations a minute.
const (
	writeGap         = time.Second
	creationsPerHour = 500
	// pushesPerMinute is for each repository.
	pushesPerMinute = 6
)

// longestWait is how long a write waits for its turn. Past it the write fails in passing, and a later pass makes it.
const longestWait = 2 * time.Minute

// staleAfter is the wait after which a close or a reopen looks again, since a person may have acted meanwhile.
const staleAfter = 20 * time.Second

// pacer makes one credential's writes one at a time, and no faster than GitHub asks. It has two layers:
// queue stands above the retries, so that waiting is not taken for a slow answer, and wire below them.
type pacer struct {
	// limited is unset for an Enterprise server until it shows that it limits rates, which by default it does not.
	limited atomic.Bool
	turn    *semaphore.Weighted
	gap     *rate.Limiter

	mu sync.Mutex
	// created holds the times of the last hour's creations. A token bucket would let twice the limit through in an hour.
	created []time.Time
	pushes  map[string]*rate.Limiter // by path
}

func newPacer(limited bool) *pacer {
	p := &pacer{turn: semaphore.NewWeighted(1), gap: rate.NewLimiter(rate.Every(writeGap), 1), pushes: map[string]*rate.Limiter{}}
	p.limited.Store(limited)
	return p
}

// roundTripper is a function as an http.RoundTripper.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// isWrite leaves out git's requests, the minting of tokens, and GraphQL, which is only read.
func isWrite(req *http.Request) bool {
	path := strings.TrimPrefix(req.URL.Path, "/api/v3")
	inRepo := strings.HasPrefix(path, "/repos/") || strings.HasPrefix(path, "/repositories/") // the second after a rename
	return req.Method != http.MethodGet && inRepo
}

func isPush(req *http.Request) bool {
	return req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/git-receive-pack")
}

// queue has a write or a push wait for its turn.
func (p *pacer) queue(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		var err error
		switch {
		case isPush(req):
			err = p.awaitPush(req)
		case isWrite(req):
			asked := time.Now()
			err = p.awaitTurn(req)
			if err == nil {
				defer p.turn.Release(1)
			}
			if err == nil && time.Since(asked) > staleAfter {
				err = forge.Recheck(req.Context())
			}
		}
		if err == nil {
			return next.RoundTrip(req)
		}
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	})
}

// wire spaces the attempts of writes, and learns from the replies whether rates are limited.
func (p *pacer) wire(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		if isWrite(req) {
			err := p.awaitGap(req.Context())
			if err != nil {
				return nil, err
			}
		}
		resp, err := next.RoundTrip(req)
		if err == nil && showsLimits(resp) {
			p.limited.Store(true)
		}
		return resp, err
	})
}

func (p *pacer) awaitGap(ctx context.Context) error {
	if !p.limited.Load() {
		p.gap.Allow() // its reply may be the first to show a limit
		return nil
	}
	return transport.Sleep(ctx, p.gap.Reserve().Delay())
}

// showsLimits looks for a quota, or for a secondary limit, which can be switched on without one.
func showsLimits(resp *http.Response) bool {
	refused := resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusTooManyRequests
	return resp.Header.Get("X-Ratelimit-Limit") != "" || refused && resp.Header.Get("Retry-After") != ""
}

func (p *pacer) awaitTurn(req *http.Request) error {
	if req.Method == http.MethodPost && p.limited.Load() {
		delay := p.reserveCreation()
		if delay > longestWait {
			return tryLater(fmt.Sprintf("GitHub takes %d new comments, issues and the like an hour", creationsPerHour), delay)
		}
		err := transport.Sleep(req.Context(), delay)
		if err != nil {
			return err
		}
	}
	waiting, cancel := context.WithTimeout(req.Context(), longestWait)
	defer cancel()
	err := p.turn.Acquire(waiting, 1)
	if err != nil && req.Context().Err() == nil {
		return tryLater("GitHub takes one write at a time, and too many are waiting", time.Minute)
	}
	return err
}

// reserveCreation returns how long a creation must wait, and counts it unless that is too long.
func (p *pacer) reserveCreation() (delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	p.created = slices.DeleteFunc(p.created, func(at time.Time) bool { return now.Sub(at) >= time.Hour })
	if len(p.created) >= creationsPerHour {
		delay = p.created[len(p.created)-creationsPerHour].Add(time.Hour).Sub(now)
	}
	if delay <= longestWait {
		p.created = append(p.created, now.Add(delay))
	}
	return delay
}

func (p *pacer) awaitPush(req *http.Request) error {
	if !p.limited.Load() {
		return nil
	}
	p.mu.Lock()
	repo := strings.ToLower(req.URL.Path)
	if p.pushes[repo] == nil {
		p.pushes[repo] = rate.NewLimiter(rate.Every(time.Minute/pushesPerMinute), pushesPerMinute)
	}
	slot := p.pushes[repo].Reserve()
	p.mu.Unlock()
	delay := slot.Delay()
	if delay > longestWait {
		slot.Cancel()
		return tryLater(fmt.Sprintf("GitHub advises %d pushes a minute, and too many are waiting", pushesPerMinute), delay)
	}
	return transport.Sleep(req.Context(), delay)
}

func tryLater(cause string, delay time.Duration) error {
	return &forge.Error{Kind: forge.ErrUnavailable, Cause: cause, Mend: "try again in " + delay.Round(time.Second).String()}
}
