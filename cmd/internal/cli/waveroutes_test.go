package cli_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"landfall/internal/giteatest"
)

// onRoute checks who builds a wave, or with the route "" that it is queued and what it waits for.
func (h *botRepo) onRoute(issue int, route string, waitsFor ...string) {
	h.t.Helper()
	row := h.rows()[issue]
	if route == "" && row.Phase != "queued" || route != "" && (row.Phase != "building" || row.Route != route) {
		h.t.Fatalf("want the route %q, got %+v", route, row)
	}
	h.holds(row.WaitingFor, waitsFor...)
}

func TestRoutesFillByTierAndHeedRestsAndTheSnapshot(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+`waves:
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

	first := h.need("src/a/", "### Difficulty\nEasy")
	h.ask(giteatest.Maintainer, first, "/dispatch")
	h.onRoute(first, "small")

	h.wave(giteatest.Member, "fail", first, "--capacity", "--resets-at", "tomorrow").Want(t, 2, "--resets-at")
	h.wave(giteatest.Member, "fail", first, "--capacity", "--retry-after", "30m", "--units", "1000000").Want(t, 0)
	h.pass()
	h.onRoute(first, "", "rests until")

	last := h.dispatched("docs/", "--snapshot-url", snapshot.URL)
	h.holds(h.rows("--snapshot-url", snapshot.URL)[last].WaitingFor, "team is turned off")
	snapshot.Close()
	h.wave(giteatest.Bot, "tick", 0, "--snapshot-url", snapshot.URL).Want(t, 0, "filters no route")
	h.onRoute(last, "team")

	h.wave(giteatest.Maintainer, "dispatch", first, "--route", "large").Want(t, 0)
	h.ahead = 31 * time.Minute
	h.pass()
	h.onRoute(first, "large")
	h.onto("landfall/ledger")
	h.holds(h.Git("show", "HEAD:routes.json"), `"units": 1000000`, `"key": "1/1"`)

	resets := time.Now().Add(2 * time.Hour)
	h.wave(giteatest.Member, "fail", first, "--capacity", "--resets-at", strconv.FormatInt(resets.Unix(), 10)).Want(t, 0)
	h.pass()
	h.onRoute(first, "", "large rests until "+resets.UTC().Format("2006-01-02 15:04"))
}
