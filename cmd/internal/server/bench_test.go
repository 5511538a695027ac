package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func percentile(times []time.Duration, p int) float64 {
	slices.Sort(times)
	return times[(len(times)-1)*p/100].Seconds() * 1000
}

// memory reads a line of the kernel's account of the process, in MB.
func (p *process) memory(line string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return p.metric("go_memstats_sys_bytes") / 1e6 // not Linux
	}
	var kB float64
	_, rest, _ := strings.Cut(string(status), line+":")
	giteatest.Must(fmt.Sscan(rest, &kB))(p.t)
	return kB * 1024 / 1e6
}

// flood sends a payload n times from 32 connections, and returns how long each answer took.
func (p *process) flood(client *http.Client, payload string, n int) []time.Duration {
	times := make([]time.Duration, n)
	var next atomic.Int64
	var senders sync.WaitGroup
	for range 32 {
		senders.Go(func() {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				req, sent := p.signed("push", payload), time.Now()
				if status, answer := do(p.t, client, req); status != http.StatusAccepted {
					p.t.Errorf("%d %s", status, answer)
				}
				times[i] = time.Since(sent)
			}
		})
	}
	senders.Wait()
	return times
}

// BenchmarkDeliveries stores 10,000 pushes of a real size while the workers run against the real Gitea.
func BenchmarkDeliveries(b *testing.B) {
	r := newProject(b, 0)
	var recorded struct{ Body json.RawMessage }
	if err := json.Unmarshal(giteatest.Must(os.ReadFile("../../../testdata/payloads/push.json"))(b), &recorded); err != nil {
		b.Fatal(err)
	}
	var ids struct{ Before, After string }
	var body bytes.Buffer
	_, _ = json.Unmarshal(recorded.Body, &ids), json.Indent(&body, recorded.Body, "", "  ")
	payload := strings.NewReplacer("acme/demo", r.Name.String(), "heads/main", "heads/master", ids.Before, r.Head(), ids.After, r.Head()).Replace(body.String())
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32, MaxConnsPerHost: 32}}
	for b.Loop() {
		r.database += "2"
		p := start(b, r.env(r.Server.URL))
		began := time.Now()
		times := p.flood(client, payload, 1000)
		early := p.memory("VmRSS")
		times = append(times, p.flood(client, payload, 9000)...)
		took, late := time.Since(began), p.memory("VmRSS")
		if p.awaitIdle(); p.state().Stored != 10_000 {
			b.Fatalf("%d were stored", p.state().Stored)
		}
		b.ReportMetric(float64(len(times))/took.Seconds(), "stored/s")
		b.ReportMetric(percentile(times, 99), "p99-ms")
		b.ReportMetric(p.memory("VmHWM"), "peak-MB")
		b.ReportMetric(early, "MB-at-1000")
		b.ReportMetric(late, "MB-at-10000")
	}
}

// BenchmarkDeliveryToClose compares the time from sending a delivery to Gitea's answer to the close with
// one bare close request. Both go through the same proxy, in turns.
func BenchmarkDeliveryToClose(b *testing.B) {
	const rounds = 41
	giteatest.Shared(b).Stock = true
	for b.Loop() {
		r := newProject(b, 2*rounds)
		closed := make(chan time.Time, 1)
		proxy := timingProxy(b, r.Server.URL, closed)
		p, direct := start(b, r.env(proxy), "--repo", r.Name.String()), giteatest.NewClient(proxy, r.Server.Token(giteatest.Bot)).Repo(r.Name)
		p.awaitCaughtUp()
		var ours, bare []time.Duration
		for n := 1; n <= rounds; n++ {
			payload, began := r.fix(n), time.Now()
			p.deliver("push", payload)
			ours = append(ours, (<-closed).Sub(began))
			p.awaitIdle()

			began = time.Now()
			if err := direct.EditIssue(b.Context(), rounds+n, forge.IssueEdit{Open: new(false)}); err != nil {
				b.Fatal(err)
			}
			bare = append(bare, (<-closed).Sub(began))
		}
		b.ReportMetric(percentile(ours, 50), "delivery-to-closed-ms")
		b.ReportMetric(percentile(bare, 50), "bare-close-ms")
		b.ReportMetric(percentile(ours, 50)/percentile(bare, 50), "x-bare-close")
	}
}

// timingProxy tells when Gitea has answered an edit of an issue.
func timingProxy(b *testing.B, gitea string, edited chan<- time.Time) string {
	forward := httputil.NewSingleHostReverseProxy(giteatest.Must(url.Parse(gitea))(b))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if forward.ServeHTTP(w, r); r.Method == http.MethodPatch && path.Base(path.Dir(r.URL.Path)) == "issues" {
			edited <- time.Now()
		}
	}))
	b.Cleanup(proxy.Close)
	return proxy.URL
}

// BenchmarkResume measures from the restart after kill -9 to the first request to the forge.
func BenchmarkResume(b *testing.B) {
	for b.Loop() {
		r := newProject(b, 4)
		proxy, resumed := r.Server.NewProxy(b), make(chan time.Time, 1)
		first := start(b, r.env(proxy.URL))
		killed := holdAtSecondIssue(proxy, func() { first.end(os.Kill) })
		first.deliver("push", r.fix(1, 2, 3, 4))
		<-killed
		proxy = r.Server.NewProxy(b)
		note := sync.OnceFunc(func() { resumed <- time.Now() })
		proxy.SetFaults(func(req *http.Request) giteatest.Fault {
			if strings.Contains(req.URL.Path, r.Name.String()) {
				note()
			}
			return giteatest.Pass
		})
		began := time.Now()
		start(b, r.env(proxy.URL)).awaitIdle()
		b.ReportMetric((<-resumed).Sub(began).Seconds()*1000, "resume-ms")
	}
}
