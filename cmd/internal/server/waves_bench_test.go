package server

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"landfall/internal/giteatest"
)

// yard is a repository with a workflow route, served through proxies that count requests and time closes.
type yard struct {
	*project
	b       *testing.B
	server  *process
	counter *giteatest.Proxy
	closed  chan time.Time
}

// newYard has so many plain issues, and commits with further files. Gitea's own deliveries reach the
// server, but for the pushes to master, which are timed and so sent by hand.
func newYard(b *testing.B, issues, lanes, files int) *yard {
	giteatest.Shared(b).Stock = true
	y := &yard{project: newProject(b, issues), b: b, closed: make(chan time.Time, issues+1)}
	y.Commit("Set up", ".landfall.yml", fmt.Sprintf("waves: {routes: [{name: cloud, workflow: wave.yml, lanes: %d}]}\n", lanes),
		".gitea/workflows/wave.yml",
		"on:\n  workflow_dispatch:\n    inputs: {wave: {}, attempt: {}}\njobs:\n  w: {runs-on: none, steps: [{run: 'true'}]}\n")
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/master\ncommitter A <a@example.com> %d +0000\ndata 4\nFill\nfrom %s\n",
		time.Now().Unix(), y.Head())
	for i := range files {
		fmt.Fprintf(&stream, "M 100644 inline src/m%d/f%d.go\ndata 0\n", i/100, i)
	}
	y.GitWith(stream.String(), "fast-import", "--quiet")
	y.Git("reset", "--quiet", "--hard")
	y.Push()

	y.counter = y.Server.NewProxy(b)
	y.server = start(b, y.env(timingProxy(b, y.counter.URL, y.closed)), "--repo", y.Name.String())
	forward := httputil.NewSingleHostReverseProxy(giteatest.Must(url.Parse(y.server.public))(b))
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !bytes.Contains(body, []byte(`"refs/heads/master"`)) {
			forward.ServeHTTP(w, r)
		}
	}))
	b.Cleanup(relay.Close)
	if err := y.As(giteatest.Maintainer).SaveHook(b.Context(), 0, relay.URL+"/webhook", testSecret); err != nil {
		b.Fatal(err)
	}
	y.server.awaitCaughtUp()
	return y
}

// needs opens issues whose scopes are one file each.
func (y *yard) needs(count int) []int {
	var issues []int
	for i := range count {
		issues = append(issues, y.NewIssue(giteatest.Maintainer, "Work",
			fmt.Sprintf("### Objective\nWork.\n### Scope\nsrc/m%d/f%d.go", i/100, i)))
	}
	y.awaitQuiet()
	return issues
}

// awaitQuiet returns the requests since the last call, once none has come for longer than Gitea delays a delivery.
func (y *yard) awaitQuiet() (requests []string) {
	for last := time.Now(); time.Since(last) < 5*time.Second; time.Sleep(100 * time.Millisecond) {
		if more := y.counter.Take(); len(more) > 0 || y.server.state().Queue.Depth > 0 {
			requests, last = append(requests, more...), time.Now()
		}
	}
	return requests
}

func (y *yard) burst(issues []int) {
	var commenters sync.WaitGroup
	for _, issue := range issues {
		commenters.Go(func() { y.Say(giteatest.Maintainer, issue, "/dispatch") })
	}
	commenters.Wait()
}

func (y *yard) wantOpen(issues []int) {
	for _, issue := range issues {
		if got := y.Issue(issue); !got.HasLabel("wave/building") && !got.HasLabel("wave/queued") {
			y.b.Fatalf("wave %d has the labels %q", issue, got.Labels)
		}
	}
}

func count(requests []string, last string) float64 {
	return float64(len(slices.DeleteFunc(slices.Clone(requests), func(r string) bool { return path.Base(r) != last })))
}

// logKinds shows, with -v, how many of the requests were of each kind.
func logKinds(b *testing.B, requests []string) {
	if !testing.Verbose() {
		return
	}
	kinds, number := map[string]int{}, regexp.MustCompile(`\b([0-9a-f]{40}|\d+)\b`)
	for _, request := range requests {
		kinds[number.ReplaceAllString(request, "N")]++
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		b.Logf("%5d %s", kinds[kind], kind)
	}
}

// BenchmarkDispatchBurst counts all that the server asks for, from the first comment until its own echoes have died down.
func BenchmarkDispatchBurst(b *testing.B) {
	for _, waves := range []int{20, 100} {
		b.Run(fmt.Sprint(waves), func(b *testing.B) {
			for b.Loop() {
				y := newYard(b, 0, waves, 100)
				issues := y.needs(waves)
				y.burst(issues)
				requests := y.awaitQuiet()
				y.wantOpen(issues)
				logKinds(b, requests)
				b.ReportMetric(count(requests, "git-receive-pack"), "pushes")
				b.ReportMetric(float64(len(requests))/float64(waves), "requests/wave")
			}
		})
	}
}

// BenchmarkCloseBehindABurst times a push's delivery to its close: in quiet, and while the server works off 20 dispatches.
func BenchmarkCloseBehindABurst(b *testing.B) {
	const bursts, closes = 3, 3
	for b.Loop() {
		y := newYard(b, 2*bursts*closes, 20*bursts, 100)
		issues, next := y.needs(20*bursts), 0
		var quiet, behind []time.Duration
		closeOne := func() time.Duration {
			next++
			payload := y.fix(next)
			began := time.Now()
			y.server.deliver("push", payload)
			return (<-y.closed).Sub(began)
		}
		for burst := range slices.Chunk(issues, 20) {
			for range closes {
				quiet = append(quiet, closeOne())
				y.server.awaitIdle()
			}
			y.burst(burst)
			giteatest.Await(b, "the burst is under way", func() bool { return y.server.state().Queue.Depth > 0 })
			for i := 0; i < closes && !y.Issue(burst[19]).HasLabel("wave/building"); i++ {
				behind = append(behind, closeOne())
			}
			y.awaitQuiet()
		}
		y.wantOpen(issues)
		b.ReportMetric(percentile(quiet, 50), "quiet-ms")
		b.ReportMetric(percentile(behind, 50), "behind-ms")
		b.ReportMetric(percentile(behind, 50)/percentile(quiet, 50), "x-quiet")
	}
}

// BenchmarkAdmissionInALargeTree times /admit from its delivery to the end of its pass, in turns in two repositories.
func BenchmarkAdmissionInALargeTree(b *testing.B) {
	const rounds = 7
	for b.Loop() {
		yards := []*yard{newYard(b, 0, 1, 300), newYard(b, 0, 1, 30_000)}
		issues := [][]int{yards[0].needs(rounds), yards[1].needs(rounds)}
		var took [2][]time.Duration
		var requests [2]int
		for round := range rounds {
			for i, y := range yards {
				y.Say(giteatest.Maintainer, issues[i][round], "/admit")
				began := time.Now()
				y.server.deliver("issue_comment", commentPayload(y.Name, issues[i][round]))
				giteatest.Await(b, "it is admitted", func() bool { return y.Issue(issues[i][round]).HasLabel("wave/approved") })
				took[i] = append(took[i], time.Since(began))
				requests[i] += len(y.awaitQuiet())
			}
		}
		b.ReportMetric(percentile(took[0], 50), "ms/300-files")
		b.ReportMetric(percentile(took[1], 50)/percentile(took[0], 50), "x-time")
		b.ReportMetric(float64(requests[1])/float64(requests[0]), "x-requests")
	}
}

// BenchmarkColdTick counts the requests of a fresh `wave tick` at 100 open waves, of which 20 build, and again with
// one and with ten of them in review, each with a check that has passed.
func BenchmarkColdTick(b *testing.B) {
	for b.Loop() {
		y := newYard(b, 0, 20, 100)
		issues := y.needs(100)
		y.burst(issues)
		y.awaitQuiet()
		tick := func() float64 {
			// No runner takes the jobs, so on a slow machine a tick may find it time to dispatch again.
			giteatest.Await(b, "a tick finds nothing new", func() bool {
				y.awaitQuiet()
				cold := command(b, "landfall", append(y.Env(giteatest.Bot), "LANDFALL_URL="+y.counter.URL), "wave", "tick")
				return strings.Contains(string(giteatest.Must(cold.CombinedOutput())(b)), "Nothing to do")
			})
			requests := y.counter.Take()
			logKinds(b, requests)
			return float64(len(requests))
		}
		b.ReportMetric(tick(), "requests")
		building := slices.DeleteFunc(slices.Clone(issues), func(issue int) bool { return !y.Issue(issue).HasLabel("wave/building") })
		for i, issue := range building[:10] {
			y.Git("switch", "--quiet", "--force", "-c", fmt.Sprint("wave/", issue), "master")
			y.Commit("Work", fmt.Sprintf("src/m0/f%d.go", issue-issues[0]), "work")
			y.Push(fmt.Sprint("wave/", issue))
			y.API(giteatest.Maintainer, http.MethodPost, "/statuses/"+y.Head(), giteatest.JSON{"context": "test", "state": "success"}, nil)
			y.Say(giteatest.Maintainer, issue, "/done")
			if inReview := i + 1; inReview == 1 || inReview == 10 {
				b.ReportMetric(tick(), fmt.Sprintf("requests/%d-in-review", inReview))
			}
		}
	}
}
