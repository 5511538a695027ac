//go:build soak

package soak

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"landfall/internal/giteatest"
)

const lanes = 3

// areas are the waves' scopes. The first holds the next two.
func areas() []string { return []string{"api/", "api/v1/", "api/v2/", "cli/", "docs/", "web/"} }

// stage is whose move it is.
type stage int

const (
	due      stage = iota // the bot owes the wave a build
	building              // a run holds it
	asking                // its question is open
	finished              // its work is on its branch
	over                  // its work is on master
)

// plot is what has yet to happen to a wave, in this order.
type plot struct {
	asks bool
	// direct has the worker push straight to master, and so ends the plot.
	direct bool
	// heckled has an outsider answer its question, and reject its work.
	heckled    bool
	breaks     bool
	rejections int
}

// wave is what the model knows of one.
type wave struct {
	number int
	area   string
	stage  stage
	plot   plot
	// job is the run that holds it now, if one does.
	job *giteatest.Job
	// pull is 0 until it has been looked up.
	pull int

	// heard holds the writers' answers and reviews, which each later brief must have once.
	heard []string
	// mentions counts, by login, the waits that a person must be told of.
	mentions map[string]int
	// rejections holds the ids of those that stand, by login, and lifted is when the last one went.
	rejections map[string]int64
	lifted     time.Time
	checks     checks
	// spent counts its corrections for a red check.
	spent int
}

func (wv *wave) branch() string { return fmt.Sprint("wave/", wv.number) }

func (w *world) wavesThat(fit func(*wave) bool) []*wave {
	return slices.DeleteFunc(slices.Clone(w.waves), func(wv *wave) bool { return !fit(wv) })
}

func (w *world) openWaves() []*wave {
	return w.wavesThat(func(wv *wave) bool { return wv.stage != over })
}

func (w *world) dispatch() {
	oneIn := func(n int) bool { return w.dice.below(n) == 0 }
	area := pick(w.dice, areas())
	p := plot{asks: oneIn(4), direct: oneIn(3), heckled: oneIn(3), breaks: oneIn(3), rejections: pick(w.dice, []int{0, 0, 0, 0, 0, 1, 1, 2})}
	if len(w.openWaves()) >= 2*lanes {
		w.work()
		return
	}
	w.startWave(area, p)
}

func (w *world) startWave(area string, p plot) {
	wv := &wave{area: area, plot: p, mentions: map[string]int{}, rejections: map[string]int64{}, checks: checks{heads: map[string]*verdict{}}}
	wv.number = w.NewIssue(giteatest.Maintainer, "A wave", "### Objective\nImprove it.\n### Scope\n- "+area+"\n### Verification\n- It works\n")
	w.waves = append(w.waves, wv)
	w.commands = append(w.commands, w.Say(giteatest.Member, wv.number, "/dispatch"))
}

func (w *world) move(wv *wave, to stage) {
	wv.stage = to
	w.count.moves.Add(1)
}

// work lets the runner take what waits, and one worker finish.
func (w *world) work() {
	for job := w.runner.Take(); job != nil; job = w.runner.Take() {
		number, _ := strconv.Atoi(job.Input("wave"))
		w.claim(w.waves[slices.IndexFunc(w.waves, func(wv *wave) bool { return wv.number == number })], job)
	}
	if busy := w.wavesThat(func(wv *wave) bool { return wv.stage == building }); len(busy) > 0 {
		w.finish(pick(w.timing, busy))
	}
}

func (w *world) claim(wv *wave, job *giteatest.Job) {
	file := filepath.Join(w.Dir, ".git", "brief")
	out, claimed := w.worker(job, "claim", "--json", "--brief", file)
	if !claimed {
		job.End("failure")
		return
	}
	var given struct{ Task string }
	if err := json.Unmarshal([]byte(out), &given); err != nil {
		w.t.Fatalf("the claim of wave #%d printed %s: %v", wv.number, out, err)
	}
	if given.Task == "prove" {
		w.mergeBase(wv, job)
		return
	}
	w.dropCancelled(wv)
	w.checkBuild(wv, string(giteatest.Must(os.ReadFile(file))(w.t)))
	wv.job = job
	w.move(wv, building)
}

// checkBuild holds a build that has just been claimed to the model: something has called for it, and its brief says what.
func (w *world) checkBuild(wv *wave, brief string) {
	told := wv.heard
	if wv.checks.broken {
		told = append(slices.Clone(told), failureText)
		wv.checks.broken = false
		wv.spent++
		w.count.corrections.Add(1)
	} else if wv.stage != due {
		w.t.Errorf("%s: nothing has called for this build of wave #%d: %s", w.Name, wv.number, w.story(wv.number))
	}
	for _, text := range told {
		if n := strings.Count(brief, text); n != 1 {
			w.t.Errorf("%s: the brief of wave #%d has %q %d times:\n%s", w.Name, wv.number, text, n, brief)
		}
	}
	if strings.Contains(brief, outsiderText) {
		w.t.Errorf("%s: the brief of wave #%d has an outsider's words:\n%s", w.Name, wv.number, brief)
	}
}

// finish asks, or pushes straight to master, or else to the wave's branch for the bot to merge.
func (w *world) finish(wv *wave) {
	if w.dropCancelled(wv) {
		return
	}
	file, content := fmt.Sprint(wv.area, "wave-", wv.number), "attempt "+wv.job.Input("attempt")
	switch {
	case wv.plot.asks:
		if !w.report(wv, "ask", "LRU or FIFO?") {
			return
		}
		wv.plot.asks = false
		wv.mentions[giteatest.Member]++
		w.move(wv, asking)
	case wv.plot.direct:
		w.Git("checkout", "--quiet", "master")
		w.Commit(fmt.Sprint("Improve it\n\nFixes #", wv.number), file, content)
		w.push("master")
		w.move(wv, over)
	default:
		w.checkOut(wv)
		w.Commit("Improve it", file, content)
		wv.checks.seen = time.Now()
		w.push(wv.branch())
		w.startCheck(wv, w.Head())
		if !w.report(wv, "finish") {
			return
		}
		w.move(wv, finished)
	}
	wv.job.End("success")
	wv.job = nil
}

func (w *world) checkOut(wv *wave) {
	w.Git("fetch", "--quiet", "origin", wv.branch())
	w.Git("checkout", "--quiet", "-B", wv.branch(), "FETCH_HEAD")
}

// mergeBase is the run that the bot starts when it is refused the update of a pull request. The wave may move on meanwhile.
func (w *world) mergeBase(wv *wave, job *giteatest.Job) {
	w.checkOut(wv)
	w.Git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "master")
	w.Push()
	if out, done := w.worker(job, "finish"); !done {
		w.t.Logf("%s: the run that merged master into wave #%d was told: %s", w.Name, wv.number, out)
	}
	job.End("success")
}

// report ends a worker's attempt, unless its run has been cancelled.
func (w *world) report(wv *wave, command string, args ...string) bool {
	out, done := w.worker(wv.job, command, args...)
	if !done && !w.dropCancelled(wv) {
		w.t.Fatalf("%s: wave #%d could not %s: %s: %s", w.Name, wv.number, command, out, w.story(wv.number))
	}
	return done
}

// dropCancelled stops a wave's run if Gitea has cancelled it, as it does one that begins just as the bot
// sends a dispatch again. The ledger must then show no attempt spent.
func (w *world) dropCancelled(wv *wave) bool {
	if wv.job == nil || !wv.job.Cancelled() {
		return false
	}
	w.t.Logf("%s: run %s of wave #%d was cancelled", w.Name, wv.job.RunNumber, wv.number)
	wv.job = nil
	w.move(wv, due)
	return true
}

func (w *world) worker(job *giteatest.Job, command string, args ...string) (string, bool) {
	env := append(w.Env(giteatest.Bot), "LANDFALL_TOKEN="+job.Token, "GITHUB_RUN_ID="+job.RunID, "GITHUB_RUN_NUMBER="+job.RunNumber)
	args = append([]string{"wave", command, job.Input("wave"), "--attempt", job.Input("attempt")}, args...)
	return w.try(env, giteatest.Binary(w.t, "landfall-action"), args...)
}
