package giteatest

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"

	"landfall/internal/forge"
)

// Organisation is one of a test's own, which Maintainer owns and in which Bot and Member may write.
type Organisation struct {
	Name   string
	Server *Server
	t      T
}

// NewOrg makes an organisation with no repository.
func (s *Server) NewOrg(t T) *Organisation {
	t.Helper()
	o := &Organisation{Name: fmt.Sprint("org-", s.serial.Add(1)), Server: s, t: t}
	s.API(t, Maintainer, http.MethodPost, "/orgs", JSON{"username": o.Name}, nil)
	var team struct{ ID int }
	s.API(t, Maintainer, http.MethodPost, "/orgs/"+o.Name+"/teams", writersTeam(), &team)
	for _, login := range []string{Bot, Member} {
		s.API(t, Maintainer, http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team.ID, login), nil, nil)
	}
	return o
}

// NewRepo makes an empty repository. Options, such as "private", go to Gitea's API.
func (o *Organisation) NewRepo(name string, options ...JSON) *Repo {
	o.t.Helper()
	settings := JSON{"name": name}
	for _, option := range options {
		maps.Copy(settings, option)
	}
	r := &Repo{Clone: NewClone(o.t), Server: o.Server, Name: forge.RepoName{Owner: o.Name, Name: name}}
	o.Server.API(o.t, Maintainer, http.MethodPost, "/orgs/"+o.Name+"/repos", settings, nil)
	if !o.Server.Stock {
		o.Server.lightenHooks(o.t, filepath.Join(r.bareDir(), "hooks"))
	}
	r.Git("remote", "add", "origin", r.RemoteURL(Maintainer))
	return r
}
