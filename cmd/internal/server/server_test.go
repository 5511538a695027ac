package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"landfall/cmd/internal/inbox"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/pgtest"
)

func TestAPushClosesItsIssueThroughTheWebhook(t *testing.T) {
	t.Parallel()
	r := newProject(t, 2)
	p := start(t, r.env(r.Server.URL))
	setUp := command(t, "landfall", r.Env(giteatest.Maintainer), "init", "--webhook-url", p.public, "--bot", giteatest.Bot)
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r.fix(1)
	r.awaitCursor()

	hook := giteatest.Must(r.As(giteatest.Maintainer).Hooks(t.Context(), ""))(t)[0]
	r.API(giteatest.Maintainer, http.MethodPatch, fmt.Sprint("/hooks/", hook.ID), giteatest.JSON{
		"events": []string{"push"}, "config": giteatest.JSON{"content_type": "form"},
	}, nil)
	r.fix(2)
	r.awaitCursor()
	p.awaitIdle()
	r.wantClosedOnce(1, 2)

	deliveries := p.state().Deliveries
	last := deliveries[slices.IndexFunc(deliveries, func(d inbox.Delivery) bool { return d.Name == "push" })]
	if last.Status != "done" || !strings.Contains(fmt.Sprint(last.Pass.Changes), "close #2") {
		t.Errorf("history: %+v", last)
	}
	if p.metric(`landfall_deliveries_total{result="accepted"}`) < 2 || p.metric("landfall_event_to_done_seconds_count") < 1 ||
		p.metric(`landfall_forge_requests_total{method="GET",status="200"}`) == 0 || p.metric("landfall_queue_age_seconds") < 0 {
		t.Error("the metrics do not show the work")
	}
	if _, page := get(t, p.admin+"/repos/"+r.Name.String()); !strings.Contains(page, "close #2") || !strings.Contains(page, last.ID) {
		t.Errorf("the status page: %s", page)
	}
	if code := p.end(syscall.SIGTERM); code != 0 {
		t.Errorf("exit %d", code)
	}
	if log := p.logged(); strings.Count(log, last.ID) < 2 || strings.Contains(log, r.Server.Token(giteatest.Bot)) || strings.Contains(log, testSecret) {
		t.Error("the log lacks the delivery's id, or holds a secret")
	}
}

func TestPushesMadeWhileDownAreConverged(t *testing.T) {
	t.Parallel()
	r := newProject(t, 3)
	p := start(t, r.env(r.Server.URL))
	p.deliver("push", r.fix(1))
	if code := p.end(syscall.SIGTERM); code != 0 || r.Issue(1).Open {
		t.Errorf("SIGTERM did not drain: exit %d", code)
	}

	r.fix(2)
	p = start(t, r.env(r.Server.URL)) // it knows the repository from the earlier delivery
	r.awaitCursor()
	out, _ := command(t, "landfall", r.env(r.Server.URL), "serve").CombinedOutput()
	if !strings.Contains(string(out), "already in use by another landfall serve") {
		t.Errorf("a second process on the file: %s", out)
	}
	p.end(os.Kill)

	if err := os.RemoveAll(filepath.Dir(r.database)); err != nil {
		t.Fatal(err)
	}
	r.fix(3)
	start(t, r.env(r.Server.URL), "--repo", strings.ToUpper(r.Name.String()))
	r.awaitCursor()
	r.wantClosedOnce(1, 2, 3)
}

// holdAtSecondIssue stops a server in the middle of a range: Gitea takes a write to issue 2, and the
// server hears no answer before it is killed.
func holdAtSecondIssue(proxy *giteatest.Proxy, kill func()) (killed chan struct{}) {
	killed = make(chan struct{})
	var once sync.Once
	proxy.SetFaults(func(req *http.Request) giteatest.Fault {
		if req.Method == http.MethodGet || !strings.Contains(req.URL.Path, "/issues/2") {
			return giteatest.Pass
		}
		proxy.SetFaults(func(*http.Request) giteatest.Fault { // its next request shows that the write is through
			once.Do(func() {
				kill()
				close(killed)
			})
			return giteatest.Refuse
		})
		return giteatest.LoseReply
	})
	return killed
}

func TestKillInTheMiddleOfARange(t *testing.T) {
	t.Parallel()
	r := newProject(t, 4)
	proxy := r.Server.NewProxy(t)
	first := start(t, r.env(proxy.URL))
	killed := holdAtSecondIssue(proxy, func() { first.end(os.Kill) })
	first.deliver("push", r.fix(1, 2, 3, 4))
	<-killed

	start(t, r.env(r.Server.URL)).awaitIdle()
	r.awaitCursor()
	r.wantClosedOnce(1, 2, 3, 4)
}

func TestTheOtherReplicaFinishes(t *testing.T) {
	t.Parallel()
	r := newProject(t, 4)
	r.database = pgtest.Start(t).NewDatabase(t)
	proxy, begun, joined := r.Server.NewProxy(t), make(chan struct{}), make(chan struct{})
	first := start(t, r.env(proxy.URL))
	killed := holdAtSecondIssue(proxy, func() {
		close(begun)
		<-joined
		first.end(os.Kill)
	})
	first.deliver("push", r.fix(1, 2, 3, 4))
	<-begun
	second := start(t, r.env(r.Server.URL))
	if second.state().Queue.Depth != 1 || second.metric(`landfall_forge_requests_total{method="GET",status="200"}`) > 0 {
		t.Error("the second replica took a repository that the first was working on")
	}
	close(joined)
	<-killed

	second.awaitIdle() // long before a catch-up period, which here is an hour
	r.awaitCursor()
	r.wantClosedOnce(1, 2, 3, 4)
}

func TestTheServerAndTheCIStepDoubleNothing(t *testing.T) {
	t.Parallel()
	r := newProject(t, 4)
	p, payload, event := start(t, r.env(r.Server.URL)), r.fix(1, 2, 3, 4), filepath.Join(t.TempDir(), "event.json")
	if err := os.WriteFile(event, []byte(payload), 0o600); err != nil {
		t.Fatal(err)
	}
	step := command(t, "landfall-action", append(r.Env(giteatest.Member), "INPUT_STRICT=true", "GITHUB_ACTIONS=true",
		"GITHUB_EVENT_NAME=push", "GITHUB_EVENT_PATH="+event))
	p.deliver("push", payload)
	if out, err := step.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	p.awaitIdle()
	r.wantClosedOnce(1, 2, 3, 4)
}

func TestCatchUpAloneServesAnOwnerThroughAnOutage(t *testing.T) {
	t.Parallel()
	r := newProject(t, 1)
	owner := "polled-" + r.Name.Name
	r.Server.API(t, giteatest.Maintainer, http.MethodPost, "/orgs", giteatest.JSON{"username": owner}, nil)
	r.Write(".landfall.yml", "failures: {watch: true}\ntags: {auto: true, namespaces: {main: {prefix: v, version_file: VERSION}}}\n",
		"VERSION", "1.0.0\n")
	proxy := r.Server.NewProxy(t)
	proxy.SetFaults(func(*http.Request) giteatest.Fault { return giteatest.Refuse })
	p := start(t, r.env(proxy.URL), "--repo", strings.ToUpper(owner)+"/*", "--catch-up=300ms")
	if status, _ := get(t, p.public+"/readyz"); status != http.StatusOK {
		t.Errorf("with the forge down, /readyz is %d", status)
	}
	if status, _ := do(t, http.DefaultClient, p.signed("push", r.fix(1))); status != http.StatusOK || p.state().Stored != 0 {
		t.Errorf("a repository off the allowlist got %d", status)
	}

	r.API(giteatest.Maintainer, http.MethodPost, "/transfer", giteatest.JSON{"new_owner": owner}, nil)
	r.Name.Owner = owner
	proxy.SetFaults(nil)
	r.awaitCursor()
	r.wantClosedOnce(1)

	wave := r.NewIssue(giteatest.Maintainer, "A wave", "### Objective\nWork.\n### Scope\nVERSION\n### Verification\n- It works\n")
	r.Say(giteatest.Maintainer, wave, "/admit")
	giteatest.Await(t, "the wave is admitted", func() bool { return r.Issue(wave).HasLabel("wave/approved") })

	// Gitea's listings go by whole seconds and are read with an overlap, so a change is news for a moment.
	giteatest.Await(t, "the admission is old news", func() bool {
		caughtUp := p.state().Repos[0].CaughtUp
		return caughtUp != nil && caughtUp.Sub(r.Issue(wave).Updated) > 3*time.Second
	})
	since := p.metric(`landfall_passes_total{result="done"}`)
	giteatest.Await(t, "two more passes are done", func() bool { return p.metric(`landfall_passes_total{result="done"}`) >= since+2 })
	proxy.Take()
	var requests []string
	giteatest.Await(t, "three passes have begun", func() bool {
		requests = append(requests, proxy.Take()...)
		return strings.Count(fmt.Sprint(requests), "/info/refs") >= 3
	})
	idle := strings.Split(strings.Join(requests, "\n"), "/info/refs")[1]
	if strings.Count(idle, r.Name.String()) > 4 || strings.Count(idle, "\nGET ") != strings.Count(idle, "\n") {
		t.Errorf("an idle pass: %s", idle)
	}
}

func TestUnreachableRepositoriesAreNotRetried(t *testing.T) {
	t.Parallel()
	r := newProject(t, 1, giteatest.JSON{"private": true})
	payload := r.fix(1)
	r.API(giteatest.Maintainer, http.MethodDelete, "/collaborators/"+giteatest.Bot, nil, nil)
	p := start(t, r.env(r.Server.URL))
	p.deliver("push", payload)
	p.deliver("push", pushPayload(forge.RepoName{Owner: "acme", Name: "never-was"}, "aa", "bb"))
	p.awaitIdle()
	for i, repo := range p.state().Repos {
		if repo.Status != "unreachable" || repo.Failures != 1 || !strings.Contains(repo.Error, "collaborator") ||
			p.state().Deliveries[i].Status != "failed" {
			t.Errorf("%+v", repo)
		}
	}

	r.API(giteatest.Maintainer, http.MethodPut, "/collaborators/"+giteatest.Bot, giteatest.JSON{"permission": "write"}, nil)
	p.deliver("push", payload)
	p.awaitIdle()
	r.wantClosedOnce(1)

	r.NewIssue(giteatest.Maintainer, "Another", "")
	payload = r.fix(2)
	r.Name.Name += "-renamed"
	r.Server.API(t, giteatest.Maintainer, http.MethodPatch, "/repos/"+strings.TrimSuffix(r.Name.String(), "-renamed"),
		giteatest.JSON{"name": r.Name.Name}, nil)
	for range 2 { // the second finds nothing to write, and must not take the old name for sound
		p.deliver("push", payload)
		p.awaitIdle()
		r.awaitCursor()
	}
	if old := p.state().Repos[0]; old.Status != "unreachable" || !strings.Contains(old.Error, "is now "+r.Name.String()) {
		t.Errorf("%+v", old)
	}
	r.wantClosedOnce(2)
}

func TestABrokenConfigIsACommitStatus(t *testing.T) {
	t.Parallel()
	r := newProject(t, 1)
	statuses := func() []forge.Status { return giteatest.Must(r.As(giteatest.Bot).Statuses(t.Context(), r.Head()))(t) }
	r.Write(".landfall.yml", "converge:\n  mentons: true\n")
	r.fix(1)
	var p *process
	for range 2 { // a restart posts nothing more
		r.database += "2"
		p = start(t, r.env(r.Server.URL), "--repo", r.Name.String())
		p.awaitCaughtUp()
	}
	if got := statuses(); len(got) != 1 || got[0].Context != "landfall/config" || got[0].State != forge.Failure ||
		!strings.Contains(got[0].Description, ".landfall.yml:2") || !strings.Contains(got[0].Description, "mentions") {
		t.Errorf("%+v", got)
	}
	r.wantClosedOnce(1)

	r.Write(".landfall.yml", "converge:\n  mentions: true\n")
	p.deliver("push", r.fix(1))
	p.awaitIdle()
	if got := statuses(); len(got) != 1 || got[0].State != forge.Success {
		t.Errorf("once mended: %+v", got)
	}
}
