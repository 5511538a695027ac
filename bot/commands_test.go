package bot_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/voice"
)

func TestOnlyWritersGiveCommandsAndEachRunsOnce(t *testing.T) {
	th := newThread(t)
	early := th.Say(giteatest.Maintainer, 1, "/help")
	first := th.Say(giteatest.Member, 1, "Please:\r\n\r\n/Converge\r\n/help")
	th.pass(created(first))
	th.wantReactions(early)
	th.wantReactions(first, "eyes", "rocket")

	// These are written while the bot is down.
	reader := th.Say(giteatest.Reader, 1, "/converge")
	wrong := th.Say(giteatest.Maintainer, 1, "/converge now\n/help")
	lent := th.Say(giteatest.Maintainer, 1, voice.Sign("/help", voice.Mark{Kind: "reply"}))
	th.pass()
	th.wantReactions(reader, "confused", "eyes")
	th.wantReactions(wrong, "confused", "eyes")
	th.wantReactions(lent)
	th.wantReplies("| `/converge` | writers |", "needs write access", "The commands after it were not run")

	all := giteatest.Must(th.As(giteatest.Bot).Comments(t.Context(), 1))(t)
	th.API(giteatest.Maintainer, http.MethodDelete, fmt.Sprint("/issues/comments/", all[len(all)-1].ID), nil, nil)
	if again := th.pass(created(first), created(wrong)); len(again.Changes) > 0 {
		t.Errorf("a redelivery did %v", again.Changes)
	}
}

func TestEditedAndDeletedCommentsRunNothing(t *testing.T) {
	th := newThread(t)
	th.pass()
	edited, deleted := th.Say(giteatest.Maintainer, 1, "Hello"), th.Say(giteatest.Maintainer, 1, "/help")
	th.API(giteatest.Member, http.MethodPatch, fmt.Sprint("/issues/comments/", edited.ID), giteatest.JSON{"body": "/help"}, nil)
	th.API(giteatest.Maintainer, http.MethodDelete, fmt.Sprint("/issues/comments/", deleted.ID), nil, nil)
	th.pass(created(edited), created(deleted))
	th.wantReactions(edited)
	th.wantReplies()
}

func TestACommentWhoseTimesAreASecondApartIsNoEdit(t *testing.T) {
	th := newThread(t)
	th.pass()
	for apart, want := range map[time.Duration][]string{time.Second: {"eyes", "rocket"}, 2 * time.Second: nil} {
		c := th.Say(giteatest.Maintainer, 1, "/converge")
		th.rewrite(func(_ *http.Request, _ http.Header, body string) string {
			times := regexp.MustCompile(`("body":"/converge"[^}]*"updated_at":)"[^"]*"`)
			return times.ReplaceAllString(body, fmt.Sprintf("$1%q", c.Created.Add(apart).Format(time.RFC3339)))
		})
		th.pass()
		th.wantReactions(c, want...)
	}
}

func TestOutsidersCannotFloodAnIssueOrSilenceAWriter(t *testing.T) {
	th := newThread(t)
	th.pass()
	for range 3 {
		th.Say(giteatest.Outsider, 1, "/help")
		th.Say(giteatest.Outsider, 1, "/converge")
	}
	writer := th.Say(giteatest.Member, 1, "/converge")
	th.Say(giteatest.Outsider, 1, voice.Sign("Done.", voice.Mark{Kind: "answered", Key: fmt.Sprint(writer.ID)}))
	for _, content := range []string{"eyes", "rocket"} {
		th.API(giteatest.Outsider, http.MethodPost, fmt.Sprintf("/issues/comments/%d/reactions", writer.ID), giteatest.JSON{"content": content}, nil)
	}
	th.pass()
	th.wantReplies("| `/help` | anyone |", "needs write access", "Converged `master`")
	if again := th.pass(); len(again.Changes) > 0 {
		t.Errorf("the second pass did %v", again.Changes)
	}
}

func TestACommandWaitsWhileRightsCannotBeChecked(t *testing.T) {
	th := newThread(t)
	c := th.Say(giteatest.Maintainer, 1, "/converge")
	th.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if strings.HasSuffix(r.URL.Path, "/assignees") {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	if _, err := th.botAs(giteatest.Bot).Handle(t.Context(), th.Name, created(c)); !forge.Passing(err) {
		t.Errorf("the pass ended with %v", err)
	}
	th.wantReactions(c)
	th.proxy.SetFaults(nil)
	th.pass()
	th.wantReplies("Converged `master`")
}

func TestRacingBotsAnswerOnceAlsoWithALentToken(t *testing.T) {
	th := newThread(t)
	th.pass()
	c := th.Say(giteatest.Maintainer, 1, "/help")
	var racers sync.WaitGroup
	for _, user := range []string{giteatest.Bot, giteatest.Maintainer, giteatest.Member} {
		racers.Go(func() {
			if _, err := th.botAs(user).Handle(t.Context(), th.Name, created(c)); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	th.pass()
	if all := giteatest.Must(th.As(giteatest.Bot).Comments(t.Context(), 1))(t); len(all) != 2 {
		t.Errorf("%d comments, want the command and one reply", len(all))
	}
}

func TestAnIdlePassCostsAtMostFourRequests(t *testing.T) {
	th := newThread(t)
	th.Commit("Watch", ".landfall.yml", "tags: {auto: true, namespaces: {main: {version_file: VERSION}}}\nfailures: {watch: true}\n",
		"VERSION", "1.0.0\n")
	th.Push()
	server := th.botAs(giteatest.Bot)
	giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	th.Say(giteatest.Member, 1, "/help")
	th.Commit("Fixes issue #1")
	th.Push()
	for range 3 {
		th.proxy.Take()
		giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	}
	if made := th.proxy.Take(); len(made) > 4 || th.Issue(1).Open {
		t.Errorf("the idle pass made %q", made)
	}
}

func TestAnAuthorWhoBlocksTheBotHoldsUpNothing(t *testing.T) {
	th := newThread(t)
	th.pass()
	// A block holds on the whole server, so it takes an account that no other test uses.
	const author = "blocker"
	th.Server.API(t, giteatest.Admin, http.MethodPost, "/admin/users",
		giteatest.JSON{"username": author, "email": "blocker@example.com", "password": giteatest.Password, "must_change_password": false}, nil)
	th.Server.API(t, author, http.MethodPut, "/user/blocks/"+giteatest.Bot, nil, nil)
	th.NewIssue(author, "Mine", "")
	th.API(author, http.MethodPost, "/issues/2/comments", giteatest.JSON{"body": "/help"}, nil)
	head := th.Commit("See #1 and #2")
	th.Push()
	result := th.pass().Converged
	if fmt.Sprint(result.Referenced) != "[1]" || !strings.Contains(fmt.Sprint(result.Skipped), "author has blocked") {
		t.Errorf("converged %+v", result)
	}
	if cursor := th.Ref("refs/landfall/converged/master"); cursor != head {
		t.Errorf("the cursor is at %s, want %s", cursor, head)
	}
}

func TestACatchUpStartsWhereACommentBroughtTheBot(t *testing.T) {
	th := newThread(t)
	th.pass(created(th.Say(giteatest.Maintainer, 1, "Hello")))
	th.Commit("See #1")
	th.Push()
	th.pass()
	th.wantReplies("Referenced from landed commit")
}
