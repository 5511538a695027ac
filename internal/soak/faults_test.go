//go:build soak

package soak

import (
	"bytes"
	"encoding/json"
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
type tally struct {
	requests, refused, delayed, lost, strays, deliveries, dropped, doubled, kills, locks atomic.Int64
	// late counts the heads that CI left unchecked, and moves the steps that waves have taken.
	answers, rejections, heckles, corrections, late, moves atomic.Int64
}

func (c *tally) log(t *testing.T) {
	t.Logf("of %d requests %d were refused, %d delayed, %d lost their reply and %d got a stray answer",
		c.requests.Load(), c.refused.Load(), c.delayed.Load(), c.lost.Load(), c.strays.Load())
	t.Logf("of %d deliveries %d were dropped and %d doubled", c.deliveries.Load(), c.dropped.Load(), c.doubled.Load())
	t.Logf("%d kills, which left %d refs locked", c.kills.Load(), c.locks.Load())
	t.Logf("%d questions answered, %d rejections by writers and %d by outsiders, %d red checks corrected, %d heads left unchecked",
		c.answers.Load(), c.rejections.Load(), c.heckles.Load(), c.corrections.Load(), c.late.Load())
}

// spoil makes a proxy refuse, delay or lose the reply of a fifth of all requests. It answers one in
// a hundred of the rest itself, with a stray that Gitea never hears of. The transport repeats none of those.
func spoil(proxy *giteatest.Proxy, count *tally) {
	d := newDice(1)
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if d.below(100) == 0 {
			count.strays.Add(1)
			gitea = pick(d, giteatest.Strays())
		}
		gitea.ServeHTTP(w, r)
	})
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

// noteRepeatedPush logs a push that Gitea has handled twice. It then closes issues twice too, as the model does not expect.
func noteRepeatedPush(t *testing.T, seen *sync.Map, body []byte) {
	var push struct {
		Ref, Before, After string
		Repository         struct{ Name string }
	}
	if json.Unmarshal(body, &push) != nil || push.After == "" {
		return
	}
	if _, again := seen.LoadOrStore(push, true); again {
		t.Logf("%s: Gitea has handled this push twice: %+v", time.Now().Format(time.TimeOnly), push)
	}
}

// newRelay takes Gitea's deliveries, drops a tenth, doubles a tenth, and passes each copy to any server
// after a pause of its own, which shuffles them. One that meets a dead server is lost, as it is with Gitea.
func newRelay(t *testing.T, servers []*server, count *tally) string {
	d := newDice(2)
	var sending sync.WaitGroup
	var pushes sync.Map
	relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		count.deliveries.Add(1)
		noteRepeatedPush(t, &pushes, body)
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
