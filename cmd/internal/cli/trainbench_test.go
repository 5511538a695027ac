//go:build unix

package cli_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"landfall/bot"
	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
)

const (
	// The sixth wave breaks the proof once the base has the file "trap".
	railwayConfig = `proofs:
  unit: {run: 'sleep "$PROOF_SECONDS"; ! test -e trap -a -e src/6.txt'}
waves:
  land: auto
  train: %d
  attempts: 1
  baseline_proof: false
  routes: [{name: ci, agent: command, run: sh agent.sh, workflow: wave.yml, lanes: 16}]
`
	railwayAgent = `echo work >"src/$(git branch --show-current | cut -d/ -f2).txt"`
	railwayCI    = "on: {pull_request: {}, push: {branches: [master]}}\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n"
	railwayPoll  = 250 * time.Millisecond
)

// railway is a repository with CI of its own, whose waves are all ready to land. Its runner takes Gitea's real jobs, any
// number at once: `wave run` serves those of the waves, and those of CI pass at once.
type railway struct {
	*giteatest.Repo
	b      *testing.B
	train  int
	bot    *bot.Bot
	runner *giteatest.Runner
	// proof is how long one takes, and open holds the waves that are neither closed nor blocked.
	proof time.Duration
	open  []int

	running                         int
	ended                           chan func()
	waveJobs, ciJobs, waves, landed int
	took                            time.Duration
}

func newRailway(b *testing.B, train, waves int) *railway {
	r := &railway{Repo: giteatest.Shared(b).NewRepo(b), b: b, train: train, waves: waves, ended: make(chan func(), 100)}
	r.Commit("Start", ".landfall.yml", fmt.Sprintf(railwayConfig, train), "agent.sh", railwayAgent, "src/0.txt", "",
		".gitea/workflows/wave.yml", bareWorkflow, ".gitea/workflows/ci.yml", railwayCI)
	r.Push()
	r.bot, r.runner = bot.New(r.Server.Client(giteatest.Bot), bot.Options{}), r.NewRunner()
	r.pass()
	for i := range waves {
		issue := r.NewIssue(giteatest.Maintainer, "Work", needText(fmt.Sprintf("src/%d.txt", i+1)))
		r.Say(giteatest.Maintainer, issue, "/dispatch")
		r.open = append(r.open, issue)
	}
	r.pass()
	r.serveUntil(func() bool { return r.waveJobs == waves })
	// This pass opens the pull requests, and then waits for their checks. A head may get a second run.
	r.pass()
	r.serveUntil(func() bool { return r.ciJobs > waves })
	return r
}

func (r *railway) pass() { giteatest.Must(r.bot.Handle(r.b.Context(), r.Name))(r.b) }

// serve ends the jobs that are done, and starts those that wait.
func (r *railway) serve() {
	for len(r.ended) > 0 {
		(<-r.ended)()
		r.running--
	}
	for job := r.runner.Take(); job != nil; job = r.runner.Take() {
		if job.EventName != "workflow_dispatch" {
			r.ciJobs++
			job.End("success")
			continue
		}
		r.waveJobs++
		r.running++
		dir := r.b.TempDir()
		env := append(r.Env(giteatest.Bot), "LANDFALL_TOKEN="+job.Token, "GITHUB_ACTIONS=true", "GITHUB_RUN_ID="+job.RunID,
			"GITHUB_RUN_NUMBER="+job.RunNumber, "LANDFALL_WAVE="+job.Input("wave"), "LANDFALL_ATTEMPT="+job.Input("attempt"),
			"RUNNER_TEMP="+dir, "HOME="+dir, "PATH="+os.Getenv("PATH"), fmt.Sprint("PROOF_SECONDS=", r.proof.Seconds()))
		go func() {
			result := "success"
			if clitest.Run(r.b, dir, env, "wave", "run").Code != 0 {
				result = "failure"
			}
			r.ended <- func() { job.End(result) }
		}()
	}
}

func (r *railway) serveUntil(done func() bool) {
	awaitLong(r.b, func() bool {
		r.serve()
		return r.running == 0 && done()
	})
}

// awaitLong has more patience than giteatest.Await, since sixteen waves take minutes to land one at a time.
func awaitLong(b *testing.B, holds func() bool) {
	for deadline := time.Now().Add(45 * time.Minute); !holds(); time.Sleep(railwayPoll) {
		if time.Now().After(deadline) {
			b.Fatal("the waves have stopped moving")
		}
	}
}

// step reports whether all waves have landed or are blocked, and notes when that came about.
func (r *railway) step(began time.Time) bool {
	r.serve()
	for len(r.open) > 0 {
		issue := r.Issue(r.open[0])
		if issue.Open && !issue.HasLabel("wave/blocked") {
			return false
		}
		if !issue.Open {
			r.landed++
		}
		r.open, r.took = r.open[1:], time.Since(began)
	}
	return r.running == 0
}

// landAll runs the bots of some railways side by side, until their waves have landed.
func landAll(b *testing.B, railways ...*railway) {
	ctx, stop := context.WithCancel(b.Context())
	var bots sync.WaitGroup
	defer bots.Wait()
	defer stop()
	began := time.Now()
	for _, r := range railways {
		r.bot = bot.New(r.Server.Client(giteatest.Bot), bot.Options{}) // with no memory, it sees all the checks in one pass
		bots.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(2 * railwayPoll) {
				if _, err := r.bot.Handle(ctx, r.Name); err != nil && ctx.Err() == nil {
					b.Log(err)
				}
			}
		})
	}
	left := slices.Clone(railways)
	awaitLong(b, func() bool {
		left = slices.DeleteFunc(left, func(r *railway) bool { return r.step(began) })
		return len(left) == 0
	})
}

// report gives the proving runs that followed the builds, and all jobs from the first push on.
func (r *railway) report(landed int) {
	r.serve()
	if r.landed != landed {
		r.b.Errorf("%d waves have landed with train: %d, want %d", r.landed, r.train, landed)
	}
	r.b.ReportMetric(float64(r.waveJobs-r.waves), fmt.Sprint("proving-runs/train=", r.train))
	r.b.ReportMetric(float64(r.waveJobs+r.ciJobs), fmt.Sprint("all-jobs/train=", r.train))
	r.b.ReportMetric(0, "ns/op")
}

// The goals are 1 proving run, and with a culprit at most 10.
func BenchmarkTrainOfEightWaves(b *testing.B) {
	for culprits := range 2 {
		b.Run(fmt.Sprint("culprits=", culprits), func(b *testing.B) {
			giteatest.Shared(b).Stock = false // this one only counts
			both := []*railway{newRailway(b, 8, 8), newRailway(b, 1, 8)}
			for _, r := range both {
				if culprits > 0 {
					r.Commit("Lay a trap", "trap", "")
					r.Push()
				}
			}
			landAll(b, both...)
			for _, r := range both {
				r.report(8 - culprits)
			}
		})
	}
}

// The goal is 4 times sooner.
func BenchmarkTrainWithATwentySecondProof(b *testing.B) {
	giteatest.Shared(b).Stock = true
	both := []*railway{newRailway(b, 8, 16), newRailway(b, 1, 16)}
	for _, r := range both {
		r.proof = 20 * time.Second
	}
	landAll(b, both...)
	for _, r := range both {
		r.report(16)
		b.ReportMetric(r.took.Seconds(), fmt.Sprint("landed-s/train=", r.train))
	}
	b.ReportMetric(float64(both[1].took)/float64(both[0].took), "times-sooner")
}
