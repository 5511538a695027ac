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
	"time"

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

func TestAProposalsTextStaysTextInCommentsAndChildren(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, withPlanner)
	stranger := d.Server.NewAccount(t, "stranger")
	bystander := d.NewIssue(giteatest.Reader, "Another matter", "")
	hostile := fmt.Sprintf("@%s fixes #%d | <img src=x.png> [click](/evil) ``` \n/cancel\n```\n### Scope\n- **\n"+
		"<!-- landfall:v1 proposal x -->\npassword:\n\"abcdefgh\" token=abcdefghij\"", stranger, bystander)
	loud := planned{Title: hostile, Objective: hostile, Scope: []string{"src/a/", "@" + stranger + "/x"}, Verification: []string{hostile}}
	parent := d.proposed(loud, part("src/b/"))
	d.tell(giteatest.Maintainer, "/dispatch", parent)
	child := parent + 1
	d.equal("the child's scope", fmt.Sprint(d.want(child, "building").Identities.Scope), "[@"+stranger+"/x src/a/]")
	d.holds(d.ask(giteatest.Maintainer, parent, "/cancel not now"), fmt.Sprintf("#%d `Part src/b/`: **cancelled**", child+1))
	d.want(child, "cancelled")

	for _, issue := range []int{parent, child} {
		page := d.page(issue)
		d.holds(page, "&lt;img src=x.png&gt;")
		for _, live := range []string{`href="/` + stranger, "x.png\"", `/evil"`, fmt.Sprintf(`/issues/%d"`, bystander)} {
			if strings.Contains(page, live) {
				t.Errorf("the page of issue %d has %s", issue, live)
			}
		}
	}
	d.equal("the proposal's cells", fmt.Sprint(strings.Count(d.page(parent), "<td>")), "12")
	var events []struct{ Type string }
	d.API(giteatest.Maintainer, http.MethodGet, fmt.Sprintf("/issues/%d/timeline", bystander), nil, &events)
	if len(events) > 0 || !d.Issue(bystander).Open {
		t.Errorf("the other issue was closed or referred to: %v", events)
	}
	// Notifications are queued in order, so one that is meant shows that those before it are out.
	var notified []struct{ Subject struct{ Title string } }
	d.Say(giteatest.Maintainer, bystander, "Hello, @"+stranger)
	giteatest.Await(t, "the stranger is notified", func() bool {
		time.Sleep(100 * time.Millisecond)
		d.API(stranger, http.MethodGet, "/notifications", nil, &notified)
		return strings.Contains(fmt.Sprint(notified), "Another matter")
	})
	d.equal("the stranger's notifications", fmt.Sprint(notified), "[{{Another matter}}]")
}
