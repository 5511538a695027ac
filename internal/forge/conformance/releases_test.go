package conformance

import (
	"net/http"
	"sync/atomic"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestAReleaseIsMadeOnceAndReadBack(t *testing.T) {
	onBoth(t, func(t *testing.T, l local) {
		s := l.subject(t)
		commit := s.start()
		proxy := l.proxy()
		var posts atomic.Int32
		proxy.SetFaults(func(r *http.Request) giteatest.Fault {
			if r.Method == http.MethodPost && posts.Add(1) == 1 {
				return giteatest.LoseReply
			}
			return giteatest.Pass
		})
		lossy := l.open(proxy.URL, l.token(giteatest.Bot)).Repo(l.name)
		for i, tag := range []string{"sdk/v1.0.0", "@acme/ui@2.0.0-rc.1+7"} {
			s.ok(s.repo.CreateTag(s.ctx, tag, commit, "Release"))
			_, err := s.repo.Release(s.ctx, tag)
			s.is(err, forge.ErrNotFound)
			release := forge.NewRelease{Tag: tag, Commit: commit, Title: "Title", Notes: "### Fixes\n\n- é\n", Prerelease: i == 1}
			s.ok(lossy.CreateRelease(s.ctx, release))
			s.is(s.repo.CreateRelease(s.ctx, forge.NewRelease{Tag: tag, Commit: commit, Title: "Other"}), forge.ErrConflict)
			s.equal(tag, must(s.repo.Release(s.ctx, tag))(s), forge.Release{Tag: tag, Title: "Title", Notes: release.Notes, Prerelease: i == 1})
		}
		s.equal("releases", len(must(s.repo.ReleasedTags(s.ctx))(s)), 2)
	})
}
