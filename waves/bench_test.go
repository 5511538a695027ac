package waves_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/giteatest"
	"landfall/waves"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
)

func smallNeed(repo *giteatest.Repo) int {
	return repo.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWork.\n### Scope\nREADME.md")
}

// withFinished makes a repository whose ledger holds so many landed waves, each with its report.
func withFinished(b *testing.B, finished int) *giteatest.Repo {
	repo, ctx := giteatest.Shared(b).NewRepo(b), b.Context()
	head := repo.Commit("Start", "README.md", "Hello\n")
	repo.Push()
	first := smallNeed(repo)
	if err := command(first, "admit")(ctx, waves.New(waves.Options{}), repo.View(giteatest.Bot)); err != nil {
		b.Fatal(err)
	}
	var state store.State
	var stream strings.Builder
	repo.Git("fetch", "--quiet", "origin", "landfall/ledger")
	fmt.Fprintf(&stream, "commit refs/heads/landfall/ledger\ncommitter A <a@example.com> 1 +0000\ndata 4\nFill\nfrom %s\n", repo.Git("rev-parse", "FETCH_HEAD"))
	add := func(path string, data []byte) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(data), data)
	}
	model := giteatest.Must(store.Find(ctx, ledger.Open(repo.View(giteatest.Bot), giteatest.Applier(), nil), first))(b)
	for issue := 1000; issue < 1000+finished; issue++ {
		c := giteatest.Must(store.Parse(model.Data, issue))(b)
		c.Wave().Landing = &contract.Landing{Commit: head}
		c.Enter(contract.Landed, time.Now(), "commit:"+head, "")
		state.Finish(c)
		state.Finished[len(state.Finished)-1].Owed = false
		add(ledger.Archive+"/"+contract.Name(issue)+".json", giteatest.Must(store.Encode(c, nil))(b))
		add(ledger.Reports+"/"+contract.Name(issue)+".md", []byte(strings.Repeat(c.ID+" "+contract.Name(issue)+"\n", 50)))
	}
	add(store.StatePath, giteatest.Must(ledger.Encode(&state, 1, nil))(b))
	repo.GitWith(stream.String(), "fast-import", "--quiet")
	repo.Push("landfall/ledger")
	return repo
}

// BenchmarkColdAdmission reports the median of nine admissions by an engine with no memory, taken
// in turn with 100 and with 5,000 finished waves.
func BenchmarkColdAdmission(b *testing.B) {
	giteatest.Shared(b).Stock = true
	repos := []*giteatest.Repo{withFinished(b, 100), withFinished(b, 5000)}
	for b.Loop() {
		var took [2][]float64
		for range 9 {
			for i, repo := range repos {
				admit, start := command(smallNeed(repo), "admit"), time.Now()
				if err := admit(b.Context(), waves.New(waves.Options{}), repo.View(giteatest.Bot)); err != nil {
					b.Fatal(err)
				}
				took[i] = append(took[i], time.Since(start).Seconds()*1000)
			}
		}
		slices.Sort(took[0])
		slices.Sort(took[1])
		b.ReportMetric(took[0][4], "ms/100-finished")
		b.ReportMetric(took[1][4], "ms/5000-finished")
		b.ReportMetric(took[1][4]/took[0][4], "ratio")
	}
}
