package server

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"landfall/internal/giteatest"
)

func TestAPushIsClosedWhileThePassBeforeItIsStuckInAWave(t *testing.T) {
	t.Parallel()
	r := newProject(t, 1)
	proxy, stuck, free := r.Server.NewProxy(t), make(chan struct{}), make(chan struct{})
	defer close(free)
	p := start(t, r.env(proxy.URL), "--repo", r.Name.String())
	p.awaitCaughtUp()
	reached := sync.OnceFunc(func() { close(stuck) })
	proxy.SetFaults(func(req *http.Request) giteatest.Fault {
		if strings.HasSuffix(req.URL.Path, "/issues/2/labels") {
			reached()
			<-free
		}
		return giteatest.Pass
	})
	wave := r.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWork.\n### Scope\nnew.txt\n### Verification\n- It works")
	r.Say(giteatest.Maintainer, wave, "/admit")
	p.deliver("issue_comment", commentPayload(r.Name, wave))
	<-stuck
	giteatest.Await(t, "the admission is in the log", func() bool { return strings.Contains(p.logged(), "admit") })
	p.deliver("push", r.fix(1))
	r.awaitCursor()
	r.wantClosedOnce(1)
	if strings.Contains(p.logged(), "pass failed") || len(r.Issue(wave).Labels) > 0 {
		t.Errorf("the pass did not stay stuck:\n%s", p.logged())
	}
}

func commentPayload(repo fmt.Stringer, issue int) string {
	return fmt.Sprintf(`{"action":"created","issue":{"number":%d},"comment":{"id":1},"repository":{"full_name":%q}}`, issue, repo)
}
