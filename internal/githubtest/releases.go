package githubtest

import (
	"net/http"
	"slices"
)

// release is what a test or a client has given for one.
type release struct {
	Tag        string `json:"tag_name"`
	Name       string `json:"name"`
	Body       string `json:"body"`
	Prerelease bool   `json:"prerelease"`
}

func (s *Server) releaseRoutes() {
	type key struct {
		repo *Repo
		tag  string
	}
	made := map[key]release{}
	render := func(c *call, tag string) object {
		r := made[key{c.repo, tag}]
		return object{"tag_name": tag, "name": r.Name, "body": r.Body, "draft": false, "prerelease": r.Prerelease}
	}
	s.route("GET ~/releases/tags/{tag...}", "", func(c *call) reply {
		if !slices.Contains(c.repo.releases, c.PathValue("tag")) {
			return notFound()
		}
		return ok(render(c, c.PathValue("tag")))
	})
	s.route("POST ~/releases", "contents=write", func(c *call) reply {
		in := decode[release](c)
		switch {
		case slices.Contains(c.repo.releases, in.Tag): // reported
			return invalid("already_exists", "")
		case c.repo.refs()["refs/tags/"+in.Tag] == "": // GitHub would make the tag (repos/create-release)
			return refuse(http.StatusNotImplemented, "the stand-in serves only releases of tags that exist")
		}
		made[key{c.repo, in.Tag}], c.repo.releases = in, append(c.repo.releases, in.Tag)
		return created(render(c, in.Tag))
	})
}
