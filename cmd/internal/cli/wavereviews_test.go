//go:build unix

package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const autoLandConfig = unitProof + "waves: {land: auto, routes: [{name: mine, agent: command, run: sh agent.sh}]}\n"

// build lets the bot start a wave's next attempt, and runs it. It returns the head that the attempt leaves.
func (d *agentRepo) build(issue int) string {
	d.t.Helper()
	return d.attempt(issue, 0)
}

func (d *agentRepo) attempt(issue, exit int) string {
	d.t.Helper()
	d.pass()
	d.runAttempt(issue).Want(d.t, exit)
	return d.Ref(fmt.Sprint("refs/heads/wave/", issue))
}

// reportCheck posts a check as a CI outside the forge would.
func (d *agentRepo) reportCheck(sha, name string, state forge.State, description string) {
	d.t.Helper()
	err := d.As(giteatest.Maintainer).SetStatus(d.t.Context(), sha, forge.Status{Context: name, State: state, Description: description})
	if err != nil {
		d.t.Fatal(err)
	}
}

// passUntil makes passes, with no event, until a wave has a phase.
func (d *agentRepo) passUntil(issue int, phase string) {
	d.t.Helper()
	giteatest.Await(d.t, fmt.Sprintf("wave %d is %s", issue, phase), func() bool {
		d.pass()
		time.Sleep(300 * time.Millisecond)
		return d.Issue(issue).HasLabel("wave/" + phase)
	})
}

func onLine(line int, text string) giteatest.LineComment {
	return giteatest.LineComment{Path: "src/a/a.txt", Line: line, Body: text}
}

func TestAQuestionCostsNothingAndAFirstTryLeavesThreeComments(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, strings.Replace(autoLandConfig, "land: auto", "land: auto, protected: [deploy/]", 1))
	asking := d.order("src/a/", "/dispatch", `
case $TURN in
1) echo half >src/a/a.txt; result '{"question": "LRU or FIFO, @reader?"}' ;;
2) result '{"paths": ["README.md", "deploy/app.yml"], "question": "They name the cache."}' ;;
3) mkdir deploy; echo LRU | tee README.md >deploy/app.yml ;;
esac`)
	plain := d.order("src/b/", "/dispatch", `echo new >src/b/b.txt; result '{"summary": "Renewed it"}'`)
	d.attempt(asking, 1)
	d.build(plain) // in the lane that the question has freed
	d.passUntil(plain, "landed")
	d.pass()
	if comments := giteatest.Must(d.As(giteatest.Bot).Comments(t.Context(), plain))(t); len(comments) != 1+3 {
		t.Errorf("a first try left %d comments beside its command:\n%s", len(comments)-1, d.said(plain))
	}
	d.lacks(d.said(plain), "SOLO", "minted", "generation", "@maintainer")
	d.equal("its branch", d.Ref(fmt.Sprint("refs/heads/wave/", plain)), "")

	digest := d.wave(giteatest.Reader, "report", 0, "--since", "1h").Want(t, 0).Stdout
	needs, _, _ := strings.Cut(digest, "**Waves")
	d.holds(needs, "### Needs you", "The agent asks: `LRU or FIFO, @reader?`. To move it: `/answer TEXT`.")
	d.holds(d.said(asking), "@maintainer This wave is blocked (`question`)", "LRU or FIFO")
	d.Say(giteatest.Maintainer, asking, "/answer LRU.\n\nKeep it small.")
	d.attempt(asking, 1)
	d.pass()
	d.holds(d.ask(giteatest.Maintainer, asking, "/grant"), "a protected path must be named", "/grant README.md deploy/app.yml")
	d.Say(giteatest.Maintainer, asking, "/grant README.md deploy/app.yml")
	d.build(asking)
	d.holds(d.readScratch("brief.%d.3", asking), "LRU or FIFO", "LRU.\n\nKeep it small.", "They name the cache.", "added to the scope")
	d.passUntil(asking, "landed")
	landed := d.want(asking, "landed").Ext.Wave
	d.equal("spent, amended and mentioned", fmt.Sprint(landed.Spent, landed.Amendments, strings.Count(d.said(asking), "@maintainer")),
		"0 [{maintainer}] 2")
	d.equal("its work", d.fileAt("master", "src/a/a.txt")+d.fileAt("master", "deploy/app.yml"), "half\nLRU\n")
}
