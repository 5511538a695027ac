package server

import (
	"net/http"
	"path/filepath"
	"testing"

	"landfall/internal/giteatest"
)

func TestAServerWithRepoFollowsARename(t *testing.T) {
	t.Parallel()
	r := newProject(t, 2)
	old := r.Name
	p := start(t, r.env(r.Server.URL), "--repo", old.String())
	p.awaitCaughtUp()
	r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"name": old.Name + "-new"}, nil)
	r.Name.Name += "-new"
	r.Git("remote", "set-url", "origin", r.RemoteURL(giteatest.Maintainer))
	for issue := 1; issue <= 2; issue++ { // the first delivery only makes the new name known
		do(t, http.DefaultClient, p.signed("push", r.fix(issue)))
		r.awaitCursor()
		r.wantClosedOnce(issue)
	}
}

func TestAServerOfAnOwnerLeavesAnOldNameThatNoCommitShows(t *testing.T) {
	t.Parallel()
	org := giteatest.Shared(t).NewOrg(t)
	r := &project{Repo: org.NewRepo("app"), t: t, database: filepath.Join(t.TempDir(), "landfall.db")}
	r.Commit("Begin")
	r.Push()
	p := start(t, r.env(r.Server.URL), "--repo", org.Name+"/*", "--catch-up=300ms")
	p.awaitCaughtUp()
	r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"name": "web"}, nil)
	giteatest.Await(t, "only the new name is served", func() bool {
		repos := p.state().Repos
		return len(repos) == 2 && repos[0].Unreachable() && repos[1].Status == "current"
	})
}
