package github

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
	"landfall/internal/gitremote"
)

// fakeNetwork stands where the network would, on synctest's clock.
type fakeNetwork struct {
	start  time.Time
	answer func(nth int, w http.ResponseWriter)

	mu       sync.Mutex
	arrivals []time.Duration
}

func (n *fakeNetwork) RoundTrip(*http.Request) (*http.Response, error) {
	n.mu.Lock()
	n.arrivals = append(n.arrivals, time.Since(n.start))
	nth := len(n.arrivals)
	n.mu.Unlock()
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	if n.answer != nil {
		n.answer(nth, w)
	}
	if w.Body.Len() == 0 {
		_, _ = w.WriteString(`{"message": ""}`)
	}
	return w.Result(), nil
}

func newFakeNetwork(url string, answer func(int, http.ResponseWriter)) (*fakeNetwork, func(name string) forge.Repo) {
	n := &fakeNetwork{start: time.Now(), answer: answer}
	client := New(url, transport.Options{Base: n})
	return n, func(name string) forge.Repo { return client.Repo(forge.RepoName{Owner: "acme", Name: name}) }
}

func (n *fakeNetwork) want(t *testing.T, seconds ...int) {
	t.Helper()
	want := convert(seconds, func(s int) time.Duration { return time.Duration(s) * time.Second })
	got := convert(n.arrivals, func(d time.Duration) time.Duration { return d.Round(time.Millisecond) })
	if !slices.Equal(got, want) {
		t.Errorf("requests came at %v, want %v", got, want)
	}
}

func edit(ctx context.Context, repo forge.Repo) error { return repo.EditComment(ctx, 1, "Edited") }

func TestWritesGoOneAtATimeAndASecondApartWhileReadsGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, repo := newFakeNetwork("https://github.com", func(nth int, w http.ResponseWriter) {
			switch nth {
			case 1:
				time.Sleep(5 * time.Second)
			case 3: // a retry keeps the gap too
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		var writers sync.WaitGroup
		for _, name := range []string{"a", "b", "c"} {
			writers.Go(func() { _ = edit(t.Context(), repo(name)) })
		}
		synctest.Wait()
		_, _ = repo("a").Comment(t.Context(), 1)
		writers.Wait()
		n.want(t, 0, 0, 5, 6, 7)
	})
}

func TestAnEnterpriseServerIsPacedOnlyOnceItShowsLimits(t *testing.T) {
	for _, show := range []func(http.ResponseWriter){
		func(w http.ResponseWriter) { w.Header().Set("X-Ratelimit-Limit", "5000") },
		func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusForbidden)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			n, repo := newFakeNetwork("https://git.example.com", func(nth int, w http.ResponseWriter) {
				if nth == 3 {
					show(w)
				}
			})
			for len(n.arrivals) < 5 {
				_ = edit(t.Context(), repo("a"))
			}
			n.want(t, 0, 0, 0, 1, 2)
		})
	}
}

func TestAWritePastALimitIsOwedAndDoesNotSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		n, repo := newFakeNetwork("https://github.com", nil)
		var err error
		for err == nil {
			_, err = repo("a").CreateComment(ctx, 1, "Hello")
		}
		isOwed := forge.Passing(err) && strings.Contains(err.Error(), "again in 51m")
		if len(n.arrivals) != 500 || time.Since(n.start) > 500*time.Second || !isOwed {
			t.Fatalf("%d comments in %v, and then %v", len(n.arrivals), time.Since(n.start), err)
		}
		if edit(ctx, repo("a")) != nil {
			t.Error("an edit creates nothing, and should go through")
		}
		time.Sleep(50 * time.Minute)
		_, err = repo("a").CreateComment(ctx, 1, "Hello")
		if err != nil || time.Since(n.start) != time.Hour {
			t.Errorf("near the hour's end: %v at %v", err, time.Since(n.start))
		}

		n, repo = newFakeNetwork("https://github.com", nil)
		failures := make([]error, 200)
		var writers sync.WaitGroup
		for i := range failures {
			writers.Go(func() { failures[i] = edit(ctx, repo("a")) })
		}
		writers.Wait()
		made := len(slices.DeleteFunc(failures, forge.Passing))
		if made != len(n.arrivals) || made < 120 || time.Since(n.start) > longestWait+2*writeGap {
			t.Errorf("of 200 at once, %d were made and %d arrived, in %v", made, len(n.arrivals), time.Since(n.start))
		}
	})
}

func TestACloseThatWaitedLongYieldsToAPersonsReopen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, repo := newFakeNetwork("https://github.com", func(nth int, w http.ResponseWriter) {
			if nth == 1 {
				time.Sleep(30 * time.Second)
				return
			}
			_, _ = w.Write([]byte(`[{"id": 1, "event": "closed"}, {"id": 2, "event": "reopened"}]`))
		})
		go func() { _ = edit(t.Context(), repo("a")) }()
		synctest.Wait()
		err := forge.SetOpen(t.Context(), repo("a"), 1, false, nil)
		if forge.Ignore(err, forge.ErrOvertaken) != nil {
			t.Error(err)
		}
		n.want(t, 0, 30) // the edit and the timeline
	})
}

func TestEachRepositoryGetsSixPushesAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, repo := newFakeNetwork("https://github.com", func(_ int, w http.ResponseWriter) {
			w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
			_, _ = w.Write([]byte("0025\x01000eunpack ok\n000eok refs/x\n00000000"))
		})
		for _, name := range strings.Fields("a a a a a a b a a") {
			err := gitremote.New(repo(name).Git()).Push(t.Context(), gitremote.Update{Ref: "refs/x", New: emptyTree}, nil)
			if err != nil {
				t.Fatal(err)
			}
		}
		n.want(t, 0, 0, 0, 0, 0, 0, 0, 10, 20)
	})
}
