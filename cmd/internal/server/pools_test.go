//go:build real

package server

import (
	"fmt"
	"slices"
	"testing"

	"landfall/internal/giteatest"
)

func TestAFreedSharedLaneWakesARepositoryThatGetsNoDelivery(t *testing.T) {
	t.Parallel()
	home, busy, quiet := newProject(t, 0), newProject(t, 0), newProject(t, 0)
	home.Commit("Share", ".landfall.yml", "waves: {routes: [{name: mine, agent: claude, pool: vendor}], pools: {vendor: {lanes: 1}}}\n")
	home.Push()
	run := func(r *project, args ...string) {
		if out, err := command(t, "landfall", r.Env(giteatest.Bot), args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for _, r := range []*project{busy, quiet} {
		r.Commit("Extend", ".landfall.yml", fmt.Sprintln("extends:", home.Name), "src/a.txt", "")
		r.Push()
		r.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWork.\n### Scope\nsrc/")
		run(r, "wave", "dispatch", "1")
		run(r, "wave", "tick")
	}
	p := start(t, home.env(home.Server.URL), "--repo", busy.Name.String(), "--repo", quiet.Name.String())
	p.awaitCaughtUp()
	p.awaitIdle()
	builds := func() bool { return slices.Contains(quiet.Issue(1).Labels, "wave/building") }
	if builds() {
		t.Fatal("two waves build on one lane")
	}
	run(busy, "wave", "cancel", "1")
	p.deliver("push", pushPayload(busy.Name, busy.Head(), busy.Head()))
	giteatest.Await(t, "the other repository's wave builds", builds)
}
