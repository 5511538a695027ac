//go:build real

package runnertest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/program"
	"landfall/waves"
)

// The night's waves, by their issues.
const (
	conflicts = iota + 1
	overlaps
	failsOnce
	strays
	limited
	turnsRed
	asks
	rejected
)

const (
	eightWavesConfig = `proofs:
  unit: {run: '! grep -r broken src'}
waves:
  land: auto
  rounds: 1
  attempts: 2
  shared: [CHANGES]
  routes:
    - {name: first, agent: command, run: sh agent.sh, workflow: wave.yml, lanes: 7}
    - {name: spare, agent: command, run: sh agent.sh, workflow: wave.yml, lanes: 7, tier: 2}
`
	// The check runs for pull requests alone, so a job's push to one starts nothing. It gives wave 8's reviewer time.
	nightCheck = `name: ci
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - env:
          TOKEN: ${{ github.token }}
        run: |
          until [ "$GITHUB_HEAD_REF" != wave/8 ] || [ -e "$SCRATCH/reviewed" ]; do sleep 1; done
          git init --quiet .
          git -c "http.extraHeader=Authorization: token $TOKEN" fetch --quiet --depth 1 "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_SHA"
          if git grep untidy FETCH_HEAD -- src; then exit 1; fi
`
	// nightAgent mends a fault only if its brief has the evidence. Wave 1 adds to CHANGES once wave 3 has landed its own line.
	nightAgent = `set -e
brief=$(cat)
told() { case "$brief" in *"$1"*) ;; *) return 1 ;; esac; }
result() { printf %s "$1" >"$WAVE_RESULT"; }
wave=$(git branch --show-current | cut -d/ -f2)
if grep -q '^<<<<<<<' CHANGES; then
  told 'conflicts with master in CHANGES'
  sed -i '/^[<=>|]/d' CHANGES
  exit
fi
case $wave in
1) until [ -e "$SCRATCH/landed" ]; do sleep 1; done; echo one >src/1/work; echo one >>CHANGES ;;
2) echo two >>src/1/work ;;
3) if told src/3/work:broken; then echo mended >src/3/work; else echo broken >src/3/work; echo three >>CHANGES; fi ;;
4) echo four >src/4/work; echo four >README.md ;;
5) if [ -s src/5/work ]; then echo rest >>src/5/work; else echo half >src/5/work; result '{"limit": {"resets_at": "2099-01-01T00:00:00Z"}}'; fi ;;
6) if told src/6/work:untidy; then echo tidy >src/6/work; else echo untidy >src/6/work; fi ;;
7) if told 'Take LRU'; then echo LRU >src/7/work; else result '{"question": "LRU or FIFO?"}'; fi ;;
8) if told src/8/work:1 && told 'Be polite'; then echo polite >src/8/work; else echo rude >src/8/work; fi ;;
esac
`
)

// night is a project that a server looks after, with the bot's token and a webhook.
type night struct {
	*project
	// scratch is shared with the jobs, as $SCRATCH.
	scratch string
}

func TestANightOfEightWaves(t *testing.T) {
	s := startGitea(t)
	s.publishLandfall(t)
	n := &night{project: s.newProject(t), scratch: t.TempDir()}
	s.startRunner(t, "ubuntu-latest", 4, "SCRATCH="+n.scratch, "PATH="+filepath.Dir(giteatest.Binary(t, "landfall-action"))+":"+os.Getenv("PATH"))
	n.setUp()
	n.serve()
	t.Cleanup(func() {
		for issue := conflicts; issue <= rejected && (t.Failed() || testing.Verbose()); issue++ {
			t.Logf("#%d\n%s", issue, n.comments(issue))
		}
	})

	pull := n.morning()
	n.wantMentions(map[int]int{strays: 1, asks: 1, pull: 1})
	digest := n.landfall("wave", "report", "--since", "24h")
	n.wantParts(digest, "Needs you", "/grant", "/answer", fmt.Sprintf("approve #%d", pull))

	n.Say(giteatest.Maintainer, strays, "/grant")
	n.Say(giteatest.Maintainer, asks, "/answer Take LRU")
	n.Review(giteatest.Maintainer, pull, forge.Approved, "")
	n.until("all have landed", func() bool { return len(n.rows()) == 0 })
	n.wantMentions(map[int]int{strays: 1, asks: 1, pull: 1})
	n.wantWork()
	if comments := giteatest.Must(n.As(giteatest.Bot).Comments(t.Context(), overlaps))(t); len(comments) > 1+3 {
		t.Errorf("a first try has left %d comments beside its command", len(comments)-1)
	}
}

func (n *night) setUp() {
	n.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"private": false}, nil) // Gitea 1.25 keeps a private job's log from writers
	n.addWaveWorkflow()
	n.addWorkflow("ci.yml", nightCheck)
	for issue := conflicts; issue <= rejected; issue++ {
		n.Write(fmt.Sprintf("src/%d/work", issue), "")
	}
	n.Commit("Start", ".landfall.yml", eightWavesConfig, "agent.sh", nightAgent, "CHANGES", "", "README.md", "")
	n.Push()
	n.RequireChecks("master", []string{"ci / test*"})
	n.asBot(nil, "wave", "tick") // a comment from before the first pass is left alone
	for issue := conflicts; issue <= rejected; issue++ {
		scope := fmt.Sprintf("src/%d/", issue)
		if issue == overlaps {
			scope = "src/1/work"
		}
		n.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWork.\n### Verification\n- proof:unit\n### Scope\n"+scope)
		n.Say(giteatest.Maintainer, issue, "/dispatch")
	}
}

func (n *night) serve() {
	const secret = "a-secret-for-the-webhook"
	address := fmt.Sprint("127.0.0.1:", giteatest.Must(giteatest.FreePort())(n.t))
	cmd := exec.CommandContext(n.t.Context(), giteatest.Binary(n.t, "landfall"), "serve", "--listen", address, "--admin-listen", "off")
	cmd.Dir, cmd.Stderr = n.t.TempDir(), n.t.Output()
	cmd.Env = append(n.Env(giteatest.Bot), "LANDFALL_WEBHOOK_SECRET="+secret)
	program.EndWithParent(cmd)
	if err := cmd.Start(); err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	giteatest.Await(n.t, "the server listens", func() bool {
		resp, err := http.Get("http://" + address + "/healthz")
		return err == nil && resp.Body.Close() == nil
	})
	n.t.Setenv("LANDFALL_WEBHOOK_SECRET", secret)
	n.landfall("init", "--webhook-url", "http://"+address+"/webhook", "--bot", giteatest.Bot)
}

// until fails once the ledger has stood still for longer than any wait that the night should meet.
func (n *night) until(what string, holds func() bool) {
	n.t.Helper()
	ledger, moved := "", time.Now()
	for ; !holds(); time.Sleep(2 * time.Second) {
		if now := n.Ref("refs/heads/landfall/ledger"); now != ledger {
			ledger, moved = now, time.Now()
		}
		if time.Since(moved) > 4*time.Minute {
			n.t.Fatalf("the waves have stalled before %s:\n%s", what, n.landfall("wave", "list"))
		}
	}
}

func (n *night) rows() (rows []waves.Row) {
	err := json.NewDecoder(strings.NewReader(n.landfall("wave", "list", "--json"))).Decode(&rows)
	if err != nil {
		n.t.Fatal(err)
	}
	return rows
}

// morning rejects one pull request, and returns its number once each wave has landed or waits for a person.
func (n *night) morning() (pull int) {
	n.until("the morning", func() bool {
		if pull == 0 {
			pull = n.reject()
		}
		if !n.Issue(failsOnce).Open {
			n.signal("landed")
		}
		return pull > 0 && !slices.ContainsFunc(n.rows(), func(r waves.Row) bool { return r.Needs == nil })
	})
	return pull
}

func (n *night) signal(name string) {
	if err := os.WriteFile(filepath.Join(n.scratch, name), nil, 0o600); err != nil {
		n.t.Fatal(err)
	}
}

func (n *night) reject() (pull int) {
	for _, p := range giteatest.Must(n.As(giteatest.Maintainer).Pulls(n.t.Context(), forge.PullQuery{}))(n.t) {
		if p.Head == fmt.Sprint("wave/", rejected) {
			n.Review(giteatest.Maintainer, p.Number, forge.ChangesRequested, "No.", giteatest.LineComment{
				Path: "src/8/work", Line: 1, Body: "Be polite",
			})
			n.signal("reviewed")
			return p.Number
		}
	}
	return 0
}

func (n *night) comments(issue int) string {
	var bodies []string
	for _, c := range giteatest.Must(n.As(giteatest.Bot).Comments(context.WithoutCancel(n.t.Context()), issue))(n.t) {
		bodies = append(bodies, c.Body)
	}
	return strings.Join(bodies, "\n\n")
}

// wantMentions counts the mentions on every issue and pull request.
func (n *night) wantMentions(want map[int]int) {
	n.t.Helper()
	last := rejected + len(giteatest.Must(n.As(giteatest.Bot).Pulls(n.t.Context(), forge.PullQuery{}))(n.t))
	for issue := 1; issue <= last; issue++ {
		mentions := func() int { return strings.Count(n.comments(issue), "@"+giteatest.Maintainer) }
		giteatest.Await(n.t, fmt.Sprintf("#%d mentions a person", issue), func() bool { return mentions() >= want[issue] })
		if mentions() != want[issue] {
			n.t.Errorf("#%d has %d mentions, want %d", issue, mentions(), want[issue])
		}
	}
}

func (n *night) wantWork() {
	n.Git("pull", "--quiet", "--ff-only", "origin", "master")
	for path, want := range map[string]string{
		"src/1/work": "one\ntwo", "src/3/work": "mended", "README.md": "four", "src/5/work": "half\nrest",
		"src/6/work": "tidy", "src/7/work": "LRU", "src/8/work": "polite",
	} {
		if got := n.Git("show", "HEAD:"+path); got != want {
			n.t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
	if changes := slices.Sorted(strings.FieldsSeq(n.Git("show", "HEAD:CHANGES"))); !slices.Equal(changes, []string{"one", "three"}) {
		n.t.Errorf("CHANGES has %q", changes)
	}
	n.wantParts(n.Git("log", "--format=%s"), "Start CI on the finished work")
	n.until("the branches are deleted", func() bool { return n.Git("ls-remote", "origin", "refs/heads/wave/*") == "" })
	for issue := conflicts; issue <= rejected; issue++ {
		n.wantParts(n.comments(issue), "landed, verified: 1 passed;", "changed, within the scope.**")
	}
}
