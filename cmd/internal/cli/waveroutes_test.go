package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"landfall/internal/giteatest"
)

// onRoute checks who builds a wave, or with the route "" that it is queued and what it waits for.
func (h *harbour) onRoute(issue int, route string, waitsFor ...string) {
	h.t.Helper()
	row := h.rows()[issue]
	if route == "" && row.Phase != "queued" || route != "" && (row.Phase != "building" || row.Route != route) {
		h.t.Fatalf("want the route %q, got %+v", route, row)
	}
	h.holds(row.WaitingFor, waitsFor...)
}

func (h *harbour) dispatched(scope string, args ...string) int {
	h.t.Helper()
	issue := h.need(scope)
	h.wave(giteatest.Maintainer, "dispatch", issue, args...).Want(h.t, 0)
	return issue
}

func TestRoutesFillByTierAndHeedRestsAndTheSnapshot(t *testing.T) {
	t.Parallel()
	h := newHarbour(t, unitProof+`waves:
  routes:
    - {name: team, assignee: member, tier: 3, lanes: 2}
    - {name: large, workflow: wave.yml, tier: 1, pool: vendor, lanes: 2}
    - {name: small, workflow: wave.yml, tier: 2, pool: vendor}
  difficulty: {easy: [small, large]}
`, ".gitea/workflows/wave.yml", bareWorkflow)
	snapshot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"routes": {"team": {"enabled": false}}}`))
	}))
	defer snapshot.Close()

	first, easy := h.dispatched("src/a/"), h.need("src/b/", "### Difficulty\nEasy")
	h.onRoute(first, "large")
	h.wave(giteatest.Maintainer, "dispatch", easy).Want(t, 0)
	h.onRoute(easy, "small")

	h.wave(giteatest.Member, "fail", first, "--capacity", "--retry-after", "30m").Want(t, 0)
	h.pass()
	h.onRoute(first, "team")
	if spent := h.want(first, "building").Ext.Wave.Spent; spent != 0 || !slices.Contains(h.Issue(first).Assignees, giteatest.Member) {
		t.Errorf("%d attempts are spent, and the assignees are %q", spent, h.Issue(first).Assignees)
	}
	pinned := h.dispatched("src/c/", "--route", "large")
	h.onRoute(pinned, "", "large rests until")

	last := h.dispatched("docs/", "--snapshot-url", snapshot.URL)
	h.holds(h.rows("--snapshot-url", snapshot.URL)[last].WaitingFor, "team is turned off")
	snapshot.Close()
	h.wave(giteatest.Bot, "tick", 0, "--snapshot-url", snapshot.URL).Want(t, 0, "filters no route")
	h.onRoute(last, "team")

	h.ahead = 31 * time.Minute
	h.pass()
	h.onRoute(pinned, "large")
}

func TestALearningRouteEarnsItsLanesFromSamples(t *testing.T) {
	t.Parallel()
	h := newHarbour(t, unitProof+"waves:\n  routes: [{name: cloud, workflow: wave.yml, lanes: 4, learn: true}]\n", ".gitea/workflows/wave.yml", bareWorkflow)
	a, b, c := h.dispatched("src/a/"), h.dispatched("src/b/"), h.dispatched("src/c/")
	h.onRoute(b, "", "1 of 1 taken")

	h.wave(giteatest.Member, "claim", a).Want(t, 0)
	h.wave(giteatest.Member, "heartbeat", a, "--units", "1000000").Want(t, 0)
	h.pass()
	h.onRoute(b, "cloud")
	h.onRoute(c, "", "2 of 2 taken")

	// The second lane brings nothing, so it is not filled again.
	h.wave(giteatest.Member, "claim", b).Want(t, 0)
	h.wave(giteatest.Member, "fail", b, "--units", "1").Want(t, 0)
	h.pass()
	h.onRoute(b, "", "1 of 1 taken")
	h.onto("landfall/ledger")
	h.holds(h.Git("show", "HEAD:routes.json"), `"units": 1000000`, fmt.Sprintf(`"key": "%d/1"`, b))
}
