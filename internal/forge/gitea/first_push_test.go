package gitea_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"landfall/internal/giteatest"
)

func TestAFileOfTheFirstPushIsNotTakenForMissing(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t)
	sha := repo.Commit("Start", ".landfall.yml", "the config")
	proxy := repo.Server.NewProxy(t)
	var asked atomic.Int32
	proxy.SetFaults(func(*http.Request) giteatest.Fault {
		if asked.Add(1) == 2 { // Gitea has answered once that the repository is empty
			repo.Push()
		}
		return giteatest.Pass
	})
	data, err := giteatest.NewClient(proxy.URL, repo.Server.Token(giteatest.Bot)).Repo(repo.Name).File(t.Context(), sha, ".landfall.yml")
	if string(data) != "the config" {
		t.Errorf("read %q: %v", data, err)
	}
}
