//go:build real && unix

package cli_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestRedChecksAreTheWavesFaultUnlessTheBaseHasThemToo(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, autoLandConfig)
	onlyPeopleMerge := giteatest.JSON{"enable_merge_whitelist": true, "merge_whitelist_usernames": []string{giteatest.Maintainer}}
	d.RequireChecks("master", []string{"ci / test*"}, onlyPeopleMerge)
	base := d.Ref("refs/heads/master")
	d.reportCheck(base, "ci / test (push)", forge.Failure, "")
	d.reportCheck(base, "ci / spell (push)", forge.Failure, "")
	n := d.order("src/a/", "/dispatch", `echo "line $TURN" >>src/a/a.txt`)
	head := d.build(n)
	d.reportCheck(head, "ci / lint (pull_request)", forge.Failure, "line too long, with "+d.Server.Token(giteatest.Bot))
	d.reportCheck(head, "ci / spell (pull_request)", forge.Failure, "")
	head = d.build(n)
	d.holds(d.readScratch("brief.%d.2", n), "ci / lint: line too long")
	d.lacks(d.readScratch("brief.%d.2", n), "spell")

	d.reportCheck(head, "ci / lint (pull_request)", forge.Success, "")
	d.reportCheck(head, "ci / spell (pull_request)", forge.Failure, "")
	d.reportCheck(head, "ci / test (pull_request)", forge.Failure, "")
	d.pass()
	d.holds(d.said(n), "@maintainer This wave waits for its base `master` to be mended, which itself fails `ci / test`")

	d.reportCheck(base, "ci / test (push)", forge.Success, "") // both were run again
	d.reportCheck(head, "ci / test (pull_request)", forge.Success, "")
	d.passUntil(n, "blocked")
	d.holds(d.said(n), "@maintainer This wave is blocked (`cannot_land`)", "does not let the bot merge")
	clitest.Run(t, d.Dir, d.env(giteatest.Bot), "doctor").Want(t, 1, "landfall-bot may not merge into master")

	d.API(giteatest.Maintainer, "PATCH", "/branch_protections/master", giteatest.JSON{"enable_merge_whitelist": false}, nil)
	d.Say(giteatest.Maintainer, n, "/retry")
	d.passUntil(n, "landed")
	d.equal("its attempts", fmt.Sprint(d.attempts(n, "landed"), ", ", d.readScratch("turns.%d", n)), "failed finished, turn\nturn\n")
}

func TestWithNoWebhookALateRedCheckAndAReviewAreHeardWhereAPersonMerges(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, strings.Replace(autoLandConfig, "land: auto", "land: review", 1))
	n := d.order("src/a/", "/dispatch", `echo "line $TURN" >>src/a/a.txt`)
	d.workUntilIdle()
	pull := d.pullOf(n)
	d.idles()
	d.reportCheck(pull.HeadSHA, "ci", forge.Failure, "It is untidy")
	d.passUntil(n, "building")
	d.reportCheck(d.build(n), "ci", forge.Success, "")
	d.holds(d.readScratch("brief.%d.2", n), "ci: It is untidy")
	d.pass()
	d.ahead = time.Hour // it is polled no more
	d.idles()
	d.Review(giteatest.Maintainer, pull.Number, forge.CommentOnly, "/revise See the line.", onLine(2, "Name it better"))
	d.passUntil(n, "building")
	d.build(n)
	d.holds(d.readScratch("brief.%d.3", n), "See the line.", "Name it better")
}

func TestATrialMergeThatGiteaHasPutOffOrGivenUpIsStartedAnew(t *testing.T) {
	t.Parallel()
	const checking, mergeable, failed = 1, 2, 4 // Gitea's states of a pull request
	for name, state := range map[string]int{"put off": checking, "given up": failed} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newAgentRepo(t, autoLandConfig)
			n := d.order("src/a/", "/dispatch", "echo new >src/a/a.txt")
			d.pass()
			d.Say(giteatest.Maintainer, n, "/hold")
			d.build(n)
			d.pass()
			db := giteatest.Must(sql.Open("sqlite", "file:"+d.Server.DatabaseFile()+"?_pragma=busy_timeout(30000)"))(t)
			defer func() { _ = db.Close() }()
			giteatest.Await(t, "Gitea has tried the merge", func() bool {
				const update = `UPDATE pull_request SET status = ? WHERE status = ? AND base_repo_id = (SELECT id FROM repository WHERE name = ?)`
				result := giteatest.Must(db.ExecContext(t.Context(), update, state, mergeable, d.Name.Name))(t)
				return giteatest.Must(result.RowsAffected())(t) > 0
			})
			d.tell(giteatest.Maintainer, "/hold cancel", n)
			if state == failed {
				d.holds(d.said(n), "has not yet worked out whether it merges")
				d.ahead = 2 * time.Minute
			}
			d.passUntil(n, "landed")
			d.onto("master")
			if log := d.Git("log", "--format=%s"); strings.Contains(log, "Start CI") != (state == failed) {
				t.Errorf("only a trial that was given up needs an empty commit:\n%s", log)
			}
		})
	}
}

func TestDoctorSaysThatCIStepsAloneCannotLandOnAProtectedBase(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"waves:\n  land: auto\n"+fmt.Sprintf(workflowRoute, 1), ".gitea/workflows/wave.yml", bareWorkflow)
	run := func(args ...string) clitest.Result {
		return clitest.Run(t, h.Dir, h.Env(giteatest.Maintainer), args...)
	}
	run("init", "--workflow", "--action", h.Server.URL+"/tools/landfall@main").Want(t, 0)
	h.Commit("Run Landfall in CI")
	h.Push()
	h.RequireChecks("master", []string{"ci / test*"})
	run("doctor").Want(t, 1, "with CI steps alone, `land: auto` cannot land on master", "never report on a wave: ci / test*")
}

func TestTheBaseThatAWorkerMergesInIsNotTheWavesWork(t *testing.T) {
	t.Parallel()
	for name, pulls := range map[string]bool{"by a pull request": true, "by a push": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newAgentRepo(t, autoLandConfig)
			d.API(giteatest.Maintainer, "PATCH", "", giteatest.JSON{"has_pull_requests": pulls}, nil)
			n := d.order("src/a/", "/dispatch", `echo "line $TURN" >>src/a/a.txt; [ $TURN = 2 ] || result '{"question": "More?"}'`)
			d.attempt(n, 1)
			d.Commit("Other work", "src/b/b.txt", "other\n")
			d.Push()
			d.Say(giteatest.Maintainer, n, "/answer Yes")
			d.build(n)
			d.passUntil(n, "landed")
			d.holds(d.said(n), "landed, verified: 1 passed; 1 file changed, within the scope.")
		})
	}
}

func TestAWritersRequestForChangesIsCorrectedAndStandsUntilTheyApprove(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, autoLandConfig)
	n := d.order("src/a/", "/dispatch", `echo "line $TURN" >>src/a/a.txt; result "{\"summary\": \"Wrote line $TURN\", \"usd\": 0.25}"`)
	head := d.build(n)
	d.reportCheck(head, "ci", forge.Pending, "")
	d.pass()
	pull := d.pullOf(n).Number
	d.holds(d.Issue(pull).Body, "Do the work.", "Wrote line 1", "`unit`: passed", "$0.25")

	d.Review(giteatest.Outsider, pull, forge.ChangesRequested, "Outside words", onLine(2, "Outside line"))
	d.Review(giteatest.Maintainer, pull, forge.ChangesRequested, "Not like this", onLine(2, "Name it better"))
	d.Review(giteatest.Maintainer, pull, forge.ChangesRequested, "And be brief")
	d.reportCheck(head, "ci", forge.Success, "")
	d.pass()
	d.ahead = time.Minute
	d.passUntil(n, "building")
	d.restart()
	d.reportCheck(d.build(n), "ci", forge.Success, "")
	d.holds(d.readScratch("brief.%d.2", n), "Not like this", "src/a/a.txt:2", "+line 1", "Name it better", "And be brief")
	d.lacks(d.readScratch("brief.%d.2", n), "Outside")
	d.pass()
	d.restart()
	d.pass()
	d.holds(d.said(pull), "@maintainer Attempt 2", "/compare/"+head, "Wrote line 2")
	d.holds(d.Issue(pull).Body, "Wrote line 2", "$0.50")
	d.holds(d.wave(giteatest.Reader, "report", 0, "--since", "1h").Want(t, 0).Stdout, "Needs you", fmt.Sprintf("approve #%d", pull))

	d.Review(giteatest.Maintainer, pull, forge.CommentOnly, "", onLine(3, "A single comment"))
	d.Say(giteatest.Outsider, pull, "/revise Outside command")
	d.Say(giteatest.Maintainer, pull, "/revise One more line,\n\nand no more.")
	d.reportCheck(d.build(n), "ci", forge.Success, "")
	d.holds(d.readScratch("brief.%d.3", n), "One more line,\n\nand no more.", "src/a/a.txt:3", "A single comment")
	d.lacks(d.readScratch("brief.%d.3", n), "Outside")
	d.pass()
	d.want(n, "review")
	d.holds(d.said(pull), "`/revise` was not run: it needs write access")

	d.Review(giteatest.Maintainer, pull, forge.Approved, "Good")
	d.passUntil(n, "landed")
	d.equal("its attempts", fmt.Sprint(d.attempts(n, "landed"), ", ", d.want(n, "landed").Ext.Wave.Spent), "finished finished finished, 0")
	d.equal("the mentions of the reviewer", fmt.Sprint(strings.Count(d.said(n)+d.said(pull), "@maintainer")), "2")
}

func TestAReviewerWhoWasToldOfACorrectionIsNotToldOfTheNext(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, unitProof+"waves: {"+oneRoute+"}\n")
	n := d.order("src/a/", "/dispatch", `echo "line $TURN" >>src/a/a.txt`)
	d.build(n)
	d.pass()
	pull := d.pullOf(n)
	for _, by := range []string{giteatest.Member, giteatest.Maintainer} {
		d.Say(by, pull.Number, "/revise More.")
		d.build(n)
		d.pass()
		d.editBody(pull.Number, pull.Body) // as a kill between the comment and the edit leaves it
	}
	d.equal("the mentions of the first reviewer", fmt.Sprint(strings.Count(d.said(pull.Number), "@member")), "1")
	d.holds(d.said(pull.Number), "@maintainer Attempt 3")
}

func TestALandedWavesBranchStaysWhereDeletingItWouldLoseSomething(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	h.Push("HEAD:refs/heads/release")
	built := func(folder string) (issue int, head string) {
		h.Git("switch", "--quiet", "master")
		return h.built(folder), h.Head()
	}
	backported, _ := built("src/a/")
	giteatest.Must(h.As(giteatest.Member).CreatePull(t.Context(), "wave/1", "release", "Backport", ""))(t)
	ahead, landed := built("src/b/")
	h.Commit("More", "src/b/more.txt", "more")
	h.Push()
	restored, head := built("src/c/")
	h.Git("switch", "--quiet", "master")
	h.Git("merge", "--quiet", "--no-ff", "-m", "Merge them", "wave/1", landed, head)
	for _, issue := range []int{backported, ahead, restored} {
		h.Commit(fmt.Sprint("Fixes #", issue))
	}
	h.Push()
	wantBranches := func(want ...int) {
		t.Helper()
		h.pass()
		for _, issue := range []int{backported, ahead, restored} {
			if h.want(issue, "landed"); (h.Ref(fmt.Sprint("refs/heads/wave/", issue)) != "") != slices.Contains(want, issue) {
				t.Errorf("the branches of %v should be there, and that of %d is not as it should be", want, issue)
			}
		}
	}
	wantBranches(backported, ahead)

	h.Push(fmt.Sprint(head, ":refs/heads/wave/", restored))
	h.proxy.SetFaults(func(r *http.Request) giteatest.Fault { // its report cannot be renewed
		if strings.Contains(r.URL.Path, "/statuses") {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	h.failingPass()
	h.proxy.SetFaults(nil)
	wantBranches(backported, ahead, restored)
}

func TestARefusalThatWasDeletedStopsNoMerge(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"waves: {land: auto}\n")
	n := h.built("src/a/")
	h.ask(giteatest.Maintainer, n, "/done")
	h.holds(h.ask(giteatest.Maintainer, n, "/retry route=none"), "There is no route")
	comments := giteatest.Must(h.As(giteatest.Bot).Comments(t.Context(), n))(t)
	refusal := slices.IndexFunc(comments, func(c forge.Comment) bool { return strings.Contains(c.Body, "There is no route") })
	h.API(giteatest.Maintainer, http.MethodDelete, fmt.Sprint("/issues/comments/", comments[refusal].ID), nil, nil)
	h.wave(giteatest.Member, "prove", n).Want(t, 0)
	h.restart()
	h.pass()
	h.want(n, "landed")
}
