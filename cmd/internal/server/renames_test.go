package server

import (
	"net/http"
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
