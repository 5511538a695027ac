package bot_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"landfall/internal/giteatest"
)

// rewrite has the proxy change each of the forge's replies.
func (th thread) rewrite(change func(r *http.Request, header http.Header, body string) string) {
	th.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		reply := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		gitea.ServeHTTP(reply, r)
		body := change(r, reply.Header(), reply.Body.String())
		maps.Copy(w.Header(), reply.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(reply.Code)
		_, _ = fmt.Fprint(w, body)
	})
}

func (th thread) setProxyClockAhead() {
	th.rewrite(func(_ *http.Request, header http.Header, body string) string {
		header.Set("Date", time.Now().Add(5*time.Minute).UTC().Format(http.TimeFormat))
		return body
	})
}

func TestCommandsRunBehindAProxyWhoseClockIsAhead(t *testing.T) {
	th := newThread(t)
	th.setProxyClockAhead()
	th.Say(giteatest.Member, 1, "/help")
	server := th.botAs(giteatest.Bot)
	for _, command := range []string{"/converge", "/converge now"} {
		giteatest.Must(server.Handle(t.Context(), th.Name))(t)
		th.Say(giteatest.Member, 1, command)
	}
	giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	th.wantReplies("Converged `master`", "takes no arguments")
}

func TestACommandRunsThoughARestoredForgeGivesItAnOldId(t *testing.T) {
	th := newThread(t)
	server := th.botAs(giteatest.Bot)
	lost := th.Say(giteatest.Member, 1, "/help")
	giteatest.Must(server.Handle(t.Context(), th.Name, created(lost)))(t)
	for _, c := range giteatest.Must(th.As(giteatest.Bot).Comments(t.Context(), 1))(t) {
		th.API(giteatest.Maintainer, http.MethodDelete, fmt.Sprint("/issues/comments/", c.ID), nil, nil)
	}
	awaitLaterSecond(t, lost.Created)
	fresh := th.Say(giteatest.Member, 1, "/converge")
	th.rewrite(func(_ *http.Request, _ http.Header, body string) string {
		return strings.ReplaceAll(body, fmt.Sprintf(`{"id":%d,"html_url"`, fresh.ID), fmt.Sprintf(`{"id":%d,"html_url"`, lost.ID))
	})
	th.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		r.URL.Path = strings.Replace(r.URL.Path, fmt.Sprint("/comments/", lost.ID, "/"), fmt.Sprint("/comments/", fresh.ID, "/"), 1)
		return giteatest.Pass
	})
	for range 2 {
		giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	}
	th.wantReplies(fmt.Sprint("answered ", lost.ID, " done"))
}

func TestACommandIsFoundBehindManyCommentsAndAfterTheIssuesWereHidden(t *testing.T) {
	th := newThread(t)
	th.WithoutActions()
	// The proxy's clock is ahead so that no overlap of two listings makes up for a miss.
	th.setProxyClockAhead()
	server := th.botAs(giteatest.Bot)
	giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	for i := range 52 {
		th.Say(giteatest.Outsider, 1, fmt.Sprint("Comment ", i))
	}
	command := th.Say(giteatest.Member, 1, "/help")

	th.Commit("Work", "a", "1")
	pull := th.Merge(giteatest.Member, "master", "Work", "", "merge")
	awaitLaterSecond(t, command.Created)
	th.Say(giteatest.Member, pull, "Thanks")
	th.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_issues": false}, nil)
	giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	th.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_issues": true}, nil)
	giteatest.Must(server.Handle(t.Context(), th.Name))(t)
	th.wantReplies("| `/help` | anyone |")
}

func TestACommandThatTheForgeRefusesWaitsAndSaysSo(t *testing.T) {
	th := newThread(t)
	th.pass()
	th.Say(giteatest.Member, 1, "/converge")
	th.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/assignees") {
			gitea.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprint(w, `{"message": "not today"}`)
	})
	for range 2 {
		if _, err := th.botAs(giteatest.Bot).Handle(t.Context(), th.Name); err == nil {
			t.Error("the pass did not fail")
		}
	}
	th.wantReplies("`/converge` has to wait")
	th.proxy.Intercept(nil)
	th.pass()
	th.wantReplies("Converged `master`")
}
