package server

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestABurstOfFailuresCostsTwoWritesAndSurvivesAnOutage(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	sha := r.Commit("Start", ".landfall.yml", "failures: {watch: true}")
	r.Push()
	var down atomic.Bool
	var writes atomic.Int64
	proxy := r.Server.NewProxy(t)
	proxy.SetFaults(func(req *http.Request) giteatest.Fault {
		if down.Load() {
			return giteatest.Refuse
		}
		if req.Method != http.MethodGet && strings.Contains(req.URL.Path, "/issues") {
			writes.Add(1)
		}
		return giteatest.Pass
	})
	env, database := append(r.Env(giteatest.Bot), "LANDFALL_URL="+proxy.URL), "--database="+t.TempDir()+"/db"
	p := start(t, env, database)
	ended := func(number int, conclusion string) {
		p.deliver("workflow_run", fmt.Sprintf(`{"action": "completed", "repository": {"full_name": %q}, "workflow_run": {"id": %d, "run_number": %[2]d,
			"path": "ci.yml@refs/heads/master", "event": "push", "head_branch": "master", "head_sha": %q, "conclusion": %q}}`, r.Name, number, sha, conclusion))
	}
	issues := func() []forge.Issue {
		return giteatest.Must(r.As(giteatest.Maintainer).Issues(t.Context(), forge.IssueQuery{}))(t)
	}

	ended(1, "failure")
	giteatest.Await(t, "the issue is opened", func() bool { return len(issues()) == 1 })
	for number := 1; number <= 50; number++ {
		ended(number, "failure")
	}
	ended(51, "cancelled")
	p.awaitIdle()
	if got := issues(); len(got) != 1 || !strings.Contains(got[0].Body, "Count: 50\n") || writes.Load() > 2 {
		t.Fatalf("%d writes left %+v", writes.Load(), got)
	}

	down.Store(true)
	ended(52, "failure")
	ended(53, "success")
	p.end(os.Kill)
	down.Store(false)
	start(t, env, database)
	giteatest.Await(t, "the issue is closed", func() bool { return !r.Issue(1).Open })
	if body := r.Issue(1).Body; !strings.Contains(body, "Count: 51\n") {
		t.Errorf("the issue says %s", body)
	}
}
