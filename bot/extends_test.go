package bot_test

import (
	"net/http"
	"strings"
	"testing"

	"landfall/bot"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestAJobsTokenReadsAPublicExtendedConfigAndIsToldOfAPrivateOne(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	base, app := server.NewRepo(t).WithoutActions(), server.NewRepo(t)
	base.Commit("Configure", ".landfall.yml", "converge: {keywords: {close: [settles]}}")
	base.Push()
	base.Commit("Break it", ".landfall.yml", "converge: [")
	base.Push()
	app.NewIssue(giteatest.Maintainer, "A bug", "")
	app.Commit("Begin", ".landfall.yml", "extends: "+base.Name.String())
	app.Push()
	pass := func(token string) (bot.Outcome, error) {
		return newBot(server.URL, token).Handle(t.Context(), app.Name)
	}
	giteatest.Must(pass(server.Token(giteatest.Bot)))(t)
	runner := app.NewRunner()
	app.Commit("Settles #1", ".gitea/workflows/any.yml", oneJob)
	app.Push()
	job := awaitJob(t, runner)
	status := func() forge.Status {
		latest, _ := forge.LatestStatus(giteatest.Must(app.As(giteatest.Bot).Statuses(t.Context(), app.Head()))(t), "landfall/config")
		return latest
	}

	base.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"private": true}, nil)
	if _, err := pass(job.Token); err == nil || !strings.Contains(err.Error(), "A job's own token") {
		t.Errorf("with a private one: %v", err)
	}
	if s := status(); s.State != forge.Failure || !strings.Contains(s.Description, base.Name.String()) {
		t.Errorf("the status is %+v", s)
	}

	base.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"private": false}, nil)
	outcome := giteatest.Must(pass(job.Token))(t)
	if len(outcome.Converged.Closed) != 1 || !strings.Contains(strings.Join(outcome.Warnings, "\n"), "not valid YAML") {
		t.Errorf("with a public one: %+v", outcome)
	}
	if s := status(); s.State != forge.Success {
		t.Errorf("with the same head, the status stays %+v", s)
	}
}

func TestNewsIsHandledUnderTheExtendedConfigAsItIsNow(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	base, first, second := server.NewRepo(t).WithoutActions(), server.NewRepo(t).WithoutActions(), server.NewRepo(t).WithoutActions()
	for _, r := range []*giteatest.Repo{base, first, second} {
		r.Commit("Begin", ".landfall.yml", "# nothing yet\n")
		r.Push()
	}
	settings := bot.Forge{URL: server.URL, Token: server.Token(giteatest.Bot), Extends: base.Name.String()}
	landfall := giteatest.Must(bot.Connect(t.Context(), settings, bot.Options{}))(t)
	giteatest.Must(landfall.Handle(t.Context(), second.Name))(t)
	second.NewIssue(giteatest.Maintainer, "A bug", "")
	second.Commit("Settles #1")
	second.Push()
	base.Commit("Add a keyword", ".landfall.yml", "converge: {keywords: {close: [settles]}}")
	for range 2 { // after which there is a reading that has not served the second
		giteatest.Must(landfall.Handle(t.Context(), first.Name))(t)
	}
	base.Push()
	outcome := giteatest.Must(landfall.Handle(t.Context(), second.Name, forge.Event{Kind: forge.EventPush, Ref: "master"}))(t)
	if len(outcome.Converged.Closed) != 1 {
		t.Errorf("%+v", outcome)
	}
}
