//go:build soak

package soak

import (
	"fmt"
	"slices"
	"strconv"

	"landfall/internal/giteatest"
)

const lanes = 3

// areas are the waves' scopes. The first holds the next two.
func areas() []string { return []string{"api/", "api/v1/", "api/v2/", "cli/", "docs/", "web/"} }

// wave is what the model knows of one.
type wave struct {
	number int
	area   string
	// claims counts the runs that were allowed to work on it, less those that Gitea then cancelled.
	claims int
	// job is the run that holds it now, if one does.
	job *giteatest.Job
}

func (w *world) dispatch() {
	if len(slices.DeleteFunc(slices.Clone(w.waves), func(wv *wave) bool { return wv.claims > 0 })) >= 2*lanes {
		w.work()
		return
	}
	wv := &wave{area: pick(w.dice, areas())}
	wv.number = w.NewIssue(giteatest.Maintainer, "A wave", "### Objective\nImprove it.\n### Scope\n- "+wv.area+"\n### Verification\n- It works\n")
	w.waves = append(w.waves, wv)
	w.commands = append(w.commands, w.Say(giteatest.Member, wv.number, "/dispatch"))
}

// work lets the runner take what waits, and one worker finish.
func (w *world) work() {
	for job := w.runner.Take(); job != nil; job = w.runner.Take() {
		number, _ := strconv.Atoi(job.Input("wave"))
		wv := w.waves[slices.IndexFunc(w.waves, func(wv *wave) bool { return wv.number == number })]
		if _, claimed := w.worker(job, "claim"); !claimed {
			job.End("failure")
			continue
		}
		w.dropCancelled(wv)
		wv.job, wv.claims = job, wv.claims+1
	}
	if busy := slices.DeleteFunc(slices.Clone(w.waves), func(wv *wave) bool { return wv.job == nil }); len(busy) > 0 {
		w.finish(pick(w.dice, busy))
	}
}

// finish pushes straight to master, or else to the wave's branch for the bot to merge.
func (w *world) finish(wv *wave) {
	if w.dropCancelled(wv) {
		return
	}
	file, branch := fmt.Sprint(wv.area, "wave-", wv.number), fmt.Sprint("wave/", wv.number)
	if w.dice.below(2) == 0 {
		w.Git("checkout", "--quiet", "master")
		w.Commit(fmt.Sprint("Improve it\n\nFixes #", wv.number), file, "done")
		w.push("master")
	} else {
		w.Git("fetch", "--quiet", "origin", branch)
		w.Git("checkout", "--quiet", "-B", branch, "FETCH_HEAD")
		w.Commit("Improve it", file, "done")
		w.push(branch)
		if out, finished := w.worker(wv.job, "finish"); !finished {
			if w.dropCancelled(wv) {
				return
			}
			w.t.Errorf("wave %d could not finish: %s", wv.number, out)
		}
	}
	wv.job.End("success")
	wv.job = nil
}

// dropCancelled stops a wave's run if Gitea has cancelled it, as it does one that begins just as the bot
// sends a dispatch again. The ledger must then show no attempt spent.
func (w *world) dropCancelled(wv *wave) bool {
	if wv.job == nil || !wv.job.Cancelled() {
		return false
	}
	w.t.Logf("%s: run %s of wave #%d was cancelled", w.Name, wv.job.RunNumber, wv.number)
	wv.job, wv.claims = nil, wv.claims-1
	return true
}

func (w *world) worker(job *giteatest.Job, command string) (string, bool) {
	env := append(w.Env(giteatest.Bot), "LANDFALL_TOKEN="+job.Token, "GITHUB_RUN_ID="+job.RunID, "GITHUB_RUN_NUMBER="+job.RunNumber)
	return w.try(env, giteatest.Binary(w.t, "landfall-action"), "wave", command, job.Input("wave"), "--attempt", job.Input("attempt"))
}
