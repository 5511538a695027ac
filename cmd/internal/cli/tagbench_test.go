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

// medianRuns runs some commands in turn, several times over, and returns each one's median in milliseconds.
func medianRuns(b *testing.B, dir string, rounds int, commands ...[]string) []float64 {
	times := make([][]float64, len(commands))
	for range rounds {
		for i, args := range commands {
			cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), giteatest.GitEnv()...)
			start := time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%v: %v: %.500s", args, err, out)
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	medians := make([]float64, len(commands))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians
}

func annotate(c *giteatest.Clone, commits map[string]string) {
	var stream strings.Builder
	for tag, commit := range commits {
		fmt.Fprintf(&stream, "tag %s\nfrom %s\ntagger M <m@example.com> 1700000000 +0000\ndata 1\nx\n", tag, commit)
	}
	c.GitWith(stream.String(), "fast-import", "--quiet")
}

// BenchmarkTagLatest sets the whole process against `git tag --sort=-v:refname`, on 5,000 annotated tags.
func BenchmarkTagLatest(b *testing.B) {
	c := giteatest.NewClone(b)
	head, commits := c.Commit("start"), map[string]string{}
	for i := range 5000 {
		commits[fmt.Sprintf("%sv%d.%d.%d", []string{"", "tui-"}[i%2], i/500, i/20%25, i%20)] = head
	}
	annotate(c, commits)
	for _, refs := range []string{"loose", "packed"} {
		if refs == "packed" {
			c.Git("pack-refs", "--all")
		}
		b.Run(refs, func(b *testing.B) {
			ms := medianRuns(b, c.Dir, 101, []string{giteatest.Binary(b, "landfall"), "tag", "latest"}, []string{"git", "tag", "--sort=-v:refname"})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ms[0], "landfall-ms")
			b.ReportMetric(ms[1], "git-ms")
			b.ReportMetric(ms[0]-ms[1], "extra-ms")
		})
	}
}

// taggedHistory has a bump every 50 commits. Every other one is tagged a commit late.
func taggedHistory(t testing.TB, commits int) *giteatest.Clone {
	c := giteatest.NewClone(t)
	c.Bulk(commits, func(i int) (string, string, string) {
		if i%50 == 0 {
			return "chore: bump", "pyproject.toml", pyproject(fmt.Sprintf("1.%d.0", i/50))
		}
		return "fix: work", fmt.Sprintf("src/%d.py", i%20), fmt.Sprint(i)
	})
	shas, tagged := strings.Fields(c.Git("rev-list", "--reverse", "HEAD")), map[string]string{}
	for n := range commits / 50 {
		tagged[fmt.Sprintf("v1.%d.0", n)] = shas[n*50+n%2]
	}
	annotate(c, tagged)
	return c
}

func auditProcesses(t testing.TB, c *giteatest.Clone) int {
	trace := filepath.Join(t.TempDir(), "trace")
	cmd := exec.CommandContext(t.Context(), giteatest.Binary(t, "landfall"), "tag", "audit")
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), "GIT_TRACE="+trace)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Count(string(giteatest.Must(os.ReadFile(trace))(t)), "trace: built-in: ")
}

func TestTagAuditRunsAFixedNumberOfProcesses(t *testing.T) {
	t.Parallel()
	if few, many := auditProcesses(t, taggedHistory(t, 100)), auditProcesses(t, taggedHistory(t, 1000)); few != many || few == 0 {
		t.Errorf("2 versions took %d git processes, and 20 took %d", few, many)
	}
}

// BenchmarkTagAudit sets the whole process against `git log --first-parent -- FILE`, on 50,000 commits with 1,000 bumps.
func BenchmarkTagAudit(b *testing.B) {
	c := taggedHistory(b, 50_000)
	ms := medianRuns(b, c.Dir, 5, []string{giteatest.Binary(b, "landfall"), "tag", "audit"}, []string{"git", "log", "--first-parent", "--", "pyproject.toml"})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms[0], "landfall-ms")
	b.ReportMetric(ms[1], "git-ms")
	b.ReportMetric(ms[0]/ms[1], "ratio")
	b.ReportMetric(float64(auditProcesses(b, c)), "git-processes")
}
