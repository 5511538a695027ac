package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/convergence"
	"landfall/internal/checkout"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/program"
	"landfall/waves"
)

func TestInitAndDoctorForAServer(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("Begin")
	r.Push()
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	address, secret := receiver.URL+"/webhook", "first-secret"
	run := func(user string, args ...string) clitest.Result {
		return clitest.Run(t, r.Dir, append(r.Env(user), "LANDFALL_WEBHOOK_SECRET="+secret), args...)
	}
	setUp := func(more ...string) clitest.Result {
		return run(giteatest.Maintainer, append([]string{"init", "--webhook-url", address, "--bot", giteatest.Bot}, more...)...)
	}
	hook := func() forge.Hook {
		hooks := giteatest.Must(r.As(giteatest.Maintainer).Hooks(t.Context(), secret))(t)
		if len(hooks) != 1 {
			t.Fatalf("hooks: %+v", hooks)
		}
		return hooks[0]
	}

	setUp("--dry-run").Want(t, 0, "would create webhook", "would protect")
	run(giteatest.Maintainer, "doctor").Want(t, 1, "no webhook", "no cursor", "wave/ready", "advisory", "mend: run `landfall init")
	run(giteatest.Bot, "init", "--webhook-url", address).Want(t, 1, "create label", "only an admin", "could not protect")
	setUp("--bot", giteatest.Reader, "--dry-run").Want(t, 1, "may not write")

	// A hook made by hand has a secret that nobody can read, so it is replaced.
	r.API(giteatest.Maintainer, http.MethodPost, "/hooks", giteatest.JSON{
		"type": "gitea", "config": giteatest.JSON{"url": address, "content_type": "json"},
	}, nil)
	run(giteatest.Maintainer, "doctor").Want(t, 1, "inactive", "issue_comment")
	var change []string // where the forge hides the hook's header, init wants to be told that it may go
	if hook().HeaderHidden {
		change = []string{"--new-secret"}
	}
	setUp(change...).Want(t, 0, "update webhook", "protect landfall/ledger", "account of its own", "ALLOWED_HOST_LIST")
	made := hook()
	if labels := giteatest.Must(r.As(giteatest.Bot).Labels(t.Context()))(t); len(labels) != len(waves.Labels()) ||
		r.Ref(convergence.CursorRef("master")) != r.Head() {
		t.Errorf("labels %v, or no cursor", labels)
	}
	setUp("--json").Want(t, 0, `"changes": []`)
	run(giteatest.Maintainer, "init").Want(t, 0, "Nothing to change") // and the ledger stays the bot's
	run(giteatest.Maintainer, "doctor", "--json").Want(t, 0, `"ok": true`, "webhook.ALLOWED_HOST_LIST", "only landfall-bot may push")

	r.API(giteatest.Maintainer, http.MethodPatch, fmt.Sprint("/hooks/", made.ID), giteatest.JSON{"active": false, "authorization_header": ""}, nil)
	setUp(change...).Want(t, 0, "inactive")
	secret, address = "second-secret", receiver.URL+"/moved"
	run(giteatest.Maintainer, "doctor").Want(t, 1, "another secret")
	setUp(change...).Want(t, 0, "update webhook")
	if h := hook(); !h.Active || len(h.Missing) > 0 || h.URL != address || h.Secret != forge.SecretSame {
		t.Errorf("%+v", h)
	}

	ledger := "HEAD:refs/heads/" + config.LedgerBranch
	if out, err := (checkout.Checkout{Dir: r.Dir}).Git(t.Context(), "push", "origin", ledger); err == nil {
		t.Errorf("the owner could push to the ledger: %s", out)
	}
	r.Git("push", "--quiet", r.RemoteURL(giteatest.Bot), ledger)
	giteatest.Await(t, "Gitea knows the branch", func() bool { return strings.Contains(run(giteatest.Bot, "doctor").Stdout, "is protected") })
	run(giteatest.Bot, "doctor").Want(t, 0, "only an admin of the repository may see webhooks")
	run(giteatest.Member, "doctor").Want(t, 1, "member may not push")
}

func TestDoctorOnTokensAndConfig(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	doctor := func(token string, args ...string) clitest.Result {
		return clitest.Run(t, r.Dir, append(r.Env(giteatest.Bot), "LANDFALL_TOKEN="+token), append([]string{"doctor"}, args...)...)
	}
	doctor(r.Server.Token(giteatest.Maintainer), "--no-webhook").Want(t, 0, "is empty")
	r.Commit("Begin", ".landfall.yml", "converge:\n  mentons: true\n")
	r.Push()
	doctor(r.Server.ScopedToken(t, giteatest.Bot, "read:issue", "read:repository")).
		Want(t, 1, "scope write:issue", "scope write:repository", "scope read:user", ".landfall.yml:2")
	doctor(r.Server.Token(giteatest.Reader)).Want(t, 1, "reader has no write access")
	doctor("not-a-token").Want(t, 1, "wrong or has expired")
	doctor("").Want(t, 1, "none is set")
	doctor(r.Server.Token(giteatest.Bot), "--webhook-url", "landfall.example.com").Want(t, 2, "not a web address")
	if issues := giteatest.Must(r.As(giteatest.Bot).Issues(t.Context(), forge.IssueQuery{}))(t); len(issues) > 0 ||
		r.Git("ls-remote", "--tags", "origin") != "" {
		t.Error("trying the scopes wrote something")
	}
}

func TestInitForCIOnly(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("Begin")
	r.Push()
	clitest.Run(t, r.Dir, r.Env(giteatest.Maintainer), "init", "--workflow").
		Want(t, 0, "write .gitea/workflows/landfall.yml", "create label", "advisory")
	r.Commit("Add Landfall")
	r.Push()
	clitest.Run(t, r.Dir, r.Env(giteatest.Maintainer), "init").Want(t, 0, "Nothing to change", "stays open")
	clitest.Run(t, r.Dir, r.Env(giteatest.Maintainer), "doctor").Want(t, 0, "none is needed", "CI steps alone", "advisory", "behind its head by 1")
}

func TestInitWritesFilesAndOverwritesNone(t *testing.T) {
	t.Parallel()
	c := giteatest.NewClone(t)
	c.Write(".github/workflows/ci.yml", "", "sub/x", "")
	read := func(path string) string { return string(giteatest.Must(os.ReadFile(filepath.Join(c.Dir, path)))(t)) }
	run := func(args ...string) clitest.Result {
		return clitest.Run(t, filepath.Join(c.Dir, "sub"), nil, append([]string{"init"}, args...)...)
	}
	all := []string{"--workflow", "--runs-on", "self-hosted, linux", "--hook", "--issue-form"}
	run(append(all, "--dry-run")...).Want(t, 0, "would write")
	run(all...).Want(t, 0, "write .github/workflows/landfall.yml", "pre-push") // a .gitea/workflows would switch ci.yml off
	run(all...).Want(t, 0, "Nothing to change")
	run("--workflow", "--runs-on", "other").Want(t, 0, "left as it is")
	if workflow := read(".github/workflows/landfall.yml"); !strings.Contains(workflow, `runs-on: [self-hosted, "linux"]`) ||
		strings.Contains(workflow, "actions/checkout") {
		t.Error(workflow)
	}
	if read(".gitea/ISSUE_TEMPLATE/wave.yml") != string(giteatest.Must(os.ReadFile("../../../.gitea/ISSUE_TEMPLATE/wave.yml"))(t)) {
		t.Error("the embedded issue form differs from this repository's")
	}
	run("--workflow", "--runs-on", "a\nsteps: x").Want(t, 2, "--runs-on")
	run("--workflow", "--action", "landfall").Want(t, 2, "--action")
	run("--runs-on", "x").Want(t, 2, "--workflow")
	run("--workflow", "--webhook-url", "https://example.com").Want(t, 2)
	run().Want(t, 2, "no forge")

	if testing.Short() {
		return
	}
	other := t.TempDir()
	clitest.Run(t, other, nil, "init", "--workflow", "--forge", "github", "--action", "tools/landfall@v1").Want(t, 0)
	lint := exec.CommandContext(t.Context(), giteatest.Must(program.Actionlint().Find(t.Context()))(t),
		filepath.Join(c.Dir, ".github/workflows/landfall.yml"), filepath.Join(other, ".github/workflows/landfall.yml"),
		filepath.Join(other, ".github/workflows/landfall-schedule.yml"))
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestThePrePushHookChecksEachPushedRange(t *testing.T) {
	t.Parallel()
	c, remote, bin := giteatest.NewClone(t), giteatest.NewClone(t, "--bare"), t.TempDir()
	c.Git("remote", "add", "origin", remote.Dir)
	base := c.Commit("Begin")
	c.Git("push", "--quiet", "origin", "master")
	clitest.Run(t, c.Dir, nil, "init", "--hook").Want(t, 0)
	calls := filepath.Join(bin, "calls")
	if err := os.WriteFile(filepath.Join(bin, "landfall"), []byte("#!/bin/sh\necho \"$*\" >>\"$CALLS\"\nexit $VERDICT\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	push := func(verdict, refspec string) error {
		cmd := exec.CommandContext(t.Context(), "git", "push", "origin", refspec)
		cmd.Dir, cmd.Env = c.Dir, slices.Concat(os.Environ(), giteatest.GitEnv(), []string{
			"PATH=" + bin + ":" + os.Getenv("PATH"), "CALLS=" + calls, "VERDICT=" + verdict,
		})
		return cmd.Run()
	}
	first, second := c.Commit("One"), c.Commit("Two")
	if push("0", first+":refs/heads/wave/3") != nil || push("1", second+":refs/heads/wave/3") == nil ||
		push("1", ":wave/3") != nil || push("0", first+":master") != nil {
		t.Error("the check's verdict did not decide the push")
	}
	want := fmt.Sprintf("wave check --branch wave/3 %s..%s\nwave check --branch wave/3 %[1]s..%[3]s\nwave check --branch master %[1]s..%[2]s\n",
		base, first, second)
	if got := string(giteatest.Must(os.ReadFile(calls))(t)); got != want {
		t.Errorf("ran:\n%swant:\n%s", got, want)
	}
}
