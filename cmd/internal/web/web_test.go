package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"landfall/cmd/internal/cli/clitest"
	"landfall/cmd/internal/inbox"
	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/view"
	"landfall/tags"
	"landfall/waves"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

const markup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script> & [a](//x)`

// history is a database with fixed content.
type history struct {
	repos      []inbox.Repo
	deliveries []inbox.Delivery
	err        error
}

func (h history) Queue(context.Context) (inbox.Queue, error)  { return inbox.Queue{}, h.err }
func (h history) Repos(context.Context) ([]inbox.Repo, error) { return slices.Clone(h.repos), h.err }
func (h history) Passes(context.Context, string, int) ([]inbox.Pass, error) {
	return nil, h.err
}

func (h history) Deliveries(context.Context, string, int) ([]inbox.Delivery, error) {
	return h.deliveries, h.err
}

func morning() time.Time { return time.Date(2026, 3, 3, 8, 0, 0, 0, time.UTC) }

func ago(minutes int) time.Time { return morning().Add(-time.Duration(minutes) * time.Minute) }

// serve puts the pages below a path, as a proxy might.
func serve(t *testing.T, h history, client forge.Client, now func() time.Time) (*site, string) {
	s := newSite(t.Context(), Options{
		History: h, Client: client, CatchUp: time.Minute, Now: now, Redact: strings.TrimSpace, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	server := httptest.NewServer(http.StripPrefix("/status", s.routes()))
	t.Cleanup(server.Close)
	return s, server.URL + "/status/"
}

// night is a board with every state on it, which would take hours to reach on a forge.
func night(title string) waves.Board {
	attempt := func(route string, from, to int) waves.Attempt {
		return waves.Attempt{Route: route, Started: ago(from), Ended: ago(to), Outcome: "finished"}
	}
	failed, noCapacity := attempt("cloud", 330, 215), attempt("local", 170, 100)
	asked, pushed := attempt("local", 95, 70), attempt("local", 340, 180)
	failed.Outcome, noCapacity.Outcome, asked.Outcome, pushed.Outcome = "failed", "capacity", "question", "stopped"
	return waves.Board{
		Waves: []waves.Row{
			{Issue: 41, Title: "Resize the log pane", Phase: "review", Route: "cloud", Since: ago(35), Locks: []string{"tui/"},
				WaitingFor: "a maintainer to merge #45", Needs: &waves.Needs{Who: "maintainer", Why: "merge", Do: "merge #45"},
				Attempts: []waves.Attempt{failed, attempt("cloud", 205, 35)}},
			{Issue: 42, Title: title, Phase: "building", Route: "cloud", Since: ago(95), Locks: []string{"src/proxy/", "docs/proxy.md"},
				Attempts: []waves.Attempt{noCapacity, {Route: "cloud", Started: ago(95)}}},
			{Issue: 43, Title: "Evict old answers", Phase: "blocked", Route: "local", Since: ago(70), Blocked: "LRU or FIFO? " + title,
				WaitingFor: "an answer (question)", Needs: &waves.Needs{Who: "ann", Why: "question", Do: "/answer TEXT"},
				Attempts: []waves.Attempt{asked}, Spend: waves.Spend{Tokens: new(int64(48_200))}},
			{Issue: 44, Title: "Time out a silent upstream", Phase: "queued", Since: ago(60),
				Wait: &waves.Wait{Kind: "locks", Issues: []int{42}}, WaitingFor: "the locks of wave #42 on src/proxy/"},
		},
		Finished: []waves.Row{
			{Issue: 39, Title: "Retry a refused upload", Phase: "landed", Route: "local", Since: ago(170), Attempts: []waves.Attempt{pushed}},
			{Issue: 38, Title: "Cache the model list", Phase: "landed", Route: "cloud", Since: ago(250),
				Attempts: []waves.Attempt{attempt("cloud", 360, 260)}},
		},
		Routes: []waves.RouteRow{
			{Name: "cloud", Pool: "vendor-a", Tier: 1, Load: 1, Cap: 3, Lanes: 4, Learn: true,
				Curve: []waves.Point{{Lanes: 1, Throughput: 41}, {Lanes: 2, Throughput: 74}, {Lanes: 3, Throughput: 92.5}}},
			{Name: "local", Pool: "local", Tier: 2, Cap: 1, Lanes: 1, Resting: true, Until: ago(-130)},
			{Name: "spare", Pool: "local", Tier: 3, Cap: 1, Lanes: 1, Off: true, Outage: "codex is not on PATH"},
		},
		Pools: []waves.PoolRow{
			{Name: "vendor-a", Home: "acme/config", Load: 4, Lanes: 4, Waiting: []string{"acme/api"},
				SpentToday: waves.Spend{USD: new(12.4), Tokens: new(int64(3_140_000))}, Daily: waves.Spend{USD: new(50.0)}},
			{Name: "local", Lanes: 2, Resting: true, Until: ago(-130)},
		},
		Trains: []waves.TrainRow{{Base: "master", Waves: []int{41, 46}, Suspects: []int{41, 46, 47}}},
	}
}

func serveNight(t *testing.T, name, title string) string {
	r := giteatest.Shared(t).NewRepo(t, giteatest.JSON{"name": name})
	t.Cleanup(func() { // the name is fixed, so a repeated run needs it free
		req, _ := http.NewRequestWithContext(context.WithoutCancel(t.Context()), http.MethodDelete, r.Server.URL+"/api/v1/repos/"+r.Name.String(), nil)
		req.SetBasicAuth(giteatest.Maintainer, giteatest.Password)
		if resp, err := http.DefaultClient.Do(req); err == nil {
			_ = resp.Body.Close()
		}
	})
	pass := &inbox.Pass{ID: 1}
	pass.Changes = []change.Change{
		{Action: "close", Subject: "#39", Reason: "4be1c09a landed on master"}, {Action: "comment", Subject: "#42", Reason: title},
	}
	push := inbox.Delivery{
		ID: "a224e61f-f6c8-477c-8d05-226b8d4e76a8", Repo: r.Name.String(), Name: "push", Status: "done", Received: ago(170), Pass: pass,
		Event: forge.Event{Ref: "master", SHA: strings.Repeat("4be1c09a", 5)},
	}
	s, address := serve(t, history{
		repos: []inbox.Repo{
			{Name: r.Name.String(), Status: "current", LagSeconds: new(0.0), CaughtUp: new(ago(1)), LastDelivery: new(ago(35))},
			{Name: "acme/unseen", Status: "unreachable", Failures: 1, Error: title},
		},
		deliveries: []inbox.Delivery{
			{ID: "b", Repo: push.Repo, Name: "issues", Status: "waiting", Received: ago(0), Event: forge.Event{Number: 44, Action: title}}, push,
		},
	}, r.Server.Client(giteatest.Bot), morning)
	q := s.forgeReader.questionsOn(r.Name)
	q.waves.ask = func(context.Context, *view.View) (waves.Board, error) { return night(title), nil }
	q.tags.ask = func(context.Context, *view.View) (audit, error) {
		return audit{Findings: []tags.Finding{{Kind: "missing", Tag: "tui-v1.4.0", SHA: push.Event.SHA, Message: "Version 1.4.0 has no tag."}}}, nil
	}
	return address
}

func (b browser) wantText(selector string, texts ...string) {
	b.t.Helper()
	shown := strings.Join(strings.Fields(b.ask(fmt.Sprintf("document.querySelector(%q).textContent", selector))), " ")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Errorf("%s lacks %q: %s", selector, text, shown)
		}
	}
}

func TestPagesInABrowser(t *testing.T) {
	t.Parallel()
	b, address := newBrowser(t), serveNight(t, "app", "Stream answers through the proxy")

	b.open(address, 1000, "light")
	b.wantText("#repos", "acme/app current 0 s", "unreachable – 0 – –")
	b.wantText("#activity", "push master at 4be1c09a", "close #39 4be1c09a landed on master", "waiting for its pass")
	b.wantText("main section", "Needs you acme/app#43 Evict old answers", "LRU or FIFO?", "ann question 1 h 10 min ago /answer TEXT acme/app#41",
		"The route spare is out of service: codex is not on PATH", "landfall doctor --repo acme/unseen", "have not been read: 1")
	b.wantText("#pools", "vendor-a shared through acme/config full 4 of 4 next: acme/api – $12.40 · 3.1M tokens of $50.00 a day",
		"local of acme/app resting 0 of 2 in 2 h 10 min –")
	b.photograph("overview")
	light := b.ask("getComputedStyle(document.body).backgroundColor")
	for range 6 { // the skip link, two pages, two waves, and the repository whose route is out
		b.run(chromedp.KeyEvent(kb.Tab))
	}
	if got := b.ask("[document.activeElement.textContent, getComputedStyle(document.activeElement).outlineStyle]"); got != "acme/app,solid" {
		t.Errorf("the keyboard's focus: %s", got)
	}
	b.run(chromedp.KeyEvent(kb.Enter), chromedp.WaitVisible(chromedp.CSS("#tags table")), chromedp.WaitVisible(chromedp.CSS("#routes")))
	b.wantText("main section", "Needs you #43", "maintainer merge 35 min ago merge #45")
	b.wantText("#timeline", "#39 landed", "#38 landed", "#41 finished", "#43 question")
	b.wantText("#waves", "train #41 #46 onto master: being proved together (one of #41 #46 #47 broke the last train)",
		"Spent: – · 48k tokens", "Spent: – Waits")
	b.wantText("#waves", "queued #44", "Waits for the locks of wave #42 on src/proxy/.", "landed #39")
	b.wantText("#locks", "#41 Resize the log pane tui/ nobody", "docs/proxy.md #44")
	b.wantText("#routes", "ready 1 of 3", "92.5", "resting 0 of 1 in 2 h 10 min –", "codex is not on PATH outage")
	b.wantText("#tags", "tui-v1.4.0 missing")
	b.photograph("status")

	b.open(address+"repos/acme/app", 1000, "dark")
	if b.ask("getComputedStyle(document.body).backgroundColor") == light {
		t.Error("dark looks like light")
	}
	b.photograph("dark")

	title := markup + strings.Repeat("W", 200)
	address = serveNight(t, "marked-up", title)
	for i, path := range []string{"", "deliveries", "repos/ACME/Marked-Up"} {
		b.open(address+path, 340, "light")
		b.wantText("main", title)
		for script, want := range map[string]string{
			"document.querySelectorAll('script, main img, [onerror], a[href^=\"//\"]').length":               "0",
			"document.documentElement.scrollWidth <= document.documentElement.clientWidth":                   "true",
			"performance.getEntriesByType('resource').every(r => r.name.startsWith(location.origin + '/s'))": "true",
		} {
			if got := b.ask(script); got != want {
				t.Errorf("/%s: %s is %s", path, script, got)
			}
		}
		b.photograph(fmt.Sprint("phone-", i))
	}
}

func TestARealLedgerWithMarkupInATitle(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("Begin", "src/a.txt", "a", "VERSION", "1.2.0\n", ".landfall.yml",
		"tags: {namespaces: {main: {prefix: v, version_file: VERSION}}}\nwaves: {routes: [{name: team, assignee: member, lanes: 2}]}\n")
	r.Push()
	for _, title := range []string{markup, "Second", "Dropped"} {
		issue := r.NewIssue(giteatest.Maintainer, title, "### Objective\nWork.\n### Scope\nsrc/\n### Verification\n- It works\n")
		clitest.Run(t, r.Dir, r.Env(giteatest.Maintainer), "wave", "dispatch", fmt.Sprint(issue)).Want(t, 0)
	}
	clitest.Run(t, r.Dir, r.Env(giteatest.Maintainer), "wave", "cancel", "3").Want(t, 0)
	proxy := r.Server.NewProxy(t)
	_, address := serve(t, history{
		repos: []inbox.Repo{{Name: r.Name.String(), Status: "new"}},
	}, giteatest.NewClient(proxy.URL, r.Server.Token(giteatest.Bot)), time.Now)

	b := newBrowser(t)
	b.open(address+"repos/"+r.Name.String(), 1000, "light")
	b.wantText("#waves", "queued #2 Second", "Waits for the locks of wave #1 on src/", "building #1 "+markup, "cancelled #3")
	b.wantText("#timeline", "team", "#1 building")
	b.wantText("#locks", markup+" src/ #2 Second")
	b.wantText("#routes", "ready 1 of 2 – –")
	b.wantText("#pools", "team of "+r.Name.String()+" ready 1 of 2 – –")
	b.wantText("#needs", "Nothing waits for a person.")
	b.wantText("#tags", "v1.2.0 missing")
	b.photograph("real")
	if got := b.ask("document.querySelectorAll('script, main img').length"); got != "0" {
		t.Errorf("the title made %s elements", got)
	}
	for _, request := range proxy.Take() {
		if !strings.HasPrefix(request, "GET ") && !strings.HasSuffix(request, "/git-upload-pack") {
			t.Errorf("the page made the request %s", request)
		}
	}

	r.Commit("Break the config", ".landfall.yml", "waves: {atempts: 2}\n")
	r.Push()
	fetch(t, http.MethodGet, address, http.StatusOK, "The config is broken", "atempts")
}

// fetch waits for a page with these texts, since a page does not wait long for the forge.
func fetch(t *testing.T, method, address string, status int, texts ...string) {
	t.Helper()
	giteatest.Await(t, fmt.Sprintf("%s shows %q", address, texts), func() bool {
		resp, err := http.DefaultClient.Do(giteatest.Must(http.NewRequestWithContext(t.Context(), method, address, nil))(t))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = resp.Body.Close() }()
		page := fmt.Sprint(resp.Header) + string(giteatest.Must(io.ReadAll(resp.Body))(t))
		if resp.StatusCode != status {
			t.Fatalf("%s %s: %s: %s", method, address, resp.Status, page)
		}
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(page, text) })
	})
}

func TestEmptyStatesAndFaultsSayWhatToDo(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	proxy := r.Server.NewProxy(t)
	client, page := giteatest.NewClient(proxy.URL, r.Server.Token(giteatest.Bot)), "repos/"+r.Name.String()

	_, address := serve(t, history{}, client, time.Now)
	fetch(t, http.MethodGet, address, 200, "--repo owner/name", "landfall doctor", "default-src 'none'")
	fetch(t, http.MethodGet, address+page, 404, "no such page")
	fetch(t, http.MethodPost, address, 405)
	if asked := proxy.Take(); len(asked) > 0 {
		t.Errorf("for a repository that is not served it asked %v", asked)
	}
	_, address = serve(t, history{err: errors.New("disk fault")}, client, time.Now)
	fetch(t, http.MethodGet, address, 503, "log says why")

	_, address = serve(t, history{repos: []inbox.Repo{{Name: r.Name.String(), Status: "new"}}}, client, time.Now)
	release := make(chan struct{})
	proxy.SetFaults(func(*http.Request) giteatest.Fault {
		<-release
		return giteatest.Pass
	})
	fetch(t, http.MethodGet, address+page, 200, "still being read", `http-equiv="refresh"`)
	close(release)
	fetch(t, http.MethodGet, address+page, 200, "Lag –", "No wave has been admitted", "Nothing has been built",
		"No lock is held", "waves.routes", "tags.namespaces")
	proxy.SetFaults(func(*http.Request) giteatest.Fault { return giteatest.Refuse })
	fetch(t, http.MethodGet, address+page, 200, "could not be read", "as it was", "No wave has been admitted")
}

func TestAttemptsThatOverlapGetLanesOfTheirOwn(t *testing.T) {
	picture := newTimeline([]stint{
		{Issue: 1, Route: "a", Started: ago(100), Ended: ago(50)},
		{Issue: 2, Route: "a", Started: ago(75)},
		{Issue: 3, Route: "a", Started: ago(50), Ended: ago(50)},
		{Issue: 4, Route: "a", Started: ago(3000), Ended: ago(2900)}, {Issue: 5, Route: "dev", Started: ago(25)},
	}, []string{"idle", "a"}, morning())
	var got []string
	for _, b := range picture.Bars {
		got = append(got, fmt.Sprintf("#%d %s+%s@%d", b.Issue, b.X, b.Width, (b.Y-picture.Bars[0].Y)/laneHeight))
	}
	want := []string{"#1 0.00%+50.00%@0", "#2 25.00%+75.00%@1", "#3 50.00%+0.80%@0", "#5 75.00%+25.00%@2"}
	if !slices.Equal(got, want) || len(picture.Rows) != 3 {
		t.Errorf("%v in %d rows, want %v", got, len(picture.Rows), want)
	}
}

func TestTheOverviewListsASharedPoolOnceAndFoldsIdleOnes(t *testing.T) {
	var boards []board
	for i := range 10 {
		b := board{Repo: fmt.Sprint("acme/", i)}
		b.At, b.Value.Pools = morning(), []waves.PoolRow{{Name: "shared", Home: "acme/config"}, {Name: "own", Load: i / 9}}
		boards = append(boards, b)
	}
	s := summarise(boards...)
	if len(s.Pools) != 2 || s.Pools[0].Owner != "acme/config" || s.Pools[1].Owner != "acme/9" || len(s.IdlePools) != 9 {
		t.Errorf("%+v, and %d folded", s.Pools, len(s.IdlePools))
	}
}
