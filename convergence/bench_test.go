package convergence_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const benchIssues = 40

// bigPush lands commits on a watched branch that close half of the issues and mention the rest.
func bigPush(b *testing.B, server *giteatest.Server, commits int) (repo *giteatest.Repo, before string) {
	b.Helper()
	repo = server.NewRepo(b)
	before = repo.Commit("Start", ".landfall.yml", "converge: {branches: dev}")
	repo.Push("HEAD", "HEAD:refs/heads/dev", "HEAD:"+convergence.CursorRef("dev"), "HEAD:refs/landfall/adopted/1-0-1")
	for n := range benchIssues {
		repo.NewIssue(giteatest.Maintainer, fmt.Sprint("Issue ", n+1), "")
	}
	repo.Bulk(commits, func(i int) (string, string, string) {
		message := fmt.Sprintf("Change %d\n\nWhy it was made, in a line of ordinary length.", i)
		if step := commits / benchIssues; i%step == 0 {
			message += fmt.Sprintf("\n\n%s #%d", []string{"Fixes", "See"}[i/step%2], i/step+1)
		}
		return message, fmt.Sprint("src/file", i%50), fmt.Sprint(i)
	})
	repo.Push("HEAD:refs/heads/dev")
	return repo, before
}

var simpleReference = regexp.MustCompile(`(Fixes|See) #(\d+)`)

// perCommit is the usual script: compare, then one request per commit and per reference, in turn.
func perCommit(repo *giteatest.Repo, before string) {
	var compared struct{ Commits []struct{ SHA string } }
	repo.API(giteatest.Bot, http.MethodGet, "/compare/"+before+"..."+repo.Head(), nil, &compared)
	for _, c := range compared.Commits {
		var read struct{ Commit struct{ Message string } }
		repo.API(giteatest.Bot, http.MethodGet, "/git/commits/"+c.SHA, nil, &read)
		for _, m := range simpleReference.FindAllStringSubmatch(read.Commit.Message, -1) {
			if m[1] == "Fixes" {
				repo.API(giteatest.Bot, http.MethodPatch, "/issues/"+m[2], giteatest.JSON{"state": "closed"}, nil)
			} else {
				repo.API(giteatest.Bot, http.MethodPost, "/issues/"+m[2]+"/comments", giteatest.JSON{"body": "Referenced from " + c.SHA}, nil)
			}
		}
	}
}

// bareWrites makes the 60 writes of a bigPush and nothing else, eight issues at a time as a run does.
func bareWrites(b *testing.B, repo *giteatest.Repo) time.Duration {
	var group errgroup.Group
	group.SetLimit(8)
	issues, start := repo.As(giteatest.Bot), time.Now()
	for n := 1; n <= benchIssues; n++ {
		group.Go(func() error {
			if _, err := issues.CreateComment(b.Context(), n, "Landed"); err != nil || n%2 == 0 {
				return err
			}
			return issues.EditIssue(b.Context(), n, forge.IssueEdit{Open: new(false)})
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

func BenchmarkConverge(b *testing.B) {
	server := giteatest.Shared(b)
	server.Stock = true
	for _, commits := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(commits, "-commits"), func(b *testing.B) {
			theirs, before := bigPush(b, server, commits)
			ours, _ := bigPush(b, server, commits)
			bare, _ := bigPush(b, server, commits)
			proxy := server.NewProxy(b)
			cmd := exec.CommandContext(b.Context(), giteatest.Binary(b, "landfall"), "converge", "--url", proxy.URL)
			cmd.Env = append(os.Environ(), ours.Env(giteatest.Bot)...)
			var out strings.Builder
			cmd.Stdout, cmd.Stderr = &out, &out
			var pid, peak atomic.Int64
			proxy.SetFaults(func(r *http.Request) giteatest.Fault {
				if strings.HasSuffix(r.URL.Path, "/git-receive-pack") { // the last request
					peak.Store(peakMemory(pid.Load()))
				}
				return giteatest.Pass
			})

			start := time.Now()
			perCommit(theirs, before)
			yardstick := time.Since(start)

			writes := bareWrites(b, bare)

			start = time.Now()
			err := cmd.Start()
			if err == nil {
				pid.Store(int64(cmd.Process.Pid))
				err = cmd.Wait()
			}
			took := time.Since(start)
			if err != nil || strings.Count(out.String(), "Closed") != benchIssues/2 || strings.Count(out.String(), "Commented") != benchIssues/2 {
				b.Fatalf("%v: %s", err, &out)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(yardstick.Seconds()/took.Seconds(), "times-faster")
			b.ReportMetric(took.Seconds()/writes.Seconds(), "times-bare-writes")
			b.ReportMetric(took.Seconds(), "s")
			b.ReportMetric(yardstick.Seconds(), "per-commit-s")
			b.ReportMetric(float64(len(proxy.Take())), "requests")
			b.ReportMetric(110, "requests-aim")
			if peak.Load() > 0 {
				b.ReportMetric(float64(peak.Load())/1024, "peak-MB")
			}
		})
	}
}

// peakMemory is a process's highest resident size in kB, or 0 where the system does not tell.
func peakMemory(pid int64) (kB int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &kB)
	return kB
}

func BenchmarkScan(b *testing.B) {
	clone := giteatest.NewClone(b)
	clone.Bulk(100_000, func(i int) (string, string, string) {
		message := fmt.Sprintf("Change part %d of the cache\n\nWhy it was made, in a line of ordinary length, and\nwhat it does to `load`, in another.\n", i)
		return message + []string{"", fmt.Sprintf("\nFixes #%d\n", i), "", fmt.Sprintf("\nFollows #%d and #7\n", i)}[i%4], "a", fmt.Sprint(i)
	})
	fastest := func(name string, args ...string) time.Duration {
		best := time.Hour
		for range 5 {
			cmd := exec.CommandContext(b.Context(), name, args...)
			cmd.Dir, cmd.Env = clone.Dir, append(os.Environ(), giteatest.GitEnv()...)
			start := time.Now()
			if err := cmd.Run(); err != nil {
				b.Fatal(err)
			}
			best = min(best, time.Since(start))
		}
		return best
	}
	ours, yardstick := fastest(giteatest.Binary(b, "landfall"), "scan", "--json"), fastest("git", "log")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/yardstick.Seconds(), "times-git-log")
	b.ReportMetric(ours.Seconds(), "s")
}
