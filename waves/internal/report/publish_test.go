package report_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/report"
	"landfall/waves/internal/store"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

const botSecret = "0123456789abcdef-bot"

func reporter(repo *giteatest.Repo) report.Reporter {
	v := repo.View(giteatest.Bot)
	return report.Reporter{
		View: v, Ledger: ledger.Open(v, giteatest.Applier(), nil), Secrets: []string{botSecret},
		Own: func(context.Context, *contract.Contract) ([]forge.Commit, error) { return nil, nil },
	}
}

// landed is a wave that built for an hour, and landed some hours ago with these commits.
func landed(issue, hoursAgo int, commits ...string) *contract.Contract {
	c, end := &contract.Contract{}, time.Now().UTC().Truncate(time.Second).Add(-time.Duration(hoursAgo)*time.Hour)
	c.Identities = contract.Identities{Need: "(1) stream (2) time out", Scope: []string{"src/", "docs/"}}
	c.Ext.Wave = contract.Wave{Issue: issue, Title: "Wave by @member", Generation: 1, Approver: giteatest.Maintainer, Commits: commits,
		Landing: &contract.Landing{At: end, By: contract.ByDone, Branch: "master", Commit: commits[len(commits)-1]}}
	c.Enter(contract.Building, end.Add(-time.Hour), "", "")
	c.Enter(contract.Landed, end, "", "")
	return c
}

func has(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestAReportFollowsTheFacts(t *testing.T) {
	t.Parallel()
	repo, ctx := giteatest.Shared(t).NewRepo(t).WithoutActions(), t.Context()
	repo.Commit("Start", "README.md", "hello\n")
	first := repo.Commit("Stream\n\nWave-Item: 1", "src/a.go", "a\nb\n", "scratch", "x\n", "CHANGES", "1\n")
	theirs := repo.Commit("Other work", "lib/b.go", "b\n", "CHANGES", "1\n2\n")
	repo.Git("rm", "-q", "scratch")
	last := repo.Commit("Tidy with "+botSecret, "src/a.go", "a\n")
	repo.Push()

	issue := repo.NewIssue(giteatest.Maintainer, "Stream", "")
	c := landed(issue, 1, first, last)
	c.Identities.Obligations = []string{"proof:unit", "It feels fast"}
	c.Wave().Attempts = []contract.Attempt{{Number: 1, Agent: "night", Outcome: contract.Succeeded,
		Notes: "All tests are green, trust me.\n/cancel\nhttps://me:hunter22@example.com " + botSecret}}
	r := reporter(repo)
	err := r.Ledger.Transact(ctx, func(tx *ledger.Tx) error {
		var state store.State
		for _, each := range []*contract.Contract{landed(8, 30, theirs), landed(7, 1, theirs), c} {
			if state.Finish(each); store.Save(tx, store.Entry{}, each) != nil {
				t.Fatal("the contract cannot be saved")
			}
		}
		tx.Write("contracts/ADMIT-wave-9.json", []byte("{"))
		return state.Save(tx)
	})
	if err != nil {
		t.Fatal(err)
	}
	prove := func(sha, description string) {
		status := forge.Status{Context: "landfall/proof/unit", State: forge.Success, Description: description}
		if err := repo.As(giteatest.Member).SetStatus(ctx, sha, status); err != nil {
			t.Fatal(err)
		}
	}
	publish := func(unverified bool) (*report.Report, string) {
		t.Helper()
		got := giteatest.Must(reporter(repo).Publish(ctx, giteatest.Applier(), c))(t)
		said := repo.Said(giteatest.Bot, issue)
		if len(said) != 1 || repo.Issue(issue).HasLabel(contract.LabelUnverified) != unverified {
			t.Fatalf("labels %q, comments %q", repo.Issue(issue).Labels, said)
		}
		return got, said[0]
	}

	prove(first, "passed, but not on the commit that landed")
	got, comment := publish(true)
	has(t, comment, "**Wave 1 landed, unverified: 2 not run; 2 files changed, 1 of them outside the scope.**\n", "+4 -2 lines",
		"Touched: `CHANGES`, `src/a.go`", "put back: `scratch`", "untouched: `docs/`", "both touched `CHANGES`", "`Wave-Item: 2`", "in its own words")
	data, _ := json.Marshal(got)
	file := string(giteatest.Must(reporter(repo).Ledger.Read(ctx, report.Path(issue)))(t))
	for _, absent := range []string{botSecret, "hunter22", "passed", "lib/b.go", "Wave #8"} {
		if strings.Contains(comment+file+string(data), absent) {
			t.Errorf("%q is in:\n%s\n%s", absent, comment, data)
		}
	}
	if file == "" || !strings.HasPrefix(comment, file) || !slices.Equal(got.Items[0].Commits, []string{first}) {
		t.Errorf("the file is absent or differs from the comment, or the items are %+v", got.Items)
	}

	r = reporter(repo)
	digest := giteatest.Must(r.Digest(ctx, report.Period{Last: 24 * time.Hour}, nil))(t)
	has(t, digest.Markdown(r.View.Repo.Links()), "Waves in the last 24h: 2 landed (1 unverified).", "contracts/ADMIT-wave-9.json")
	log := repo.NewIssue(giteatest.Maintainer, "Log", "")
	for want := range 2 {
		apply := giteatest.Applier()
		if err := r.Post(ctx, apply, digest, log); err != nil || len(apply.Applied()) != 1-want {
			t.Errorf("posting the digest made %v, %v", apply.Applied(), err)
		}
	}

	prove(last, "flaky: passed on try 2")
	c.Wave().Attestations = []contract.Attestation{{Obligation: "It feels fast", By: giteatest.Maintainer}}
	// A run that began before the attestation loses its race, and reports on the newer contract.
	late, before := reporter(repo), giteatest.Must(store.Find(ctx, reporter(repo).Ledger, issue))(t)
	if err := reporter(repo).Ledger.Transact(ctx, func(tx *ledger.Tx) error { return store.Save(tx, before, c) }); err != nil {
		t.Fatal(err)
	}
	if !giteatest.Must(late.Publish(ctx, giteatest.Applier(), before.Contract))(t).Verified {
		t.Error("the report is of the older contract")
	}
	_, comment = publish(false)
	has(t, comment, "landed, verified: 1 flaky, 1 attested", "| flaky | `member` |", "attested by `maintainer`")

	again, apply := reporter(repo), giteatest.Applier()
	again.Ledger = ledger.Open(again.View, apply, nil)
	if _, err := again.Publish(ctx, apply, c); err != nil || len(apply.Applied()) > 0 {
		t.Errorf("a second run made %v, %v", apply.Applied(), err)
	}
}

func TestWithTrainsAHeadsProofCountsOnlyForItsOwnTree(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t).WithoutActions()
	repo.Commit("Start", ".landfall.yml", "waves: {land: auto, train: 8}\n")
	head := repo.Commit("Work", "src/a.go", "a\n")
	same, other := repo.Commit("Merge it"), repo.Commit("Merge it onto a push", "lib/b.go", "b\n")
	repo.Push()
	err := repo.As(giteatest.Member).SetStatus(t.Context(), head, forge.Status{Context: "landfall/proof/unit", State: forge.Success})
	if err != nil {
		t.Fatal(err)
	}
	for merge, want := range map[string]bool{same: true, other: false} {
		c := landed(repo.NewIssue(giteatest.Maintainer, "Work", ""), 1, head)
		c.Identities.Obligations = []string{"proof:unit"}
		c.Wave().Landing.Commit, c.Wave().Landing.Head = merge, head
		got := giteatest.Must(reporter(repo).Publish(t.Context(), giteatest.Applier(), c))(t)
		if got.Verified != want {
			t.Errorf("verified is %v, want %v", got.Verified, want)
		}
	}
}
