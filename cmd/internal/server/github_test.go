package server

import (
	"strings"
	"testing"

	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
)

func TestAnAppServesGitHubsDeliveriesAsJSONAndAsForms(t *testing.T) {
	t.Parallel()
	r := githubtest.New(t).NewRepo()
	r.Commit("Start", ".landfall.yml", "failures: {watch: true}\n")
	r.Push()
	key := r.Server.NewApp()
	p := start(t, []string{
		"LANDFALL_URL=" + r.Server.URL, "LANDFALL_APP_ID=" + githubtest.AppID, "LANDFALL_APP_KEY=" + key,
	}, "--repo", giteatest.Org+"/*")
	giteatest.Await(t, "the first catch-up has set the cursor", func() bool { return r.Ref("refs/landfall/converged/master") != "" })
	if err := r.As(giteatest.Maintainer).SaveHook(t.Context(), 0, p.public+"/webhook", testSecret); err != nil {
		t.Fatal(err)
	}
	said := func(issue int, text string) {
		t.Helper()
		giteatest.Await(t, "the app says "+text, func() bool { return strings.Contains(strings.Join(r.Said(githubtest.App, issue), ""), text) })
	}
	first, second := r.NewIssue(giteatest.Reader, "First", ""), r.NewIssue(giteatest.Reader, "100% of a+b & c", "")
	r.Commit("Prepare for #1")
	r.Push()
	said(first, "Referenced from landed commit")

	r.SendForms()
	r.Say(giteatest.Reader, second, "/help\n\n100% of a+b & c")
	said(second, "/dispatch")
	r.StartRun("ci.yml", "master").End("failure")
	giteatest.Await(t, "the failure has an issue", func() bool {
		_, err := r.As(giteatest.Reader).Issue(t.Context(), second+1)
		return err == nil
	})
	p.awaitIdle()
	if log := p.logged(); len(r.Said(githubtest.App, first))+len(r.Said(githubtest.App, second)) != 2 || strings.Contains(log, `"level":"WARN"`) ||
		strings.Contains(log, `"level":"ERROR"`) || strings.Contains(log, r.Server.Minted()[0]) || strings.Contains(log, key[40:80]) {
		t.Error("it should answer each once, and log no fault and no secret")
	}
}
