//go:build real

package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

// styled is a wave of two commits that lands in one way.
type styled struct {
	style string
	// reviewed has it dispatched and declared done, so that the bot opens its pull request. Otherwise it is only admitted.
	reviewed bool
	// git lands the branch by hand. Without it the forge merges the pull request.
	git []string
	// lands holds how the subjects of its commits on master begin.
	lands []string

	issue                int
	branch, tip, arrival string
}

func TestAWaveLandsAndIsReportedWithItsOwnCommitsInEveryMergeStyle(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	both := []string{"Add", "Test"}
	all := []*styled{
		{style: "fast-forward-only", lands: both},
		{style: "merge", lands: both},
		{style: "rebase", lands: both},
		{style: "squash", reviewed: true, lands: []string{"Wave"}},
		{style: "rebase-merge", reviewed: true, lands: both},
		{style: "git-merge", reviewed: true, git: []string{"merge", "--no-edit", "BRANCH"}, lands: both},
		{style: "git-rebase", reviewed: true, git: []string{"cherry-pick", "master..BRANCH"}, lands: both},
		{style: "git-squash", reviewed: true, git: []string{"merge", "--squash", "BRANCH"}, lands: []string{"Squashed"}},
	}
	h.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_pull_requests": true, "allow_fast_forward_only_merge": true}, nil)
	h.NewIssue(giteatest.Maintainer, "Named in the others' titles", "")
	for _, s := range all {
		body := "### Objective\nPlease (1) add it and (2) test it.\n### Scope\nsrc/" + s.style + "/\n### Verification\n- proof:unit"
		s.issue = h.NewIssue(giteatest.Maintainer, "Work that fixes #1 for @reader", body)
		h.Say(giteatest.Member, s.issue, map[bool]string{false: "/admit", true: "/dispatch"}[s.reviewed])
	}
	h.pass()
	for _, s := range all {
		h.buildStyled(s)
	}
	h.pass()

	// The bot hears of none of the merges until all are made.
	for _, s := range all {
		h.landStyled(s)
	}
	h.restart()
	h.pass()
	for _, s := range all {
		h.wantStyled(s)
	}
	for _, event := range giteatest.Must(h.As(giteatest.Bot).Timeline(t.Context(), 1))(t) {
		if event.Kind == forge.PullWillClose {
			t.Errorf("an issue's title became a closing keyword of #%d", event.Pull)
		}
	}
	if !h.Issue(1).Open {
		t.Errorf("an issue's title closed #1:\n%s", h.said(1))
	}
	h.settled()
}

func (h *botRepo) buildStyled(s *styled) {
	h.t.Helper()
	s.branch = fmt.Sprint("wave/", s.issue)
	h.Git("checkout", "--quiet", "-b", s.branch, "master")
	h.Commit("Add for "+s.style+"\n\nWave-Item: 1", "src/"+s.style+"/code", "one\ntwo\n")
	s.tip = h.Commit("Test for "+s.style+"\n\nWave-Item: 2", "src/"+s.style+"/test", "three\n")
	h.Push()
	h.API(giteatest.Member, http.MethodPost, "/statuses/"+s.tip, giteatest.JSON{"context": "landfall/proof/unit", "state": "success"}, nil)
	if s.reviewed {
		h.holds(h.said(s.issue), "Attempt 1 is with member")
		h.Say(giteatest.Member, s.issue, "/done")
	}
}

func (h *botRepo) landStyled(s *styled) {
	h.t.Helper()
	if s.reviewed {
		h.holds(h.said(s.issue), fmt.Sprint("a maintainer to merge #", h.pullOf(s.issue).Number))
	}
	switch {
	case s.git != nil:
		h.Git(strings.Fields(strings.ReplaceAll(strings.Join(s.git, " "), "BRANCH", s.branch))...)
		if s.style == "git-squash" {
			h.Git("commit", "--no-edit")
		}
		h.Push("master")
	case s.reviewed:
		h.merge(h.pullOf(s.issue), s.style)
	default:
		h.merge(giteatest.Must(h.As(giteatest.Member).CreatePull(h.t.Context(), s.branch, "master", "Work", ""))(h.t), s.style)
	}
	if s.reviewed && (s.git == nil || s.style == "git-merge") { // in the other ways, only the branch tells whose the commits are
		h.Push(":" + s.branch)
	}
	h.onto("master")
	s.arrival = h.Head()
}

func (h *botRepo) wantStyled(s *styled) {
	t := h.t
	t.Helper()
	w := h.want(s.issue, "landed").Ext.Wave
	subjects := strings.Split(h.Git(append([]string{"show", "--no-patch", "--format=%s"}, w.Commits...)...), "\n")
	if !slices.EqualFunc(subjects, s.lands, strings.HasPrefix) || w.Landing.Commit != s.arrival || w.Landing.Head != s.tip {
		t.Errorf("%s: it landed with %q as %+v, want the commit %s", s.style, subjects, w.Landing, s.arrival)
	}
	h.Git("merge-base", "--is-ancestor", w.Commits[0], "master")
	if said := h.said(s.issue); strings.Contains(said, "inside this wave's locks") || h.Issue(s.issue).Open {
		t.Errorf("%s: its issue is open, or its own work was taken for another's:\n%s", s.style, said)
	}
	if s.git != nil {
		return
	}
	headline := fmt.Sprintf("**Wave %d landed, verified: 1 passed; 2 files changed, within the scope.**\n", s.issue)
	h.holds(h.report(s.issue, false), headline, "+3 -0 lines", "| passed | `member` |")
	r := clitest.Decode[waves.Report](t, h.wave(giteatest.Reader, "report", s.issue, "--json", "--dry-run").Want(t, 0))
	for i, subject := range []string{"Add for " + s.style, "Test for " + s.style} {
		c := r.Commits[i]
		if c.Subject != subject || !slices.Equal(r.Items[i].Commits, []string{c.SHA}) || (c.SquashedInto != "") != (s.style == "squash") {
			t.Errorf("%s: item %d is %+v, of the commits %+v", s.style, i+1, r.Items[i], r.Commits)
		}
	}
}
