// This made the files beside it. It runs in a checkout of the released commit, and so writes what that wrote:
//
//	cp record_test.go CHECKOUT/cmd/internal/server/
//	go test -C CHECKOUT ./cmd/internal/server -run TestRecord -into "$PWD"
package server

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

var into = flag.String("into", "", "the folder for the files")

const recordedConfig = `proofs: {unit: {run: 'true'}}
waves:
  attempts: 1
  idle_timeout: 876000h
  max_duration: 876000h
  routes: [{name: cloud, workflow: wave.yml, lanes: 9}]
`

func TestRecord(t *testing.T) {
	r := newProject(t, 0)
	r.API(giteatest.Maintainer, "PATCH", "", giteatest.JSON{"name": "released"}, nil)
	r.Name.Name = "released"
	r.Git("remote", "set-url", "origin", r.RemoteURL(giteatest.Maintainer))
	r.Commit("Start", ".landfall.yml", recordedConfig, ".gitea/workflows/wave.yml",
		"on:\n  workflow_dispatch:\n    inputs: {wave: {}, attempt: {}}\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n")
	r.Push()
	p := start(t, r.env(r.Server.URL), "--repo", r.Name.String(), "--catch-up=1s")
	p.awaitCaughtUp()
	await := func(issue int, phase string) {
		giteatest.Await(t, fmt.Sprint(issue, " is ", phase), func() bool { return r.Issue(issue).HasLabel("wave/" + phase) })
	}
	open := func(scope, commands, phase string) {
		issue := r.NewIssue(giteatest.Maintainer, "Work on "+scope, "### Objective\nWork.\n### Scope\n"+scope+"\n### Verification\n- proof:unit")
		r.Say(giteatest.Member, issue, commands)
		await(issue, phase)
	}
	worker := func(args ...string) {
		cmd := command(t, "landfall", append(r.Env(giteatest.Member), "PATH="+os.Getenv("PATH")), append([]string{"wave"}, args...)...)
		cmd.Dir = r.Dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	open("a/", "/admit", "approved")
	open("b/", "/dispatch", "building")
	open("b/x", "/dispatch", "queued")
	open("c/", "/dispatch", "building")
	open("d/", "/dispatch", "building")
	open("e/", "/dispatch", "building")
	open("f/", "/admit\n/cancel not now", "cancelled")
	open("g/", "/admit\n/hold\n/dispatch", "queued")
	worker("claim", "2")
	worker("fail", "5", "--reason", "No luck.")
	await(5, "blocked")
	r.Commit("Fixes #6", "e/file", "done")
	r.Push()
	await(6, "landed")
	r.Git("switch", "--quiet", "-c", "wave/4")
	r.Commit("Work", "c/file", "done")
	r.Push("wave/4")
	worker("prove", "4")
	worker("finish", "4", "--units", "100")
	await(4, "review")
	p.deliver("push", pushPayload(r.Name, r.Head(), r.Head()))
	p.awaitIdle()
	p.end(os.Interrupt)

	// One delivery is left waiting.
	down := r.Server.NewProxy(t)
	down.SetFaults(func(*http.Request) giteatest.Fault { return giteatest.Refuse })
	p = start(t, r.env(down.URL), "--repo", r.Name.String())
	p.deliver("push", pushPayload(r.Name, r.Head(), r.Head()))
	giteatest.Await(t, "a pass has failed", func() bool { return p.state().Repos[0].Failures > 0 })
	p.end(os.Interrupt)

	var tracker struct {
		Issues   []forge.Issue
		Comments []forge.Comment
	}
	for number := 1; number <= 9; number++ {
		tracker.Issues = append(tracker.Issues, r.Issue(number))
		tracker.Comments = append(tracker.Comments, giteatest.Must(r.As(giteatest.Bot).Comments(t.Context(), number))(t)...)
	}
	mirror := giteatest.NewClone(t)
	mirror.Git("fetch", "--quiet", "--update-head-ok", r.RemoteURL(giteatest.Bot), "refs/heads/*:refs/heads/*", "refs/landfall/*:refs/landfall/*")
	mirror.Git("bundle", "create", filepath.Join(*into, "repository.bundle"), "--glob=refs/*")
	for name, data := range map[string][]byte{
		"tracker.json":   giteatest.Must(json.MarshalIndent(tracker, "", " "))(t),
		"landfall.db.gz": giteatest.Must(exec.Command("gzip", "-9nc", r.database).Output())(t),
	} {
		if err := os.WriteFile(filepath.Join(*into, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
