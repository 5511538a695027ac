//go:build unix

package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const withPlanner = unitProof + `waves:
  land: auto
  planner: mine
  routes: [{name: mine, agent: command, run: sh agent.sh, lanes: 3}]
`

// planned is one wave of a planner's plan.
type planned struct {
	Title        string   `json:"title"`
	Objective    string   `json:"objective"`
	Scope        []string `json:"scope"`
	Verification []string `json:"verification"`
	After        []int    `json:"after_items"`
}

func part(folder string, after ...int) planned {
	return planned{Title: "Part " + folder, Objective: "Build " + folder, Scope: []string{folder}, Verification: []string{"unit"}, After: after}
}

// writePlan leaves a result for a script to copy.
func (d *agentRepo) writePlan(name string, waves ...planned) {
	d.writeScratch(name, fmt.Sprintf(`{"usd": 0.25, "plan": %s}`, giteatest.Must(json.Marshal(waves))(d.t)))
}

// runPlanner runs a planning attempt as a job would, and lets the bot hear of it.
func (d *agentRepo) runPlanner(issue int) {
	d.t.Helper()
	d.runAttempt(issue).Want(d.t, 0, "has finished")
	d.pass()
}

// proposed opens a plain issue, and has the planner propose these waves for it.
func (d *agentRepo) proposed(waves ...planned) int {
	d.t.Helper()
	issue := d.NewIssue(giteatest.Maintainer, "Do it all", "All of it should be *better*.")
	d.writePlan("plan", waves...)
	d.writeScratch(fmt.Sprint("script.", issue), `cp "$SCRATCH/plan" "$WAVE_RESULT"`)
	d.tell(giteatest.Maintainer, "/plan split", issue)
	d.runPlanner(issue)
	return issue
}

// page is an issue as a browser gets it.
func (h *botRepo) page(issue int) string {
	h.t.Helper()
	address := fmt.Sprintf("%s/%s/issues/%d", h.Server.URL, h.Name, issue)
	request := giteatest.Must(http.NewRequestWithContext(h.t.Context(), http.MethodGet, address, nil))(h.t)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		h.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return string(giteatest.Must(io.ReadAll(response.Body))(h.t))
}

func (h *botRepo) openTitles() string {
	h.t.Helper()
	var titles []string
	for _, issue := range giteatest.Must(h.As(giteatest.Bot).Issues(h.t.Context(), forge.IssueQuery{OpenOnly: true}))(h.t) {
		titles = append(titles, issue.Title)
	}
	return strings.Join(titles, ", ")
}

func TestAPlainIssueIsOfferedADraftThatCanBePasted(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	const text = "It crashes:\r\n\r\n```\r\npanic: no\r\n\t/home/ann/app/src/a/a.txt:12 +0x1d\r\n```\r\nPerhaps b.txt too, @reader?"
	n := h.NewIssue(giteatest.Maintainer, "Stop the crash", text)
	refusal := h.ask(giteatest.Maintainer, n, "/admit")
	_, draft, _ := strings.Cut(refusal, "```text\n")
	draft, _, _ = strings.Cut(draft, "```")
	h.editBody(n, text+"\r\n\r\n"+draft)
	h.tell(giteatest.Maintainer, "/admit", n)
	if got := h.want(n, "approved").Identities.Scope; !slices.Equal(got, []string{"src/a/a.txt", "src/b/b.txt"}) {
		t.Errorf("the scope is %q, from:\n%s", got, refusal)
	}
	h.holds(h.ask(giteatest.Maintainer, n, "/plan split"), "There is no planner")
}

// opensIssue reports whether a request opens an issue.
func opensIssue(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/issues")
}
