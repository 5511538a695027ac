//go:build linux

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/giteatest"
)

// benchPoll is short, so that a lucky poll cannot hide the work.
const benchPoll = 500 * time.Millisecond

// benchYard is a stock Gitea's repository, whose agent says when it has started and then runs a script.
type benchYard struct {
	*giteatest.Repo
	b     *testing.B
	desk  string
	proxy *giteatest.Proxy
}

func newBenchYard(b *testing.B, script string) *benchYard {
	giteatest.Shared(b).Stock = true
	y := &benchYard{Repo: giteatest.Shared(b).NewRepo(b), b: b, desk: b.TempDir()}
	y.Commit("Start", "src/a.txt", "", "agent.sh", `touch "$DESK/started"; `+script+"; date +%N >>src/a.txt", ".landfall.yml",
		"proofs: {unit: {run: 'true'}}\nwaves: {land: auto, routes: [{name: mine, agent: command, run: sh agent.sh}]}\n")
	y.Push()
	y.proxy = y.Server.NewProxy(b)
	return y
}

// start returns once the worker has been idle for a while.
func (y *benchYard) start(args ...string) *os.Process {
	cmd := exec.Command(giteatest.Binary(y.b, "landfall"), append([]string{"worker", "--poll", benchPoll.String(), "--dir", y.desk}, args...)...)
	cmd.Env = append(y.Env(giteatest.Bot), "LANDFALL_URL="+y.proxy.URL, "DESK="+y.desk, "PATH="+os.Getenv("PATH"))
	err := cmd.Start()
	if err != nil {
		y.b.Fatal(err)
	}
	y.b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	time.Sleep(5 * time.Second)
	return cmd.Process
}

// land returns the times from /dispatch to the agent's start, and to the work's arrival on the base.
func (y *benchYard) land() (started, landed time.Duration) {
	issue := y.NewIssue(giteatest.Maintainer, "Work", needText("src/"))
	time.Sleep(2 * time.Second)
	before := y.Ref("refs/heads/master")
	y.Say(giteatest.Maintainer, issue, "/dispatch")
	began := time.Now()
	giteatest.Await(y.b, "the wave has landed", func() bool {
		time.Sleep(100 * time.Millisecond) // each look takes the forge's time
		return !y.Issue(issue).Open
	})
	landed = time.Since(began)
	if y.Ref("refs/heads/master") == before {
		y.b.Fatal("the issue was closed, and nothing has landed")
	}
	return giteatest.Must(os.Stat(filepath.Join(y.desk, "started")))(y.b).ModTime().Sub(began), landed
}

func (y *benchYard) barePush() time.Duration {
	y.Commit("Measure", "other.txt", time.Now().String())
	time.Sleep(2 * time.Second)
	began := time.Now()
	y.Push("HEAD:refs/heads/yardstick")
	return time.Since(began)
}

func medianOf(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// The goals are 4 pushes and a poll to the agent's start, and 15 pushes and 3 polls to the landing.
func BenchmarkWorkerFromDispatchToLanded(b *testing.B) {
	const rounds = 5
	y := newBenchYard(b, "true")
	var pushes, starts, landings []time.Duration
	for range rounds {
		pushes = append(pushes, y.barePush())
	}
	y.start("--with-bot")
	for range rounds {
		started, landed := y.land()
		starts, landings = append(starts, started), append(landings, landed)
	}
	push := medianOf(pushes)
	b.ReportMetric(push.Seconds(), "push-s")
	b.ReportMetric(medianOf(starts).Seconds(), "start-s")
	b.ReportMetric(medianOf(landings).Seconds(), "landed-s")
	b.ReportMetric(float64(medianOf(starts)-benchPoll)/float64(push), "pushes-to-start")
	b.ReportMetric(float64(medianOf(landings)-3*benchPoll)/float64(push), "pushes-to-landed")
	b.ReportMetric(0, "ns/op")
}

func BenchmarkIdleWorker(b *testing.B) {
	for _, args := range [][]string{nil, {"--with-bot"}} {
		b.Run(fmt.Sprint("with-bot=", args != nil), func(b *testing.B) {
			const polls = 20
			y := newBenchYard(b, "true")
			y.start(args...)
			y.proxy.Take()
			time.Sleep(polls * benchPoll)
			b.ReportMetric(float64(len(y.proxy.Take()))/polls, "requests/poll")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func BenchmarkWorkerWhileItsAgentPrintsAGigabyte(b *testing.B) {
	y := newBenchYard(b, "yes 'a line of what the agent is doing, which is about as long as such lines are' | head -c 1073741824")
	worker := y.start("--with-bot")
	_, landed := y.land()
	_, peak, _ := strings.Cut(string(giteatest.Must(os.ReadFile(fmt.Sprint("/proc/", worker.Pid, "/status")))(b)), "VmHWM:")
	var kB float64
	giteatest.Must(fmt.Sscan(peak, &kB))(b)
	b.ReportMetric(kB/1024, "peak-MB")
	b.ReportMetric(landed.Seconds(), "landed-s")
	b.ReportMetric(0, "ns/op")
}
