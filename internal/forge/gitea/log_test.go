package gitea_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestALongRangeReadsTheSameByGitAndByPages(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t)
	base := repo.Commit("Start")
	repo.Bulk(210, func(i int) (string, string, string) {
		return fmt.Sprintf("Change %d\n\nCafé, 界.\n", i), "a", fmt.Sprint(i)
	})
	repo.Push()
	proxy := repo.Server.NewProxy(t)
	read := func() ([]forge.Commit, int) {
		client := giteatest.NewClient(proxy.URL, repo.Server.Token(giteatest.Bot))
		return giteatest.Must(client.Repo(repo.Name).Commits(t.Context(), forge.CommitQuery{Head: "master", Not: base}))(t), len(proxy.Take())
	}
	byGit, requests := read()
	proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if strings.Contains(r.URL.Path, ".git/") {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	byPages, _ := read()
	if diff := cmp.Diff(byPages, byGit); diff != "" || len(byGit) != 210 || requests != 2 {
		t.Errorf("%d commits in %d requests:\n%s", len(byGit), requests, diff)
	}
}
