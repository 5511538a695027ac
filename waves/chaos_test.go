//go:build real

package waves_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"landfall/internal/change"
	"landfall/internal/giteatest"
	"landfall/internal/view"
	"landfall/waves"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/scope"
)

var chaosSeed = flag.Uint64("chaos.seed", 1, "the seed of the chaos test's scopes, events and crashes")

const chaosConfig = `waves:
  attempts: 99
  solo: [go.mod]
  routes:
    - {name: cloud, workflow: wave.yml, lanes: 2}
    - {name: team, assignee: member, tier: 2, lanes: 1}
`

// storm gives random commands through processes that share nothing, race, and die.
type storm struct {
	*giteatest.Repo
	*rand.Rand
	t       *testing.T
	ahead   time.Duration
	crashes atomic.Int32
}

func pass(ctx context.Context, e *waves.Engine, v *view.View) error {
	_, err := e.Pass(ctx, v, giteatest.Applier())
	return err
}

func giveUp(issue int) job {
	return func(ctx context.Context, e *waves.Engine, v *view.View) error {
		worker, err := waves.OpenWorker(ctx, v, giteatest.Applier(), waves.WorkerOptions{Issue: issue})
		if err == nil {
			_, err = worker.Fail(ctx, waves.Failure{Notes: "No luck."})
		}
		return errors.Join(pass(ctx, e, v), err)
	}
}

// process returns a run of a job with no memory. Unless writes is 0 it dies on that write, which the
// forge may or may not have carried out.
func (s *storm) process(work job, writes int32) func() {
	proxy, fault := s.Server.NewProxy(s.t), []giteatest.Fault{giteatest.Refuse, giteatest.LoseReply}[s.IntN(2)]
	return func() {
		ctx, die := context.WithCancel(s.t.Context())
		defer die()
		var seen atomic.Int32
		proxy.SetFaults(func(r *http.Request) giteatest.Fault {
			if writes > 0 && seen.Load() >= writes {
				die()
				return giteatest.Refuse
			}
			if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "git-upload-pack") && seen.Add(1) == writes {
				s.crashes.Add(1)
				return fault
			}
			return giteatest.Pass
		})
		v, err := view.NewReader(giteatest.NewClient(proxy.URL, s.Server.Token(giteatest.Bot))).Open(ctx, s.Name)
		if err == nil {
			err = work(ctx, s.engine(), v)
		}
		if _, refused := errors.AsType[*change.Refusal](err); err != nil && !refused && (writes == 0 || seen.Load() < writes) {
			s.t.Errorf("a process that met no fault failed: %v", err)
		}
	}
}

func (s *storm) engine() *waves.Engine {
	return waves.New(waves.Options{Now: func() time.Time { return time.Now().Add(s.ahead) }})
}

func (s *storm) open() []waves.Row {
	return giteatest.Must(s.engine().Board(s.t.Context(), s.View(giteatest.Reader)))(s.t).Waves
}

// land pushes a commit that closes these waves' issues.
func (s *storm) land(rows ...waves.Row) {
	for _, row := range rows {
		s.Git("commit", "--allow-empty", "-m", fmt.Sprint("Fixes #", row.Issue))
	}
	s.Push()
}

func (s *storm) event() job {
	paths := []string{"a/", "a/x.go", "a/**/*.go", "b/", "b/y/", "c/", "d/", "e/", "go.mod"}
	open := s.open()
	if len(open) < 3 || s.IntN(3) == 0 {
		body := fmt.Sprintf("### Objective\nWork.\n### Scope\n%s, %s\n### Verification\n- It works",
			paths[s.IntN(len(paths))], paths[s.IntN(len(paths)-1)])
		return command(s.NewIssue(giteatest.Maintainer, "Work", body), "dispatch", fmt.Sprint("priority=", s.IntN(2)))
	}
	switch row, kind := open[s.IntN(len(open))], s.IntN(4); {
	case kind == 0:
		return command(row.Issue, "cancel")
	case row.Phase != contract.Building && kind == 1:
		return command(row.Issue, "hold")
	case row.Phase != contract.Building:
		return command(row.Issue, "dispatch")
	case kind == 1:
		s.land(row)
		return pass
	default:
		return giveUp(row.Issue)
	}
}

func TestRandomEventsRacesAndCrashesKeepTheRules(t *testing.T) {
	s := &storm{Repo: giteatest.Shared(t).NewRepo(t), Rand: rand.New(rand.NewPCG(*chaosSeed, 6)), t: t}
	s.Commit("Start", ".landfall.yml", chaosConfig, ".gitea/workflows/wave.yml",
		"on:\n  workflow_dispatch:\n    inputs: {wave: {}, attempt: {}}\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n")
	s.Push()
	for range 12 {
		var racers sync.WaitGroup
		for _, run := range []func(){s.process(s.event(), s.Int32N(8)), s.process(pass, s.Int32N(4))} {
			racers.Go(run)
		}
		racers.Wait()
	}

	// In the calm, each round lands all that builds, and must start another until none is left.
	for _, row := range s.open() {
		if row.Held {
			s.process(command(row.Issue, "hold", "cancel"), 0)()
		}
	}
	s.ahead = 3 * time.Hour // the runs of cancelled waves time out
	for s.process(pass, 0)(); len(s.open()) > 0; s.process(pass, 0)() {
		building := slices.DeleteFunc(s.open(), func(row waves.Row) bool { return row.Phase != contract.Building })
		if len(building) == 0 || t.Failed() {
			t.Fatalf("nothing builds, and these are open: %+v", s.open())
		}
		s.land(building...)
	}
	if starts := s.audit(); starts < 2 || s.crashes.Load() == 0 {
		t.Errorf("the storm was too mild to show anything: %d starts, %d crashes", starts, s.crashes.Load())
	}
}

// audit checks every state that the ledger has been in, and counts the starts.
func (s *storm) audit() (starts int) {
	s.Git("fetch", "--quiet", "origin", "landfall/ledger")
	attempts := map[int]int{}
	for commit := range strings.FieldsSeq(s.Git("rev-list", "--reverse", "FETCH_HEAD")) {
		var holders []*contract.Contract
		free := map[string]int{"cloud": 2, "team": 1}
		for path := range strings.FieldsSeq(s.Git("ls-tree", "--name-only", commit, "contracts/")) {
			c := &contract.Contract{}
			if err := json.Unmarshal([]byte(s.Git("show", commit+":"+path)), c); err != nil {
				s.t.Fatal(err)
			}
			w := c.Wave()
			running := slices.DeleteFunc(slices.Clone(w.Attempts), func(a contract.Attempt) bool { return a.Outcome != "" })
			added := len(w.Attempts) - attempts[w.Issue]
			if added < 0 || added > 1 || len(running) > 1 || (len(running) == 1) != (c.Phase == contract.Building) {
				s.t.Fatalf("in %s wave %d is %s with the attempts %+v", commit, w.Issue, c.Phase, w.Attempts)
			}
			if attempts[w.Issue], starts = len(w.Attempts), starts+added; len(running) == 1 {
				if free[running[0].Route]--; free[running[0].Route] < 0 {
					s.t.Fatalf("in %s the route %s is over its cap", commit, running[0].Route)
				}
			}
			if !c.Phase.HoldsLocks() {
				continue
			}
			if slices.ContainsFunc(holders, func(other *contract.Contract) bool { return collide(c.Identities.Scope, other.Identities.Scope) }) {
				s.t.Fatalf("in %s wave %d runs on another's files", commit, w.Issue)
			}
			holders = append(holders, c)
		}
	}
	return starts
}

// collide tries files, and so does not lean on the overlap test that the scheduler uses.
func collide(a, b []string) bool {
	files := []string{"a/x.go", "a/z/w.go", "a/x.md", "b/x", "b/y/x", "c/x", "d/x", "e/x"}
	return slices.Contains(slices.Concat(a, b), "go.mod") || len(scope.NewSet(a...).Filter(scope.NewSet(b...).Filter(files))) > 0
}
