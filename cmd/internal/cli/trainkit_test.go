//go:build real && unix

package cli_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

const trainConfig = `waves:
  land: auto
  train: 8
  baseline_proof: false
  routes: [{name: mine, agent: command, run: sh agent.sh, lanes: 8}]
`

// trainRepo is an agentRepo whose attempts run only when the test says so, and so finish together.
type trainRepo struct {
	*agentRepo
	issues []int
	// proofs counts the proving runs.
	proofs int
}

func newTrainRepo(t *testing.T, settings string, files ...string) *trainRepo {
	t.Helper()
	return &trainRepo{agentRepo: newAgentRepo(t, settings, files...)}
}

// add dispatches a wave whose agent adds a file to a folder of src, and then runs a script.
func (s *trainRepo) add(folder, script string, more ...string) {
	s.t.Helper()
	issue := s.need("src/"+folder+"/", more...)
	s.writeScratch(fmt.Sprint("script.", issue), fmt.Sprintf("mkdir -p src/%s; echo $TURN >src/%[1]s/new; %s", folder, script))
	s.Say(giteatest.Maintainer, issue, "/dispatch")
	s.issues = append(s.issues, issue)
}

// build adds a wave for each folder, and builds all waves. The bot has yet to hear that they are finished.
func (s *trainRepo) build(folders ...string) {
	s.t.Helper()
	for _, folder := range folders {
		s.add(folder, "")
	}
	s.pass()
	for _, issue := range s.issues {
		s.runAttempt(issue).Want(s.t, 0, "has finished")
	}
}

func (s *trainRepo) board() []waves.Row {
	s.t.Helper()
	return clitest.Decode[[]waves.Row](s.t, s.wave(giteatest.Reader, "list", 0, "--json").Want(s.t, 0))
}

// prove runs the proving attempt that waits, if there is one.
func (s *trainRepo) prove(rows []waves.Row) (found bool) {
	s.t.Helper()
	for _, row := range rows {
		if last := row.Attempts[len(row.Attempts)-1]; last.Task == "prove" && last.Outcome == "" {
			s.proofs++
			s.runAttempt(row.Issue)
			return true
		}
	}
	return false
}

// proveNext lets the bot start a proving attempt, and runs it. The bot has yet to hear how it went.
func (s *trainRepo) proveNext() {
	s.t.Helper()
	giteatest.Await(s.t, "a proving attempt has run", func() bool {
		s.pass()
		return s.prove(s.board())
	})
}

// drain makes passes and runs proofs, until the waves that are in review need a person.
func (s *trainRepo) drain() {
	s.t.Helper()
	const mostProofs = 10
	for proved := true; proved && s.proofs < mostProofs; {
		giteatest.Await(s.t, "a proof has run, or no wave is on its way to land", func() bool {
			s.pass()
			rows := s.board()
			proved = s.prove(rows)
			return proved || !slices.ContainsFunc(rows, func(r waves.Row) bool { return r.Phase == "review" && r.Needs == nil })
		})
	}
}

func (s *trainRepo) mergeStyle(style string) {
	s.t.Helper()
	s.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{
		"has_pull_requests": true, "allow_fast_forward_only_merge": true, "default_merge_style": style,
	}, nil)
}

// report is the one report on a wave's issue.
func (s *trainRepo) report(issue int) string {
	s.t.Helper()
	reports := slices.DeleteFunc(s.Said(giteatest.Bot, issue), func(body string) bool { return !strings.Contains(body, "The whole report") })
	if len(reports) != 1 {
		s.t.Fatalf("wave %d has %d reports:\n%s", issue, len(reports), s.said(issue))
	}
	return reports[0]
}

// wantVerified checks that a wave's issue is closed, and what its report says.
func (s *trainRepo) wantVerified(issue int, parts ...string) {
	s.t.Helper()
	s.holds(s.report(issue), append(parts, "landed, verified", "1 file changed, within the scope")...)
	if now := s.Issue(issue); now.Open || !slices.Equal(now.Labels, []string{"wave/landed"}) {
		s.t.Errorf("the issue of wave %d: open is %v, with the labels %q", issue, now.Open, now.Labels)
	}
}

// wantArrived checks that some waves have landed with the train that one leads, and that the base has its tree.
func (s *trainRepo) wantArrived(lead int, issues ...int) {
	s.t.Helper()
	ref := fmt.Sprint("refs/landfall/trains/", lead)
	s.Git("fetch", "--quiet", "origin", "+"+ref+":"+ref, "master")
	s.equal("what the base and the train differ in", s.Git("diff", "--name-only", ref, "origin/master"), "")
	proved := s.Git("rev-parse", ref)
	s.status(proved, "landfall/proof/unit", forge.Success)
	for _, issue := range issues {
		parts := []string{"whose proofs passed on [`" + forge.Short(proved), "that very tree"}
		for _, other := range issues {
			if other != issue {
				parts = append(parts, fmt.Sprint("wave #", other))
			}
		}
		s.wantVerified(issue, parts...)
	}
}

func (s *trainRepo) wantProofs(runs int) {
	s.t.Helper()
	if s.proofs != runs {
		s.t.Errorf("there were %d proving runs, want %d", s.proofs, runs)
	}
}

// afterMerge calls then once, when the forge has made the bot's nth merge and before the bot hears of it.
func (s *trainRepo) afterMerge(n int, then func()) {
	var merges atomic.Int32
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/merge") {
			gitea.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		gitea.ServeHTTP(reply, r)
		if reply.Code == http.StatusOK && int(merges.Add(1)) == n {
			then()
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // the bot may be dead
	})
}
