//go:build real && unix

package cli_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestATrainLandsInTheRepositorysMergeStyle(t *testing.T) {
	t.Parallel()
	// The second proof passes only at its second try on the train.
	const flaky = "proofs:\n  unit: {retries: 1, run: '! test -e src/a/new -a -e src/b/new || ! mkdir \"$SCRATCH/tried\"'}\n"
	for style, commits := range map[string]string{"merge": "5", "rebase": "3"} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			s := newTrainRepo(t, flaky+trainConfig)
			s.mergeStyle(style)
			s.build("a", "b")
			s.drain()
			s.wantProofs(1)
			s.wantArrived(1, 1, 2)
			s.equal("the base's commits", s.Git("rev-list", "--count", "origin/master"), commits)
			s.holds(s.report(2), "1 flaky", "through [pull request")
		})
	}
}

func TestWithNoPullRequestsATrainIsFastForwardedAndDropsNoCommit(t *testing.T) {
	t.Parallel()
	s := newTrainRepo(t, unitProof+trainConfig)
	s.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_pull_requests": false}, nil)
	s.build("a", "b")
	s.proveNext()
	s.Git("commit", "--quiet", "--allow-empty", "--message", "Change no file")
	s.Push()
	s.drain()
	s.wantProofs(2)
	s.wantArrived(1, 1, 2)
	s.equal("the base", s.Ref("refs/heads/master"), s.Ref("refs/landfall/trains/1"))
	s.holds(s.Git("log", "--format=%s", "origin/master"), "Change no file")
	s.settled()
}

func TestABaseThatWantsBranchesUpToDateGetsThemOneAtATime(t *testing.T) {
	t.Parallel()
	for name, demand := range map[string]func(*trainRepo){
		"by its protection": func(s *trainRepo) {
			s.RequireChecks("master", []string{"landfall/proof/unit"}, giteatest.JSON{"block_on_outdated_branch": true})
		},
		"by its merge style": func(s *trainRepo) { s.mergeStyle("fast-forward-only") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newTrainRepo(t, unitProof+trainConfig)
			demand(s)
			s.build("a", "b")
			s.proveNext()
			s.proveNext()
			s.holds(s.board()[0].WaitingFor, "one at a time, since master takes only branches that contain its tip")
			s.drain()
			s.wantProofs(2)
			s.wantVerified(1, "with no other wave")
			s.wantVerified(2, "It rode no train, since its base takes only branches that contain its tip")
		})
	}
}

func TestAWaveThatBreaksAnothersProofGoesBackUntilThatPasses(t *testing.T) {
	t.Parallel()
	s := newTrainRepo(t, unitProof+"  pair: {run: '! grep -s clash src/b/new'}\n"+trainConfig)
	s.add("a", "", "- proof:pair")
	s.add("b", "[ $TURN = 3 ] || echo clash $TURN >src/b/new")
	s.build("c")
	s.drain()
	s.wantProofs(3) // all three; none for the first, which contains the base; the culprit; the last
	s.wantVerified(1)
	s.wantArrived(3, 3)
	s.equal("the comments on the wave that led the failed train", fmt.Sprint(s.Issue(1).Comments), "4") // its command, and the usual three
	s.runAttempt(2).Want(t, 0)
	s.holds(s.readScratch("brief.2.2"), "these proofs failed: pair", "have landed meanwhile: #1", "! grep -s clash src/b/new", "clash 1")

	s.drain() // its own proofs pass, on a head that contains the base
	s.equal("the attempts that it has spent", fmt.Sprint(s.want(2, "building").Ext.Wave.Spent), "2")
	s.runAttempt(2).Want(t, 0)
	s.drain()
	s.wantArrived(2, 2)
}

func TestAConflictTakesOnlyItsWaveOutOfATrain(t *testing.T) {
	t.Parallel()
	s := newTrainRepo(t, unitProof+trainConfig)
	s.build("a", "b", "c")
	s.Commit("Get in the way", "src/a/new", "a person's\n")
	s.Push()
	s.drain()
	s.wantProofs(1)
	s.wantArrived(1, 2, 3)
	s.want(1, "building")
	s.holds(s.said(1), "conflicts with master in src/a/new")
}

func TestAPushBetweenATrainsMergesLeavesNothingVerifiedUntilTheRestIsProved(t *testing.T) {
	t.Parallel()
	s := newTrainRepo(t, unitProof+trainConfig)
	s.build("a", "b", "c")
	s.afterMerge(2, func() {
		s.API(giteatest.Maintainer, http.MethodPost, "/contents/pushed.txt", giteatest.JSON{
			"message": "Push meanwhile", "content": base64.StdEncoding.EncodeToString([]byte("a person's\n")),
		}, nil)
	})
	s.proveNext()
	s.proveNext()
	s.wantVerified(1, "with no other wave") // its own head was the tree that landed
	s.holds(s.report(2)+strings.Join(s.Issue(2).Labels, " "), "landed, unverified", "the tree that landed is not proved", "wave/unverified")
	s.want(3, "review")
	s.drain()
	s.wantProofs(2)
	s.wantArrived(3, 2, 3)
}

func TestAProofThatAnOutageBreaksBlamesNoWaveAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	s := newTrainRepo(t, "proofs:\n  unit: {run: '! grep -s down \"$SCRATCH/service\"'}\n"+strings.Replace(trainConfig, "false", "true", 1))
	s.Commit("Move on", "README.md", "More\n")
	s.build("a", "b")
	s.Push()
	s.writeScratch("service", "down")
	s.drain()
	for _, row := range s.board() {
		s.equal("what a wave needs", row.Needs.Why, "red_base")
		s.equal("the attempts that it has spent", fmt.Sprint(s.want(row.Issue, "review").Ext.Wave.Spent), "0")
	}
	s.writeScratch("service", "up")
	s.ahead = time.Hour
	s.drain()
	s.wantProofs(2)
	s.wantArrived(1, 1, 2)
}

func TestAWorkerProvesATrainAndFindsTheWaveThatBreaksIt(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, `
proofs:
  unit: {run: '! test -e src/b/new -a -e src/c/new'}
waves: {land: auto, train: 8, attempts: 1, routes: [{name: mine, agent: command, run: sh agent.sh, lanes: 3}]}
`)
	var issues []int
	for _, folder := range []string{"src/a/", "src/b/", "src/c/"} {
		issues = append(issues, d.order(folder, "/dispatch", "touch "+folder+"new"))
	}
	d.pass()
	for _, issue := range issues { // with no pass between them, so that all are ready together
		d.runAttempt(issue).Want(t, 0, "has finished")
	}
	printed := d.workUntilIdle()
	d.holds(printed.Stderr, "proving the train")
	d.want(issues[0], "landed")
	rows := d.rows()
	if len(rows) != 1 {
		t.Fatalf("of two waves that break together, one should be left: %+v", rows)
	}
	for culprit := range rows {
		d.want(culprit, "blocked")
		d.holds(d.said(culprit), "proof:unit failed")
	}
}

func TestATrainWaitsForRequiredChecksAndSurvivesAKillBetweenItsMerges(t *testing.T) {
	t.Parallel()
	s := newTrainRepo(t, unitProof+trainConfig)
	s.mergeStyle("squash")
	s.RequireChecks("master", []string{"ci/test", "landfall/*"})
	s.build("a", "b", "c")
	s.pass()
	s.holds(s.board()[0].WaitingFor, "ci/test")
	for _, issue := range s.issues {
		err := s.As(giteatest.Member).SetStatus(t.Context(), s.pullOf(issue).HeadSHA, forge.Status{Context: "ci/test", State: forge.Success})
		if err != nil {
			t.Fatal(err)
		}
	}
	s.restart() // so that it looks at all three at once
	s.pass()
	s.wave(giteatest.Reader, "list", 0).Want(t, 0, "its train, in which #1, #2, #3 are proved together")
	rows := s.board()
	s.equal("the last wave's train", fmt.Sprint(rows[2].Train), "&{master [1 2 3]  []}")
	s.prove(rows)

	binary := giteatest.Binary(t, "landfall")
	alive, kill := context.WithCancel(t.Context())
	defer kill()
	dead := make(chan struct{})
	s.afterMerge(2, func() {
		kill()
		<-dead
	})
	giteatest.Await(t, "the bot was killed", func() bool {
		tick := exec.CommandContext(alive, binary, "wave", "tick")
		tick.Env = append(s.Env(giteatest.Bot), "LANDFALL_URL="+s.proxy.URL)
		_ = tick.Run() // it ends by itself only if Gitea puts a merge off
		return alive.Err() != nil
	})
	close(dead)
	s.holds(s.board()[1].WaitingFor, "its turn in the train of #1, #2, #3, which is proved on")
	s.wave(giteatest.Reader, "report", 1, "--dry-run").Want(t, 0, "landed, unverified", "the tree that landed is not proved")

	s.restart()
	s.drain()
	s.wantProofs(1)
	s.wantArrived(1, 1, 2, 3)
	s.equal("the base's commits", s.Git("rev-list", "--count", "origin/master"), "4")
	s.settled()
	s.idles()
}
