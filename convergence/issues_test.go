package convergence_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/voice"
)

func TestAPushClosesMentionsAndSkips(t *testing.T) {
	f := newFixture(t, "dev", 7)
	f.SetOpen(4, false)
	depend := func(issue, on int) {
		f.API(giteatest.Maintainer, http.MethodPost, fmt.Sprintf("/issues/%d/dependencies", issue),
			giteatest.JSON{"owner": f.Name.Owner, "repo": f.Name.Name, "index": on}, nil)
	}
	depend(5, 3)
	depend(6, 7)
	fix := f.Commit("Fixes #1, ping @member <b>`now`</b>")
	note := f.Commit("Look into #2")
	f.Commit("Look into #3 and #4")
	f.Commit("More on #3\n\nFixes #5, #6, #7, #8 and #99")
	f.Push()
	f.API(giteatest.Maintainer, http.MethodPost, "/pulls", giteatest.JSON{"head": "dev", "base": "master", "title": "Catch up"}, nil)

	result := f.want(convergence.Options{}, "closed[1 6 7] referenced[2 3]")
	const want = "[{4 already closed} {5 it has open dependencies: #3} {8 it is a pull request} {99 no such issue}]"
	if got := fmt.Sprint(result.Skipped); got != want {
		t.Errorf("skipped %s, want %s", got, want)
	}
	f.wantCursor("dev", f.Head())
	f.replay()
	f.wantIssues("closed 1", "open 1", "open 1", "closed 0", "open 0", "closed 1", "closed 1", "open 0")
	wantText(t, f.Said(giteatest.Bot, 1)[0], "Closed by landed commit `"+fix[:8]+"` on dev.", "``Fixes #1, ping @member <b>`now`</b>``")
	wantText(t, f.Said(giteatest.Bot, 2)[0], "Referenced from landed commit `"+note[:8]+"` on dev.", "`Look into #2`", "/commit/"+note)
	wantText(t, f.Said(giteatest.Bot, 3)[0], "2 landed commits", "`Look into #3 and #4`", "`More on #3`")
}

func TestWhatAPersonReopenedStaysOpenUntilANewFix(t *testing.T) {
	f := newFixture(t, "dev", 2)
	f.Commit("Fixes #1\n\nSee #2")
	f.land("closed[1] referenced[2]")
	f.SetOpen(1, true)
	f.replay()

	f.Write("more.txt", "amended")
	f.Git("add", ".")
	f.Git("commit", "--quiet", "--amend", "--no-edit")
	result := f.land("", "--force", "HEAD")
	wantText(t, fmt.Sprint(result.Skipped), "a person reopened it")

	f.Commit("Really fixes #1")
	f.land("closed[1]")
	f.wantIssues("closed 2", "open 1")
}

func TestARevertReopensAndItsRevertClosesAgain(t *testing.T) {
	f := newFixture(t, "dev", 5)
	first := f.Commit("Cache keys\n\nFixes #1", "a", "1")
	byHand := f.Commit("Fixes #4", "d", "1")
	f.Git("checkout", "--quiet", "-b", "topic")
	f.Commit("Fixes #3", "c", "1")
	f.Git("checkout", "--quiet", "dev")
	f.Git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
	merge := f.Head()
	f.Commit("Fixes #2", "b", "1")
	f.Git("revert", "--no-edit", "HEAD")
	f.Commit("Fixes #5")
	f.land("closed[1 3 4 5] referenced[2]")

	f.SetOpen(4, true)
	f.SetOpen(4, false)
	f.Git("revert", "--no-edit", byHand)
	f.Git("revert", "--no-edit", "--mainline=1", merge)
	f.Git("revert", "--no-edit", first)
	revert := f.Head()
	f.Commit("Reopens #5")
	f.land("reopened[1 3 5]")
	f.replay()
	wantText(t, f.Said(giteatest.Bot, 1)[1], "`"+revert[:8]+"` on dev reverts the fix `"+first[:8]+"`")

	f.SetOpen(3, false)
	f.SetOpen(5, false)
	f.Git("revert", "--no-edit", revert)
	f.land("closed[1]")
	f.replay()
	f.wantIssues("closed 3", "open 1", "closed 2", "closed 1", "closed 2")
}

func TestGiteasOwnClosesStandUnlessTheyAreWrong(t *testing.T) {
	f := newFixture(t, "master", 6)
	f.SetOpen(5, false)
	f.Commit("Add logging; does not fix #2\n\nIt does not fix #5 either")
	f.Commit("Fixes #3", "a", "1")
	f.Git("revert", "--no-edit", "HEAD")
	f.Commit("Partially fixes #6")
	f.Commit("Fixes #1, #4")
	f.land("closed[4] reopened[2 3]")
	f.wantIssues("closed 0", "open 1", "open 1", "closed 1", "closed 0", "closed 0")
	wantText(t, f.Said(giteatest.Bot, 2)[0], "negated keyword")

	f.SetOpen(1, true)
	f.SetOpen(2, false)
	f.replay()
	f.Git("commit", "--quiet", "--amend", "--allow-empty", "--message=Fixes #1, #4\n\nReworded.")
	f.land("reopened[1]", "--force", "HEAD")
	wantText(t, f.Said(giteatest.Bot, 1)[0], "a person had already reopened it")
	f.wantIssues("open 1", "closed 1")
}

func TestAWrongCloseIsUndoneForACommitFirstPushedElsewhere(t *testing.T) {
	f := newFixture(t, "master", 2)
	fix := f.Commit("Fixes #1")
	f.land("")
	f.SetOpen(1, true)
	f.Push("--force", f.base+":master")
	f.want(convergence.Options{}, "")
	f.wantCursor("master", f.base)

	f.Commit("This does not fix #2")
	f.Push("HEAD:refs/heads/topic")
	f.Commit("Also about #2")
	f.Push("HEAD:refs/heads/topic")
	f.Push("HEAD", "HEAD:"+convergence.CursorRef("master")) // as if a run had come before Gitea's queue
	f.want(pushEvent("master", f.base, f.Head()), "reopened[1 2]")
	wantText(t, f.Said(giteatest.Bot, 1)[0], fix[:8])
}

func TestOnlyAWritersMarkSuppressesAComment(t *testing.T) {
	f := newFixture(t, "dev", 2)
	sha := f.Commit("See #1 and #2")
	marked := voice.Sign("Seen.", voice.Mark{Kind: "referenced", Key: sha})
	f.Say(giteatest.Outsider, 1, marked)
	f.Say(giteatest.Member, 2, marked)
	f.land("referenced[1]")
}

func TestHundredsOfMentionsMakeOneCommentThatFits(t *testing.T) {
	f := newFixture(t, "master", 1)
	f.Bulk(450, func(i int) (string, string, string) {
		// Gitea makes nothing of this spelling, which keeps the push quick.
		return fmt.Sprintf("Part %d of issue#1 %s", i, strings.Repeat("界", 200)), "a", fmt.Sprint(i)
	})
	f.land("referenced[1]")
	f.replay()
	said := f.Said(giteatest.Bot, 1)
	if len(said) != 1 || len(said[0]) > voice.MaxComment {
		t.Fatalf("%d comments, the first of %d bytes", len(said), len(said[0]))
	}
	wantText(t, said[0], "450 landed commits", "and 425 more")
}

func TestAnArchivedRepositoryIsASkip(t *testing.T) {
	f := newFixture(t, "dev", 1)
	f.Commit("Fixes #1")
	f.Push()
	f.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"archived": true}, nil)
	result := f.want(convergence.Options{Events: []forge.Event{{Kind: forge.EventTick}}}, "")
	wantText(t, fmt.Sprint(result.Skipped, result.Warnings), "{1 the repository is archived}", "cursor of dev cannot be written")
	f.wantIssues("open 0")
}

func TestTheForgeCannotCloseAgainForWhatWasOverruledOrReverted(t *testing.T) {
	f := newFixture(t, "dev", 2)
	f.Commit("Fixes #2", "a", "1")
	f.land("closed[2]")
	f.Git("revert", "--no-edit", "HEAD")
	f.land("reopened[2]")

	f.Git("checkout", "--quiet", "-B", "master")
	f.Commit("Fixes #1")
	f.Commit("Also fixes #1")
	f.land("reopened[2]")
	wantText(t, f.Said(giteatest.Bot, 2)[2], "that fix was reverted")

	f.SetOpen(1, true)
	f.Git("commit", "--quiet", "--amend", "--allow-empty", "--message=Also fixes #1\n\nReworded.")
	f.land("reopened[1]", "--force", "HEAD")
	f.wantIssues("open 1", "open 3")
}

func TestAConfigsKeywordsCount(t *testing.T) {
	f := newFixture(t, "master", 3)
	f.SetOpen(3, false)
	f.Commit("Implements #1\n\nThis does not implement #2.\nRegresses: #3",
		".landfall.yml", "converge:\n  keywords: {close: [implements, Implement], reopen: regresses}\n")
	f.land("closed[1] reopened[3] referenced[2]")
}
