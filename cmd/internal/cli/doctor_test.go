package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
	"landfall/waves"
)

// answers holds replies, as JSON, by the end of a request's path. One that is a number is that status.
type answers map[string]string

// cannedProxy returns the setting for a proxy that gives some answers of its own, and never shows a webhook's header.
func cannedProxy(t *testing.T, forgeURL string, own answers) string {
	t.Helper()
	forward := httputil.NewSingleHostReverseProxy(giteatest.Must(url.Parse(forgeURL))(t))
	forward.ModifyResponse = func(resp *http.Response) error {
		body, err := io.ReadAll(resp.Body)
		body = regexp.MustCompile(`"authorization_header":"[^"]*"`).ReplaceAll(body, []byte(`"authorization_header":""`))
		resp.Header.Del("Content-Length")
		resp.Body = io.NopCloser(bytes.NewReader(body))
		return err
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for end, reply := range own {
			if strings.HasSuffix(r.URL.Path, end) {
				w.Header().Set("Content-Type", "application/json")
				if status := 0; json.Unmarshal([]byte(reply), &status) == nil {
					w.WriteHeader(status)
				}
				_, _ = io.WriteString(w, reply)
				return
			}
		}
		r.Header.Del("Accept-Encoding")
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return "LANDFALL_URL=" + proxy.URL
}

func version(text string) answers {
	return answers{"/api/v1/version": fmt.Sprintf(`{"version": %q}`, text)}
}

func wantNot(t *testing.T, r clitest.Result, text string) {
	t.Helper()
	if strings.Contains(r.Stdout+r.Stderr, text) {
		t.Errorf("%q was printed:\n%s%s", text, r.Stdout, r.Stderr)
	}
}

func TestInitKeepsAHeaderThatTheForgeHides(t *testing.T) {
	t.Parallel()
	r, headers := giteatest.Shared(t).NewRepo(t), make(chan string, 100)
	r.Commit("Begin")
	r.Push()
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { headers <- req.Header.Get("Authorization") }))
	defer receiver.Close()
	env := append(r.Env(giteatest.Maintainer), cannedProxy(t, r.Server.URL, version("1.27.0")), "LANDFALL_WEBHOOK_SECRET=right")
	run := func(args ...string) clitest.Result { return clitest.Run(t, r.Dir, env, args...) }
	run("init", "--webhook-url", receiver.URL).Want(t, 0, "create webhook")
	var hooks []struct {
		ID     int
		Events []string
	}
	r.API(giteatest.Maintainer, http.MethodGet, "/hooks", nil, &hooks)
	path := fmt.Sprint("/hooks/", hooks[0].ID)
	edit := giteatest.JSON{"authorization_header": "Bearer mine", "events": hooks[0].Events}
	r.API(giteatest.Maintainer, http.MethodPatch, path, edit, nil)
	run("init", "--webhook-url", receiver.URL).Want(t, 0, "Nothing to change")

	env = append(env, "LANDFALL_WEBHOOK_SECRET=wrong")
	wantNot(t, run("doctor"), "ok       webhook")

	edit["branch_filter"] = "master"
	r.API(giteatest.Maintainer, http.MethodPatch, path, edit, nil)
	run("init", "--webhook-url", receiver.URL).Want(t, 1, "branch filter", "left as it is", "--new-secret")
	r.API(giteatest.Maintainer, http.MethodPost, path+"/tests", nil, nil)
	giteatest.Await(t, "a delivery has the operator's header", func() bool { return len(headers) > 0 && <-headers == "Bearer mine" })
	run("init", "--webhook-url", receiver.URL, "--new-secret").Want(t, 0, "update webhook", "enter it again")
}

func TestDoctorHoldsTheForgeAgainstWhatTheRepositoryUses(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("Begin", ".landfall.yml", "failures: {watch: true}\nwaves: {routes: [{name: ci, workflow: wave.yml}]}\n",
		".gitea/workflows/wave.yml", "on: workflow_dispatch\njobs: {a: {steps: [{uses: acme/landfall/actions/wave@main}]}}\n",
		".forgejo/workflows/ci.yml", "on: workflow_dispatch\n")
	r.Push()
	run := func(posesAs string, args ...string) clitest.Result {
		return clitest.Run(t, r.Dir, append(r.Env(giteatest.Bot), cannedProxy(t, r.Server.URL, version(posesAs))), args...)
	}
	run("1.25.5", "init").Want(t, 0)
	run("1.21.11", "doctor").Want(t, 1, "Gitea 1.21.11 is too old for this: Closing")
	run("1.22.6", "doctor").Want(t, 1, "too old for this: `failures.watch`", "upgrade it to 1.23", "upgrade it to 1.24")
	wantNot(t, run("1.24.0", "doctor").Want(t, 0, "note     version", "write its full URL"), "permissions")
	run("1.26.0", "doctor").Want(t, 0, "has all that the config uses", "has no `permissions:`")
	run("development", "doctor").Want(t, 0, "no version that can be read")
	run("13.0.1+gitea-1.22.0", "doctor").Want(t, 1, ".gitea/workflows/wave.yml never runs, since Forgejo reads only .forgejo/workflows")
	run("13.0.1+gitea-1.22.0", "init", "--workflow", "--dry-run").Want(t, 0, "write .forgejo/workflows/landfall.yml")
	run("1.25.5", "init", "--workflow", "--action", "tools/landfall@main").Want(t, 0, "write .gitea/workflows/landfall.yml", "write its full URL")

	r.API(giteatest.Maintainer, http.MethodPut, "/actions/workflows/wave.yml/disable", nil, nil)
	run("1.25.5", "doctor").Want(t, 1, "wave.yml is disabled")
	r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_actions": false}, nil)
	run("1.25.5", "doctor").Want(t, 1, "Actions are switched off")
}

func TestDoctorOnWhatAnOrganisationGivesAndTakes(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	api := func(method, path string, in giteatest.JSON) {
		server.API(t, giteatest.Maintainer, method, path, in, nil)
	}
	api(http.MethodPost, "/orgs", giteatest.JSON{"username": "labelled"})
	for _, label := range waves.Labels()[1:] {
		api(http.MethodPost, "/orgs/labelled/labels", giteatest.JSON{"name": label.Name, "color": "#" + label.Color})
	}
	api(http.MethodPost, "/orgs/labelled/repos", giteatest.JSON{"name": "app", "auto_init": true, "private": true})
	api(http.MethodPost, "/repos/labelled/app/issues", giteatest.JSON{"title": "An issue"})
	var team struct{ ID int }
	units := map[string]string{"repo.code": "write", "repo.pulls": "write", "repo.issues": "write"}
	settings := giteatest.JSON{"name": "bots", "permission": "read", "includes_all_repositories": true, "units_map": units}
	server.API(t, giteatest.Maintainer, http.MethodPost, "/orgs/labelled/teams", settings, &team)
	api(http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team.ID, giteatest.Bot), nil)
	env := []string{"LANDFALL_URL=" + server.URL, "LANDFALL_REPO=labelled/app", "LANDFALL_TOKEN=" + server.Token(giteatest.Bot)}
	run := func(command string, more ...string) clitest.Result {
		return clitest.Run(t, t.TempDir(), append(env, more...), command)
	}

	wantNot(t, run("init", cannedProxy(t, server.URL, answers{"/orgs/labelled/labels": "403"})).Want(t, 0, "read:organization"), "create label")
	if made := run("init").Want(t, 0, "create label "+waves.Labels()[0].Name); strings.Count(made.Stdout, "create label") != 1 {
		t.Errorf("the organisation's labels were doubled:\n%s", made.Stdout)
	}
	run("doctor").Want(t, 0, "all are there", "landfall-bot may write", "git over HTTP works")
	noIssues := "LANDFALL_TOKEN=" + server.ScopedToken(t, giteatest.Bot, "write:repository", "read:user")
	wantNot(t, run("doctor", noIssues).Want(t, 1, "write:issue"), "read:issue")

	for access, finding := range map[string]string{"read": "may only read the issues", "none": "may not see the issues"} {
		units["repo.issues"] = access
		api(http.MethodPatch, fmt.Sprint("/teams/", team.ID), settings)
		run("doctor").Want(t, 1, finding, "the unit Issues")
	}
	api(http.MethodPatch, "/repos/labelled/app", giteatest.JSON{"name": "renamed", "has_issues": true, "external_tracker": giteatest.JSON{
		"external_tracker_url": "https://issues.example.com", "external_tracker_format": "https://issues.example.com/{index}",
	}})
	run("doctor").Want(t, 0, "warning  repository: it is now labelled/renamed", "note     repository: its issues are in an external tracker")
}

func TestDoctorFindsGitOverHTTPSwitchedOff(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("needs a real Gitea")
	}
	server := giteatest.Must(giteatest.Start(t.Context(), "[repository]", "DISABLE_HTTP_GIT = true"))(t)
	defer server.Stop()
	r := server.NewRepo(t, giteatest.JSON{"auto_init": true})
	clitest.Run(t, r.Dir, r.Env(giteatest.Bot), "doctor").Want(t, 1, "problem  git:", "not allowed", "DISABLE_HTTP_GIT = false")
}

func TestOnGitHubTheWorkflowOutlastsTheDefaultsOfAPublicRepository(t *testing.T) {
	t.Parallel()
	r := githubtest.New(t).NewRepo()
	const folder, released = ".github/workflows/", "on: {pull_request_target: , schedule: [{cron: '7 * * * *'}]}\npermissions: write-all\n"
	r.Commit("Begin", folder+"landfall.yml", released)
	r.Push()
	run := func(idle string, args ...string) clitest.Result {
		states := answers{"/landfall.yml": `{"state": "active"}`, "/landfall-schedule.yml": `{"state": "active"}`}
		states["/"+idle] = `{"state": "disabled_inactivity"}`
		own := answers{}
		for file, state := range states {
			own["/actions/workflows"+file] = state
		}
		return clitest.Run(t, r.Dir, append(r.Env(giteatest.Maintainer), cannedProxy(t, r.Server.URL, own)), args...)
	}
	wantNot(t, run("none", "init", "--workflow").Want(t, 0, "left as it is"), "landfall-schedule.yml")
	run("none", "doctor").Want(t, 0, "only by pull_request_target", "disables it for every event")
	run("landfall.yml", "doctor").Want(t, 1, "no event starts it")

	r.Git("rm", "--quiet", folder+"landfall.yml")
	run("none", "init", "--workflow").Want(t, 0, "write "+folder+"landfall.yml", "write "+folder+"landfall-schedule.yml")
	r.Commit("Write the workflow again")
	r.Push()
	wantNot(t, run("landfall-schedule.yml", "doctor").Want(t, 0, "wait for the schedule", "until landfall.yml next runs"), "for every event")

	// The last step wakes a schedule that GitHub has switched off, and none that a person has.
	_, script, _ := strings.Cut(string(giteatest.Must(os.ReadFile(filepath.Join(r.Dir, folder, "landfall.yml")))(t)), "  workflow=")
	for state, want := range map[string]int{"disabled_inactivity": 1, "disabled_manually": 0, "active": 0} {
		enabled := make(chan bool, 1)
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if req.Method+req.URL.Path+req.Header.Get("Authorization") == "PUT/repos/a/b/actions/workflows/landfall-schedule.yml/enableBearer t" {
				enabled <- true
			}
			_, _ = fmt.Fprintf(w, `{"state": %q}`, state)
		}))
		step := exec.CommandContext(t.Context(), "bash", "-ec", "workflow="+script)
		step.Env = []string{"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + api.URL, "GITHUB_REPOSITORY=a/b", "TOKEN=t"}
		out, err := step.CombinedOutput()
		if api.Close(); err != nil || len(enabled) != want {
			t.Errorf("%s: enabled %d times: %v: %s", state, len(enabled), err, out)
		}
	}
}

func TestDoctorSaysWhoCountsAndPrintsTheLineToAdd(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("Start", ".landfall.yml", "maintainers: [has-left]")
	r.Push()
	doctor := func(user string) string { return clitest.Run(t, r.Dir, r.Env(user), "doctor", "--no-webhook").Stdout }
	has := func(report string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(report, part) {
				t.Errorf("%q is missing from:\n%s", part, report)
			}
		}
	}
	has(doctor(giteatest.Bot), "count as writers: has-left, landfall-bot, maintainer, member\n", "maintainers names has-left,")

	reader := r.Server.NewAccount(t, "reader")
	r.NewTeam(map[string]string{"repo.code": "read", "repo.pulls": "read"}, reader)
	has(doctor(giteatest.Bot), "do not count: maintainer, member, "+reader, "maintainers: [has-left, landfall-bot]\n")
	has(doctor(giteatest.Maintainer), "do not count: "+reader, "maintainers: [has-left, landfall-bot, maintainer, member]\n")
}

func TestAValueWithTwoReadingsOpensWithAWarning(t *testing.T) {
	t.Parallel()
	const warning = `.landfall.yml:1: waves.protected: "My Docs/" could be one item or several`
	h := newBotRepo(t, "waves: {protected: My Docs/}\n")
	clitest.Run(t, h.Dir, nil, "config", "check").Want(t, 0, "is valid", warning)
	h.holds(clitest.Run(t, h.Dir, h.Env(giteatest.Bot), "doctor").Stdout, warning)
	h.restart()
	h.holds(strings.Join(h.pass().Warnings, "\n"), warning)
}
