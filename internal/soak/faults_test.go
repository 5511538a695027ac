//go:build soak

package soak

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"landfall/internal/giteatest"
)

// dice is a seeded source that several goroutines share. The seed fixes the events; which request
// meets which fault also depends on timing.
type dice struct {
	mu   sync.Mutex
	rand *rand.Rand
}

func newDice(stream uint64) *dice { return &dice{rand: rand.New(rand.NewPCG(*seed, stream))} }

func (d *dice) below(n int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.rand.IntN(n)
}

func pick[T any](d *dice, from []T) T { return from[d.below(len(from))] }

// tally counts what the campaign inflicted.
type tally struct{ requests, refused, delayed, lost, deliveries, dropped, doubled, kills atomic.Int64 }

// spoil makes a proxy refuse, delay or lose the reply of a fifth of all requests.
func spoil(proxy *giteatest.Proxy, count *tally) {
	d := newDice(1)
	proxy.SetFaults(func(*http.Request) giteatest.Fault {
		count.requests.Add(1)
		switch d.below(15) {
		case 0:
			count.refused.Add(1)
			return giteatest.Refuse
		case 1:
			count.lost.Add(1)
			return giteatest.LoseReply
		case 2:
			count.delayed.Add(1)
			time.Sleep(time.Duration(d.below(500)) * time.Millisecond)
		}
		return giteatest.Pass
	})
}

// newRelay takes Gitea's deliveries, drops a tenth, doubles a tenth, and passes each copy to any server
// after a pause of its own, which shuffles them. One that meets a dead server is lost, as it is with Gitea.
func newRelay(t *testing.T, servers []*server, count *tally) string {
	d := newDice(2)
	var sending sync.WaitGroup
	relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		count.deliveries.Add(1)
		copies := 1
		switch d.below(10) {
		case 0:
			copies = 0
			count.dropped.Add(1)
		case 1:
			copies = 2
			count.doubled.Add(1)
		}
		for range copies {
			sending.Go(func() {
				time.Sleep(time.Duration(d.below(2000)) * time.Millisecond)
				req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+pick(d, servers).listen+"/webhook", bytes.NewReader(body))
				req.Header = r.Header.Clone()
				if resp, err := http.DefaultClient.Do(req); err == nil {
					_ = resp.Body.Close()
				}
			})
		}
	}))
	t.Cleanup(func() {
		relay.Close()
		sending.Wait()
	})
	return relay.URL
}
