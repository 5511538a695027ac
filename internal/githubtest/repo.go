package githubtest

import (
	"fmt"
	"path/filepath"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const defaultBranch = "master"

// Repo is a public repository on the server, with a clone that pushes as the maintainer.
type Repo struct {
	*giteatest.Clone
	Server *Server
	Name   forge.RepoName

	id       int64
	bare     string
	archived bool
	// styles are the allowed ways to merge.
	styles   []string
	issues   []*issue
	comments []*comment
	labels   []label
	statuses []status
	releases []string
	runs     []*Run
	hooks    []*hook
	rulesets []*ruleset

	checkRuns      []*CheckRun
	workflowStates map[string]string
}

// NewRepo makes an empty repository.
func (s *Server) NewRepo() *Repo {
	s.t.Helper()
	r := &Repo{Clone: giteatest.NewClone(s.t), Server: s, styles: []string{"merge", "squash", "rebase"}}
	r.workflowStates = map[string]string{}
	s.locked(func() {
		r.id = s.id()
		r.Name, r.bare = forge.RepoName{Owner: giteatest.Org, Name: fmt.Sprint("app-", r.id)}, filepath.Join(s.dir, fmt.Sprint(r.id, ".git"))
		s.repos[r.Name.Key()] = r
	})
	r.Git("init", "--quiet", "--bare", "--template=", "--initial-branch="+defaultBranch, r.bare)
	r.Git("remote", "add", "origin", r.RemoteURL(Token(giteatest.Maintainer)))
	return r
}

func (r *Repo) json(who *account) object {
	return object{
		"id": r.id, "name": r.Name.Name, "full_name": r.Name.String(), "owner": object{"login": r.Name.Owner, "type": "Organization"},
		"default_branch": defaultBranch, "archived": r.archived, "has_issues": true, "private": false, "permissions": who.rights(),
		"size": 0, // it is worked out hourly, and is 0 at first (the schema "full-repository")
	}
}

func (r *Repo) api(format string, args ...any) string {
	return r.Server.api("/repos/%s%s", r.Name, fmt.Sprintf(format, args...))
}

// RemoteURL is the git address, with a token in it.
func (r *Repo) RemoteURL(token string) string {
	return strings.Replace(r.Server.URL, "://", "://x-access-token:"+token+"@", 1) + "/" + r.Name.String() + ".git"
}

// Env holds the variables that point a command at this repository, as an account.
func (r *Repo) Env(login string) []string {
	return []string{"LANDFALL_URL=" + r.Server.URL, "LANDFALL_REPO=" + r.Name.String(), "LANDFALL_TOKEN=" + Token(login)}
}

// As returns the adapter, as an account.
func (r *Repo) As(login string) forge.Repo { return r.Server.Client(login).Repo(r.Name) }

// Archive makes the repository read-only.
func (r *Repo) Archive() { r.Server.locked(func() { r.archived = true }) }

// Rename gives the repository another name; the old one redirects.
func (r *Repo) Rename(name string) {
	r.Server.locked(func() {
		r.Name.Name = name
		r.Server.repos[r.Name.Key()] = r
	})
}

// AllowMerges leaves only some of "merge", "squash" and "rebase".
func (r *Repo) AllowMerges(styles ...string) { r.Server.locked(func() { r.styles = styles }) }

// Release publishes a release of a tag.
func (r *Repo) Release(tag string) { r.Server.locked(func() { r.releases = append(r.releases, tag) }) }

// Push pushes the checked-out branch, or else what the arguments say.
func (r *Repo) Push(args ...string) {
	r.Server.t.Helper()
	if len(args) == 0 {
		args = []string{"HEAD"}
	}
	r.Git(append([]string{"push", "--quiet", "origin"}, args...)...)
}

// Ref returns a ref's target on the server, or "".
func (r *Repo) Ref(name string) (sha string) {
	r.Server.locked(func() { sha = r.refs()[name] })
	return sha
}

// NewIssue opens an issue as an account and returns its number.
func (r *Repo) NewIssue(login, title, body string) int {
	r.Server.t.Helper()
	return giteatest.Must(r.As(login).CreateIssue(r.Server.t.Context(), title, body))(r.Server.t).Number
}

// Issue reads an issue.
func (r *Repo) Issue(number int) forge.Issue {
	r.Server.t.Helper()
	return giteatest.Must(r.As(giteatest.Maintainer).Issue(r.Server.t.Context(), number))(r.Server.t)
}

// SetOpen closes or reopens an issue as the maintainer.
func (r *Repo) SetOpen(number int, open bool) {
	r.Server.locked(func() { r.issue(int64(number)).setOpen(r.Server.accounts[Token(giteatest.Maintainer)], open, "") })
}

// Say comments as an account.
func (r *Repo) Say(login string, number int, body string) forge.Comment {
	r.Server.t.Helper()
	return giteatest.Must(r.As(login).CreateComment(r.Server.t.Context(), number, body))(r.Server.t)
}

// Said lists the bodies of an account's comments on an issue, oldest first.
func (r *Repo) Said(login string, number int) (bodies []string) {
	r.Server.locked(func() {
		for _, c := range r.comments {
			if c.issue.number == number && c.author.login == login {
				bodies = append(bodies, c.body)
			}
		}
	})
	return bodies
}
