package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/forge/conflicts"
	"landfall/internal/giteatest"
	"landfall/internal/gitremote"
)

func (s *subject) standing(pull int) []string {
	s.Helper()
	standing := forge.Standing(must(s.repo.Reviews(s.ctx, pull))(s))
	return each(standing, func(r forge.Review) string { return r.Author.Login + " " + string(r.State) })
}

func TestAPullRequestMeetsReviewsChecksAndEachRefusalOnItsWayIn(t *testing.T) {
	onBoth(t, func(t *testing.T, l local) {
		s := l.subject(t)
		const workflow = "name: ci\non: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n"
		start := s.start("a", "1\n2\n3\n4\n5\n6\n", ".github/workflows/ci.yml", workflow)
		first := s.Commit("Work", "a", "1\n2\n3\n4\nfive\n6\n")
		s.Git("reset", "--quiet", "--hard", start)
		clash := s.Commit("Clash", "a", "uno\n2\n3\n4\n5\n6\n")
		s.Git("reset", "--quiet", "--hard", start)
		base := s.Commit("Meanwhile", "a", "one\n2\n3\n4\n5\n6\n")
		s.Git("push", "--quiet", "origin", "master", first+":refs/heads/work", clash+":refs/heads/clash")
		pull := must(s.repo.CreatePull(s.ctx, "work", "master", "Work", ""))(s).Number

		s.equal("the conflicts of the clash", must(conflicts.Files(s.ctx, s.repo, base, clash))(s), []string{"a"})
		s.equal("those of the work", must(conflicts.Files(s.ctx, s.repo, base, first))(s), []string{})
		s.is(s.merge(must(s.repo.CreatePull(s.ctx, "clash", "master", "Clash", ""))(s).Number, clash), forge.ErrMergeConflict)

		rejection := l.people.Review(giteatest.Member, pull, forge.ChangesRequested, "Not so",
			giteatest.LineComment{Path: "a", Line: 5, Body: "A word?"}, giteatest.LineComment{Path: "a", Line: -5, Body: "Keep this"})
		l.people.Review(giteatest.Member, pull, forge.CommentOnly, "An aside")
		got := must(s.repo.Reviews(s.ctx, pull))(s)[0]
		if got.ID != rejection || got.Body != "Not so" || got.Commit != first || got.Submitted.IsZero() || got.URL == "" {
			t.Errorf("the review: %+v", got)
		}
		s.equal("its comments", each(must(s.repo.ReviewComments(s.ctx, pull, rejection))(s), func(c forge.ReviewComment) string {
			return fmt.Sprintln(c.Author.Login, c.Path, c.Line, c.Removed, c.Code[strings.LastIndex(c.Code, "\n")+1:], c.Body)
		}), []string{"member a 5 false +five A word?\n", "member a 5 true -5 Keep this\n"})

		remote := gitremote.New(s.repo.Git())
		head := must(remote.PushEmpty(s.ctx, "work", first, "Run the checks"))(s)
		s.equal("the empty commit, pushed again", must(remote.PushEmpty(s.ctx, "work", first, "Run the checks"))(s), head)
		s.equal("what it changes", must(forge.ChangedPaths(s.ctx, s.repo, first, head))(s), []string{})
		l.failJob(head, strings.Repeat("a line of noise\n", 6000)+"\x1b[31mFAIL\x1b[0m: the end")
		giteatest.Await(t, "the check is red", func() bool { return slices.Equal(s.checks(head), []string{"ci / test failure"}) })
		check := must(s.repo.Checks(s.ctx, head))(s)[0]
		log := must(s.repo.CheckLog(s.ctx, check))(s)
		if len(log) > forge.MaxLog || !strings.HasPrefix(log, "a line of noise\n") || !strings.HasSuffix(log, "noise\nFAIL: the end") {
			t.Errorf("the log has %d bytes: %.60q", len(log), log)
		}
		s.equal("the log of a check that points elsewhere", must(s.repo.CheckLog(s.ctx, forge.Check{
			URL: strings.Replace(check.URL, l.url, l.proxy().URL, 1),
		}))(s), "")

		s.equal("after a new commit", s.standing(pull), []string{"member changes requested"})
		second := l.people.Review(giteatest.Member, pull, forge.ChangesRequested, "Still not")
		l.people.Dismiss(pull, second)
		dismissed := each(must(s.repo.Reviews(s.ctx, pull))(s), func(r forge.Review) bool { return r.Dismissed })
		s.equal("dismissed", dismissed, []bool{false, false, true})
		s.equal("after the dismissal", s.standing(pull), []string{})

		s.equal("protected at first", must(s.repo.MergeRules(s.ctx, "master"))(s).Protected, false)
		l.requireCheck("build")
		rules := must(s.repo.MergeRules(s.ctx, "master"))(s)
		if !rules.Protected || !slices.Equal(rules.Checks, []string{"build"}) || rules.Approvals != 1 || !rules.NoPush || rules.NoMerge {
			t.Errorf("the rules: %+v", rules)
		}
		green := forge.Status{Context: "build", State: forge.Success}
		s.ok(s.repo.SetStatus(s.ctx, head, green))
		approval := l.people.Review(giteatest.Member, pull, forge.Approved, "")
		s.equal("after the approval", s.standing(pull), []string{"member approved"})
		s.is(s.merge(pull, head), forge.ErrBehind)
		s.ok(s.repo.UpdatePull(s.ctx, pull))
		s.is(s.merge(pull, head), forge.ErrHeadMoved)
		head = must(remote.Refs(s.ctx))(s).Branch("work")
		s.is(s.merge(pull, head), forge.ErrNeedsChecks)
		s.ok(s.repo.SetStatus(s.ctx, head, green))
		l.people.Dismiss(pull, approval)
		s.is(s.merge(pull, head), forge.ErrNeedsReview)
		l.shutOut()
		s.is(s.merge(pull, head), forge.ErrMayNotMerge)
		s.equal("shut out", must(s.repo.MergeRules(s.ctx, "master"))(s).NoMerge, true)
	})
}
