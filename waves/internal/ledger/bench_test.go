package ledger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/config"
	"landfall/internal/giteatest"
	"landfall/waves/internal/ledger"
)

const liveWaves = 20

func contractPath(folder string, issue int) string {
	return fmt.Sprintf("%s/ADMIT-wave-%d.json", folder, issue)
}

// filled has twenty live contracts, and a contract and a report for each finished wave, of 5 KB each.
func filled(b *testing.B, finished int) *giteatest.Repo {
	repo := newRepo(b)
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter A <a@example.com> 1 +0000\ndata 4\nFill\n", config.LedgerBranch)
	add := func(path string) {
		content := strings.Repeat(path+"\n", 5000/(len(path)+1))
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	for i := 1; i <= liveWaves+finished; i++ {
		if i <= liveWaves {
			add(contractPath(ledger.Contracts, i))
			continue
		}
		add(contractPath(ledger.Archive, i))
		add(fmt.Sprintf("%s/ADMIT-wave-%d.md", ledger.Reports, i))
	}
	repo.GitWith(stream.String(), "fast-import", "--quiet")
	repo.Push(config.LedgerBranch)
	return repo
}

// coldTransition reads all live contracts with an empty cache, then changes one, or finishes it.
func coldTransition(b *testing.B, repo *giteatest.Repo, issue int, finish bool) time.Duration {
	start := time.Now()
	must(b, open(repo).Transact(b.Context(), func(tx *ledger.Tx) error {
		_, err := tx.ReadDir(b.Context(), ledger.Contracts)
		data := []byte(start.String())
		if tx.Write(contractPath(ledger.Contracts, issue), data); finish {
			tx.Delete(contractPath(ledger.Contracts, issue))
			tx.Write(contractPath(ledger.Archive, issue), data)
			tx.Write(fmt.Sprintf("%s/ADMIT-wave-%d.md", ledger.Reports, issue), data)
		}
		return err
	}))
	return time.Since(start)
}

// BenchmarkColdTransition reports medians of nine, taken in turn on ledgers of 100 and 5,000 finished waves.
func BenchmarkColdTransition(b *testing.B) {
	giteatest.Shared(b).Stock = true
	repos := []*giteatest.Repo{filled(b, 100), filled(b, 5000)}
	for b.Loop() {
		for _, kind := range []string{"step", "finish"} {
			var took [2][]float64
			for issue := 1; issue <= 9; issue++ {
				for i, repo := range repos {
					took[i] = append(took[i], coldTransition(b, repo, issue, kind == "finish").Seconds()*1000)
				}
			}
			slices.Sort(took[0])
			slices.Sort(took[1])
			b.ReportMetric(took[0][4], kind+"-ms/100-finished")
			b.ReportMetric(took[1][4], kind+"-ms/5000-finished")
			b.ReportMetric(took[1][4]/took[0][4], kind+"-ratio")
		}
	}
}
