package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"landfall/cmd/internal/cli"
	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
)

// orgResult is what init and doctor print for several repositories.
type orgResult struct {
	Changes  []struct{ Repo, Action string }
	Findings []struct{ Repo, Level, Check, Message string }
}

func (r orgResult) changed(action string) (repos []string) {
	for _, c := range r.Changes {
		if c.Action == action {
			repos = append(repos, c.Repo)
		}
	}
	return repos
}

func (r orgResult) found(level, check string) (repos []string) {
	for _, f := range r.Findings {
		if f.Level == level && f.Check == check {
			repos = append(repos, f.Repo)
		}
	}
	return slices.Compact(repos)
}

func wantRepos(t *testing.T, what string, got []string, owner string, names ...string) {
	t.Helper()
	if text := strings.Join(got, " "); strings.ReplaceAll(text, owner+"/", "") != strings.Join(names, " ") {
		t.Errorf("%s: %q, want %q", what, got, names)
	}
}

func webhookAddress(t *testing.T) string {
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	return receiver.URL + "/webhook"
}

func TestAnUntidyOrganisationIsSetUpOnce(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	org := server.NewOrg(t)
	for name, text := range map[string]string{
		"config": "waves: {pools: {p: {lanes: 2}}}", "app": "extends: " + org.Name + "/config", "broken": "extends: " + org.Name + "/gone",
	} {
		r := org.NewRepo(name).WithoutActions()
		r.Commit("Begin", ".landfall.yml", text)
		r.Push()
	}
	org.NewRepo("old").API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"archived": true}, nil)
	address := webhookAddress(t)
	run := func(token string, args ...string) orgResult {
		env := []string{"LANDFALL_URL=" + server.URL, "LANDFALL_TOKEN=" + token, "LANDFALL_WEBHOOK_SECRET=the-secret"}
		args = append(args, "--repo", org.Name+"/*", "--repo", org.Name+"/App", "--webhook-url", address, "--json")
		return clitest.Decode[orgResult](t, clitest.Run(t, t.TempDir(), env, args...).Want(t, 1))
	}
	owner := server.Token(giteatest.Maintainer)

	narrow := server.ScopedToken(t, giteatest.Maintainer, "write:repository", "write:issue", "read:user")
	wantRepos(t, "with no right to the organisation's", run(narrow, "init", "--dry-run").changed("create webhook"), org.Name, "App", "config")

	first := run(owner, "init", "--bot", giteatest.Bot)
	wantRepos(t, "webhooks", first.changed("create webhook"), org.Name, "*")
	wantRepos(t, "ledgers", first.changed("protect"), org.Name, "App", "config")
	wantRepos(t, "failures", first.found("problem", "repository"), org.Name, "broken")
	wantRepos(t, "left out", first.found("note", "repository"), org.Name, "old")
	if again := run(owner, "init", "--bot", giteatest.Bot); len(again.Changes) > 0 {
		t.Errorf("a second run changed %+v", again.Changes)
	}

	checked := run(owner, "doctor")
	wantRepos(t, "hooked", checked.found("ok", "webhook"), org.Name, "App", "config")
	wantRepos(t, "without a config", checked.found("problem", "extends"), org.Name, "broken")
	wantRepos(t, "with a pool of no use", checked.found("warning", "pools"), org.Name)
}

func TestInitDoesNotProtectALedgerForAMaintainerWithoutAccess(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t).WithoutActions()
	r.Commit("Begin", ".landfall.yml", "maintainers: ["+giteatest.Outsider+"]")
	r.Push()
	got := clitest.Run(t, r.Dir, r.Env(giteatest.Maintainer), "init", "--bot", giteatest.Outsider, "--dry-run").Want(t, 1, "may not write")
	if strings.Contains(got.Stdout, "would protect") {
		t.Error(got.Stdout)
	}
}

func TestAnOrganisationOnGitHubGetsOneWebhook(t *testing.T) {
	t.Parallel()
	server := githubtest.New(t)
	for range 2 {
		r := server.NewRepo()
		r.Commit("Begin")
		r.Push()
	}
	address := webhookAddress(t)
	run := func(args ...string) clitest.Result {
		env := []string{
			"LANDFALL_URL=" + server.URL, "LANDFALL_FORGE=github", "LANDFALL_TOKEN=" + githubtest.Token(giteatest.Maintainer),
			"LANDFALL_WEBHOOK_SECRET=the-secret", "LANDFALL_REPO=" + giteatest.Org + "/*",
		}
		return clitest.Run(t, t.TempDir(), env, append(args, "--webhook-url", address)...)
	}
	first := clitest.Decode[orgResult](t, run("init", "--json").Want(t, 0))
	wantRepos(t, "webhooks", first.changed("create webhook"), giteatest.Org, "*")
	run("init").Want(t, 0, "Nothing to change", "No problem (2)")
	run("doctor").Want(t, 0, "No problem (2)")
}

func TestWavesAreListedAndSummedUpAcrossRepositories(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	org := server.NewOrg(t)
	run := func(args ...string) clitest.Result {
		env := []string{"LANDFALL_URL=" + server.URL, "LANDFALL_TOKEN=" + server.Token(giteatest.Bot), "LANDFALL_REPO=" + org.Name + "/*"}
		return clitest.Run(t, t.TempDir(), env, args...)
	}
	var last *giteatest.Repo
	for _, name := range []string{"app", "web"} {
		last = org.NewRepo(name).WithoutActions()
		last.Commit("Begin", "a.txt", "a")
		last.Push()
		last.NewIssue(giteatest.Maintainer, "Work", "### Objective\n\nDo it\n\n### Scope\n\na.txt\n\n### Verification\n\n- It is done\n")
		run("wave", "admit", "1", "--repo", last.Name.String()).Want(t, 0)
	}
	org.NewRepo("empty")
	type row struct{ Repo string }
	want := []row{{org.Name + "/app"}, {org.Name + "/web"}}

	if rows := clitest.Decode[[]row](t, run("wave", "list", "--json").Want(t, 0)); !slices.Equal(rows, want) {
		t.Errorf("the list has %v", rows)
	}
	run("wave", "list", "--repo", org.Name+"/a-typo,"+org.Name+"/web").Want(t, 1, "error: "+org.Name+"/a-typo", org.Name+"/web#1")
	run("wave", "list", "--repo", "nobody/*").Want(t, 1, "matches no repository")

	for range 2 {
		digest := run("wave", "report", "--since", "24h", "--json", "--post", org.Name+"/web#1").Want(t, 0, "2 approved")
		if rows := clitest.Decode[struct{ Waves []row }](t, digest).Waves; !slices.Equal(rows, want) {
			t.Errorf("the digest has %v", rows)
		}
	}
	posted := slices.DeleteFunc(last.Said(giteatest.Bot, 1), func(text string) bool { return !strings.Contains(text, "/"+org.Name+"/app/issues/1") })
	if len(posted) != 1 {
		t.Errorf("the digests: %q", posted)
	}
	run("wave", "report", "--since", "24h", "--post", "1").Want(t, 2, "acme/ops#7")
	run("wave", "show", "1").Want(t, 2, "one repository")
}

func TestAConfigIsResolvedWithItsOrigins(t *testing.T) {
	t.Parallel()
	base := giteatest.Shared(t).NewRepo(t).WithoutActions()
	base.Commit("Configure", ".landfall.yml", "\ufeff# For all\r\nproofs: {unit: {run: make}}\r\n")
	base.Commit("Move the proofs", ".landfall.yml", "extends: far/away")
	base.Push()
	app := giteatest.NewClone(t)
	app.Write(".landfall.yml", "waves: {verify: [unit]}")
	run := func(args ...string) clitest.Result {
		env := []string{"LANDFALL_URL=" + base.Server.URL, "LANDFALL_EXTENDS=" + base.Name.String()}
		return clitest.Run(t, app.Dir, env, args...)
	}
	clitest.Run(t, app.Dir, nil, "config", "check").Want(t, 1, "names the proof")
	clitest.Run(t, app.Dir, nil, "config", "check", "--extends", "any/thing").Want(t, 0, "is valid")
	run("config", "check", "--resolved").Want(t, 1, base.Name.String()+":.landfall.yml:2", "# --extends", "one level deep")
	run("config", "check", "--resolved", "--extends", "acme/gone", "--json").Want(t, 1, `"valid": false`, "acme/gone", "needs a token")
	run("config", "check", "--extends", "gone").Want(t, 2, "owner/name")
	clitest.Run(t, app.Dir, nil, "init", "--workflow", "--extends", "acme/config").Want(t, 0)
	app.Git("grep", "--untracked", "--quiet", `LANDFALL_EXTENDS: "acme/config"`)
}

func TestAStepTakesWhatToExtendFromItsInput(t *testing.T) {
	t.Parallel()
	checkout := giteatest.NewClone(t)
	checkout.Write(".landfall.yml", "waves: {verify: [unit]}")
	for input, want := range map[string]int{"acme/config": 0, "": 1, "config": 2} {
		app := &cli.App{Stdout: io.Discard, Stderr: io.Discard, Getenv: clitest.Getenv([]string{"INPUT_EXTENDS=" + input}), Dir: checkout.Dir}
		if code := app.Run(t.Context(), app.StepRoot(), []string{"config", "check"}); code != want {
			t.Errorf("with the input %q: exit %d, want %d", input, code, want)
		}
	}
}
