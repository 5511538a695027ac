//go:build linux

package cli_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/giteatest"
	"landfall/waves"
)

// queueOn makes a repository that extends another, with queued waves of which none has started.
func queueOn(b *testing.B, home *giteatest.Repo, count int) *giteatest.Repo {
	r := giteatest.Shared(b).NewRepo(b).WithoutActions()
	files := []string{".landfall.yml", fmt.Sprintln("extends:", home.Name)}
	for i := range count {
		files = append(files, fmt.Sprintf("src/%d/a.txt", i+1), "")
	}
	r.Commit("Start", files...)
	r.Push()
	var orders []waves.Order
	for i := range count {
		issue := r.NewIssue(giteatest.Maintainer, "Work", needText(fmt.Sprintf("src/%d/", i+1)))
		orders = append(orders, waves.Order{Issue: issue, Command: waves.Dispatch{}, By: giteatest.Maintainer})
	}
	for _, result := range waves.New(waves.Options{}).Run(b.Context(), r.View(giteatest.Bot), giteatest.Applier(), orders...) {
		if result.Err != nil {
			b.Fatal(result.Err)
		}
	}
	return r
}

// mostAtOnce is the most attempts that the repositories' own ledgers show under way together.
func mostAtOnce(b *testing.B, repos []*giteatest.Repo) (most, served int) {
	var attempts []waves.Attempt
	for _, r := range repos {
		before := len(attempts)
		for _, row := range giteatest.Must(waves.New(waves.Options{}).Board(b.Context(), r.View(giteatest.Bot)))(b).Waves {
			attempts = append(attempts, row.Attempts...)
		}
		served += min(1, len(attempts)-before)
	}
	for _, a := range attempts {
		beside := slices.DeleteFunc(slices.Clone(attempts), func(other waves.Attempt) bool {
			return other.Started.After(a.Started) || !other.Ended.IsZero() && !other.Ended.After(a.Started)
		})
		most = max(most, len(beside))
	}
	return most, served
}

// One worker with the bot serves 20 repositories of 5 queued waves on a pool of 4 lanes, until the pool has gone
// round once. The goals are 4 building at most, and two polls from the commit that ends an attempt to the one that starts the next.
func BenchmarkSharedPoolOverTwentyRepositories(b *testing.B) {
	const repos, queued, lanes, poll = 20, 5, 4, 5 * time.Second
	giteatest.Shared(b).Stock = true
	home := giteatest.Shared(b).NewRepo(b).WithoutActions()
	home.Commit("Share", ".landfall.yml", fmt.Sprintf(`
proofs: {unit: {run: 'true'}}
waves:
  routes: [{name: mine, agent: command, pool: vendor, lanes: %d, run: 'sleep 10; date >src/$(git branch --show-current | cut -d/ -f2)/a.txt'}]
  pools: {vendor: {lanes: %d}}
`, queued, lanes))
	home.Push()
	args := []string{"worker", "--with-bot", "--poll", poll.String(), "--dir", b.TempDir()}
	var all []*giteatest.Repo
	for range repos {
		all = append(all, queueOn(b, home, queued))
		args = append(args, "--repo", all[len(all)-1].Name.String())
	}
	worker := exec.Command(giteatest.Binary(b, "landfall"), append(args, "--verbose")...)
	worker.Env = append(home.Env(giteatest.Bot), "PATH="+os.Getenv("PATH"))
	lines := bufio.NewScanner(giteatest.Must(worker.StderrPipe())(b))
	if err := worker.Start(); err != nil {
		b.Fatal(err)
	}
	defer time.AfterFunc(20*time.Minute, func() { _ = worker.Process.Kill() }).Stop()
	// The log tells of each commit as it is made.
	var starts, ends []time.Time
	for len(starts) < lanes+repos && lines.Scan() {
		if strings.Contains(lines.Text(), "msg=start ") {
			starts = append(starts, time.Now())
		} else if strings.Contains(lines.Text(), "msg=review ") {
			ends = append(ends, time.Now())
		}
	}
	_, _ = worker.Process.Kill(), worker.Wait()
	most, served := mostAtOnce(b, all)
	if most > lanes || len(starts) < lanes+repos || len(ends) < repos {
		b.Fatalf("%d built at once; %d attempts started, and %d ended", most, len(starts), len(ends))
	}
	var gaps []time.Duration
	for i, start := range starts[lanes:] {
		gaps = append(gaps, start.Sub(ends[i]))
	}
	b.ReportMetric(float64(most), "most-building")
	b.ReportMetric(float64(served), "repos-served")
	b.ReportMetric(float64(medianOf(gaps))/float64(poll), "median-polls-to-taken")
	b.ReportMetric(float64(slices.Max(gaps))/float64(poll), "most-polls-to-taken")
	b.ReportMetric(0, "ns/op")
}
