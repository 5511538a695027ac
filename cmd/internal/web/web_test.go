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

	"landfall/cmd/internal/inbox"
	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/view"
	"landfall/tags"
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
func night(title string) board {
	return board{
		Waves: []wave{
			{Issue: 38, Title: "Cache the model list", Phase: "landed", Builder: "cloud", Since: ago(250)},
			{Issue: 39, Title: "Retry a refused upload", Phase: "landed", Builder: "local", Since: ago(170)},
			{Issue: 41, Title: "Resize the log pane", Phase: "review", Builder: "cloud", Since: ago(35), Locks: []string{"tui/"}},
			{Issue: 42, Title: title, Phase: "building", Builder: "cloud", Since: ago(95), Locks: []string{"src/proxy/", "docs/proxy.md"}},
			{Issue: 44, Title: "Time out a silent upstream", Phase: "queued", Since: ago(60), Behind: []int{42}, Why: "Waits for the locks of wave #42 on `src/proxy/`."},
		},
		Routes: []route{
			{Name: "cloud", Pool: "vendor-a", Tier: 1, Load: 1, Cap: 3, Lanes: 4, Curve: []point{{1, 41}, {2, 74}, {3, 92.5}}},
			{Name: "local", Pool: "local", Tier: 2, Cap: 1, Lanes: 1, Resting: true, Until: ago(-130)},
		},
		Stints: []stint{
			{38, "Cache the model list", "cloud", ago(360), ago(260), "finished"}, {41, "Resize the log pane", "cloud", ago(330), ago(215), "failed"},
			{39, "Retry a refused upload", "local", ago(340), ago(180), "finished"}, {41, "Resize the log pane", "cloud", ago(205), ago(35), "finished"},
			{42, title, "local", ago(170), ago(100), "capacity"}, {42, title, "cloud", ago(95), time.Time{}, ""},
		},
	}
}

func serveNight(t *testing.T, name, title string) string {
	r := giteatest.Shared(t).NewRepo(t, giteatest.JSON{"name": name})
	pass := &inbox.Pass{ID: 1}
	pass.Changes = []change.Change{{Action: "close", Subject: "#39", Reason: "4be1c09a landed on master"}, {Action: "comment", Subject: "#42", Reason: title}}
	push := inbox.Delivery{
		ID: "a224e61f-f6c8-477c-8d05-226b8d4e76a8", Repo: r.Name.String(), Name: "push", Status: "done", Received: ago(170), Pass: pass,
		Event: forge.Event{Ref: "master", SHA: strings.Repeat("4be1c09a", 5)},
	}
	s, address := serve(t, history{
		repos: []inbox.Repo{
			{Name: r.Name.String(), Status: "current", LagSeconds: new(0.0), CaughtUp: new(ago(1)), LastDelivery: new(ago(35))},
			{Name: "acme/unseen", Status: "unreachable", Failures: 1, Error: title},
		},
		deliveries: []inbox.Delivery{{ID: "b", Repo: push.Repo, Name: "issues", Status: "waiting", Received: ago(0), Event: forge.Event{Number: 44, Action: title}}, push},
	}, r.Server.Client(giteatest.Bot), morning)
	q := s.looker.questionsOn(r.Name)
	q.waves.ask = func(context.Context, *view.View) (board, error) { return night(title), nil }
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
	b.photograph("overview")
	light := b.ask("getComputedStyle(document.body).backgroundColor")
	for range 5 { // the skip link, two pages, and two repositories, of which the failing one is first
		b.run(chromedp.KeyEvent(kb.Tab))
	}
	if got := b.ask("[document.activeElement.textContent, getComputedStyle(document.activeElement).outlineStyle]"); got != "acme/app,solid" {
		t.Errorf("the keyboard's focus: %s", got)
	}
	b.run(chromedp.KeyEvent(kb.Enter), chromedp.WaitVisible(chromedp.CSS("#tags table")), chromedp.WaitVisible(chromedp.CSS("#routes")))
	b.wantText("#waves", "queued 1 #44", "Waits for the locks of wave #42 on src/proxy/.", "landed 2 #39")
	b.wantText("#locks", "#41 Resize the log pane tui/ nobody", "docs/proxy.md #44")
	b.wantText("#routes", "ready 1 of 3", "92.5", "resting 0 of 1 in 2 h 10 min –")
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
	fetch(t, http.MethodGet, address+page, 200, "Lag –", "No wave has been admitted", "Nothing has been built", "No lock is held", "waves.routes", "tags.namespaces")
	proxy.SetFaults(func(*http.Request) giteatest.Fault { return giteatest.Refuse })
	fetch(t, http.MethodGet, address+page, 200, "could not be read", "as it was", "No wave has been admitted")
}

func TestAttemptsThatOverlapGetLanesOfTheirOwn(t *testing.T) {
	picture := newTimeline([]stint{
		{Issue: 1, Route: "a", Started: ago(100), Ended: ago(50)}, {Issue: 2, Route: "a", Started: ago(75)}, {Issue: 3, Route: "a", Started: ago(50), Ended: ago(50)},
		{Issue: 4, Route: "a", Started: ago(3000), Ended: ago(2900)}, {Issue: 5, Route: "dev", Started: ago(25)},
	}, []string{"idle", "a"}, morning())
	var got []string
	for _, b := range picture.Bars {
		got = append(got, fmt.Sprintf("#%d %s+%s@%d", b.Issue, b.X, b.Width, (b.Y-picture.Bars[0].Y)/laneHeight))
	}
	if want := []string{"#1 0.00%+50.00%@0", "#2 25.00%+75.00%@1", "#3 50.00%+0.80%@0", "#5 75.00%+25.00%@2"}; !slices.Equal(got, want) || len(picture.Rows) != 3 {
		t.Errorf("%v in %d rows, want %v", got, len(picture.Rows), want)
	}
}
