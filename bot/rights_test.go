package bot_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/slash"
	"landfall/internal/view"
	"landfall/internal/voice"
)

// teams gives a repository a team that reads, one that writes the wiki alone, and one that writes.
type teams struct{ reader, wiki, writer, teamBot string }

func (th thread) addTeams() teams {
	account := func(name string) string { return th.Server.NewAccount(th.t, name) }
	added := teams{reader: account("reader"), wiki: account("wiki"), writer: account("writer"), teamBot: account("team-bot")}
	th.NewTeam(map[string]string{"repo.code": "read", "repo.issues": "read", "repo.pulls": "read"}, added.reader)
	th.NewTeam(map[string]string{"repo.wiki": "write"}, added.wiki)
	th.NewTeam(map[string]string{"repo.code": "write", "repo.issues": "write", "repo.pulls": "write"}, added.writer, added.teamBot)
	return added
}

func (th thread) sayAs(login, body string) forge.Comment {
	th.t.Helper()
	var made struct{ ID int64 }
	th.API(login, http.MethodPost, "/issues/1/comments", giteatest.JSON{"body": body}, &made)
	return giteatest.Must(th.As(giteatest.Maintainer).Comment(th.t.Context(), made.ID))(th.t)
}

func TestOnlyCertainWritersCountWhereATeamMayNotWrite(t *testing.T) {
	th := newThread(t)
	runner := th.NewRunner()
	th.Commit("Run", ".gitea/workflows/any.yml", oneJob)
	th.Push()
	jobToken := func() string { return awaitJob(t, runner).Token } // a push cancels the job of the one before
	who := th.addTeams()
	everyone := []string{
		giteatest.Maintainer, giteatest.Bot, giteatest.Member, giteatest.Reader, giteatest.Outsider,
		who.reader, who.wiki, who.writer, who.teamBot,
	}
	counted := func(token string) []string {
		v := giteatest.Must(view.NewReader(giteatest.NewClient(th.Server.URL, token)).Open(t.Context(), th.Name))(t)
		return slices.DeleteFunc(slices.Clone(everyone), func(login string) bool {
			return !giteatest.Must(v.Voice.IsWriter(t.Context(), forge.User{Login: login}))(t)
		})
	}
	least := []string{"write:issue", "write:repository", "read:user"}
	for name, c := range map[string]struct {
		token string
		want  []string
	}{
		"a collaborator":            {th.Server.Token(giteatest.Bot), []string{giteatest.Bot}},
		"a team's member":           {th.Server.ScopedToken(t, who.teamBot, least...), []string{who.teamBot}},
		"one who may list its team": {th.Server.ScopedToken(t, who.teamBot, append(least, "read:organization")...), []string{who.writer, who.teamBot}},
		"an owner": {
			th.Server.Token(giteatest.Maintainer), []string{giteatest.Maintainer, giteatest.Bot, giteatest.Member, who.writer, who.teamBot},
		},
		"an owner who may list no teams": {th.Server.ScopedToken(t, giteatest.Maintainer, least...), []string{giteatest.Maintainer, giteatest.Bot}},
		"a job":                          {jobToken(), nil},
	} {
		got := counted(c.token)
		if slices.Contains(c.want, who.teamBot) { // from 1.27 on, an organisation's members may also list its owners
			got = slices.DeleteFunc(got, func(login string) bool { return login == giteatest.Maintainer && !slices.Contains(c.want, login) })
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("to %s the writers are %q, want %q", name, got, c.want)
		}
	}

	th.pass()
	refused := th.sayAs(who.reader, "/converge")
	th.pass()
	th.wantReactions(refused, "confused", "eyes")
	th.wantReplies("add that login to `maintainers`")
	th.Commit("Name them", ".landfall.yml", fmt.Sprintf("maintainers: ['@%s', %s]\n", strings.ToUpper(who.writer), giteatest.Bot))
	th.Push()
	obeyed := th.sayAs(who.writer, "/converge")
	th.pass()
	th.wantReactions(obeyed, "eyes", "rocket")
	if got, want := counted(jobToken()), []string{giteatest.Bot, who.writer}; !slices.Equal(got, want) {
		t.Errorf("to a job the writers are now %q, want %q", got, want)
	}
}

func TestAStrayAnswerNeverMakesAWriterAnOutsider(t *testing.T) {
	th := newThread(t)
	who := th.addTeams()
	least := []string{"write:issue", "write:repository", "read:user"}
	for _, c := range []struct{ token, writer, spoiled string }{
		{th.Server.ScopedToken(t, who.teamBot, least...), who.teamBot, "/user"},
		{th.Server.ScopedToken(t, who.teamBot, append(least, "read:organization")...), who.writer, "/members"},
	} {
		for _, stray := range giteatest.Strays() {
			v := giteatest.Must(view.NewReader(giteatest.NewClient(th.proxy.URL, c.token)).Open(t.Context(), th.Name))(t)
			th.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
				if strings.HasSuffix(r.URL.Path, c.spoiled) {
					gitea = stray
				}
				gitea.ServeHTTP(w, r)
			})
			if writer, err := v.Voice.IsWriter(t.Context(), forge.User{Login: c.writer}); !writer && err == nil {
				t.Errorf("after %s for %s, %s is taken for an outsider", stray.Name, c.spoiled, c.writer)
			}
		}
	}
}

func TestInAUsersRepositoryTheAssigneesAreTheWriters(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	name := forge.RepoName{Owner: giteatest.Member, Name: "own"}
	server.API(t, name.Owner, http.MethodPost, "/user/repos", giteatest.JSON{"name": name.Name}, nil)
	for login, level := range map[string]string{giteatest.Bot: "write", giteatest.Reader: "read"} {
		server.API(t, name.Owner, http.MethodPut, "/repos/"+name.String()+"/collaborators/"+login, giteatest.JSON{"permission": level}, nil)
	}
	roster := giteatest.Must(server.Client(giteatest.Bot).Repo(name).Roster(t.Context()))(t)
	if !slices.Equal(roster.Writers, []string{giteatest.Bot, giteatest.Member}) || len(roster.Unplaced) > 0 {
		t.Errorf("%+v", roster)
	}
}

func TestAnUnplacedUsersMarksCountOnlyFromBeforeTheUpgrade(t *testing.T) {
	th := newThread(t)
	who := th.addTeams()
	th.Push("HEAD:refs/landfall/adopted/1-0") // as the first release wrote it
	answer := func(c forge.Comment) string {
		return voice.Sign("Done.", voice.Mark{Kind: "answered", Key: fmt.Sprint(c.ID), Note: "done"})
	}
	th.sayAs(who.writer, answer(th.sayAs(giteatest.Outsider, "/help")))
	early := th.sayAs(who.reader, "Hello")
	th.pass()
	th.wantReplies()

	th.sayAs(who.reader, answer(th.sayAs(giteatest.Bot, "/converge")))
	second := th.sayAs(giteatest.Bot, "/help")
	awaitLaterSecond(t, second.Created)
	th.API(who.reader, http.MethodPatch, fmt.Sprint("/issues/comments/", early.ID), giteatest.JSON{"body": answer(second)}, nil)
	th.pass()
	th.wantReplies("/converge", "/help", "Converged `master`", "| `/help` | anyone |")
}

func TestANewAccountAnswersNothingAgain(t *testing.T) {
	th := newThread(t)
	for _, leave := range []func(login string){
		func(login string) { th.API(giteatest.Maintainer, http.MethodDelete, "/collaborators/"+login, nil, nil) },
		func(login string) {
			th.Server.API(t, giteatest.Admin, http.MethodDelete, "/admin/users/"+login, nil, nil)
		},
	} {
		login := th.Server.NewAccount(t, "bot")
		th.API(giteatest.Maintainer, http.MethodPut, "/collaborators/"+login, giteatest.JSON{"permission": "write"}, nil)
		old := newBot(th.Server.URL, th.Server.ScopedToken(t, login, "all"))
		giteatest.Must(old.Handle(t.Context(), th.Name, created(th.Say(giteatest.Member, 1, "/help"))))(t)
		leave(login)
	}
	th.Say(giteatest.Member, 1, "/converge")
	th.pass()
	th.wantReplies("Converged `master`")
	if all := giteatest.Must(th.As(giteatest.Bot).Comments(t.Context(), 1))(t); len(all) != 6 {
		t.Errorf("%d comments, want three commands and three replies", len(all))
	}
}

func TestAnUnplacedUsersNewMarksDoNotCountWhereNoRefCanBeWritten(t *testing.T) {
	th := newThread(t)
	who := th.addTeams()
	th.Push("HEAD:refs/landfall/adopted/1-0")
	server := newBot(th.Server.URL, th.Server.ScopedToken(t, giteatest.Bot, "write:issue", "read:repository", "read:user"))
	giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	awaitLaterSecond(t, time.Now())
	th.sayAs(who.reader, voice.Sign("Done.", slash.Answered(th.sayAs(giteatest.Outsider, "/help").ID)))
	giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	th.wantReplies("| `/help` | anyone |")
}

func TestATeamThatReadsStillCountsForNothingUnderTheNameFromBeforeATransfer(t *testing.T) {
	th := newThread(t)
	reader, old := th.Server.NewAccount(t, "reader"), forge.RepoName{Owner: giteatest.Maintainer, Name: th.Name.Name}
	th.API(giteatest.Maintainer, http.MethodPost, "/transfer", giteatest.JSON{"new_owner": old.Owner}, nil)
	th.Server.API(t, giteatest.Maintainer, http.MethodPost, "/repos/"+old.String()+"/transfer", giteatest.JSON{"new_owner": giteatest.Org}, nil)
	th.NewTeam(map[string]string{"repo.code": "read", "repo.issues": "read", "repo.pulls": "read"}, reader)
	roster := giteatest.Must(th.Server.Client(giteatest.Maintainer).Repo(old).Roster(t.Context()))(t)
	if slices.Contains(roster.Writers, reader) || !slices.Contains(roster.Unplaced, reader) {
		t.Errorf("the roster is %+v", roster)
	}
}
