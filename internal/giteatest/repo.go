package giteatest

import (
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
)

// Repo is a public repository on the server, with a clone that pushes as the maintainer.
type Repo struct {
	*Clone
	Server *Server
	Name   forge.RepoName
}

// NewRepo makes an empty repository. Options, such as "name" or "private", go to Gitea's API.
// Unless the server is Stock, its hooks are lightened.
func (s *Server) NewRepo(t T, options ...JSON) *Repo {
	t.Helper()
	settings := JSON{"name": fmt.Sprint("app-", s.serial.Add(1)), "object_format_name": "sha1"}
	for _, o := range options {
		maps.Copy(settings, o)
	}
	r := &Repo{
		Clone:  NewClone(t, fmt.Sprint("--object-format=", settings["object_format_name"])),
		Server: s, Name: forge.RepoName{Owner: Org, Name: fmt.Sprint(settings["name"])},
	}
	s.API(t, Maintainer, http.MethodPost, "/orgs/"+Org+"/repos", settings, nil)
	r.addCollaborators()
	if !s.Stock {
		s.lightenHooks(t, filepath.Join(r.bareDir(), "hooks"))
	}
	r.Git("remote", "add", "origin", r.RemoteURL(Maintainer))
	return r
}

func (r *Repo) addCollaborators() {
	r.t.Helper()
	r.API(Maintainer, http.MethodPut, "/collaborators/"+Bot, JSON{"permission": "write"}, nil)
	r.API(Maintainer, http.MethodPut, "/collaborators/"+Reader, JSON{"permission": "read"}, nil)
}

// WithoutActions switches Actions off. Gitea otherwise runs git to look for workflows at each push, comment and label.
func (r *Repo) WithoutActions() *Repo {
	r.t.Helper()
	r.API(Maintainer, http.MethodPatch, "", JSON{"has_actions": false}, nil)
	return r
}

// Fork makes a fork of the maintainer's, with issues of its own. The clone pushes to that from then on.
func (r *Repo) Fork() *Repo {
	r.t.Helper()
	fork := &Repo{Clone: r.Clone, Server: r.Server, Name: forge.RepoName{Owner: Maintainer, Name: r.Name.Name + "-fork"}}
	r.API(Maintainer, http.MethodPost, "/forks", JSON{"name": fork.Name.Name}, nil)
	fork.addCollaborators()
	fork.API(Maintainer, http.MethodPatch, "", JSON{"has_issues": true, "has_pull_requests": true, "has_releases": true}, nil)
	fork.Git("remote", "set-url", "origin", fork.RemoteURL(Maintainer))
	return fork
}

// RemoteURL is the git address, with an account's token in it.
func (r *Repo) RemoteURL(user string) string {
	return strings.Replace(r.Server.URL, "://", "://"+user+":"+r.Server.Token(user)+"@", 1) + "/" + r.Name.String() + ".git"
}

// Env holds the variables that point a command at this repository, as an account.
func (r *Repo) Env(user string) []string {
	return []string{"LANDFALL_URL=" + r.Server.URL, "LANDFALL_REPO=" + r.Name.String(), "LANDFALL_TOKEN=" + r.Server.Token(user)}
}

// API is Server.API for a path below the repository.
func (r *Repo) API(user, method, path string, in, out any) {
	r.t.Helper()
	r.Server.API(r.t, user, method, "/repos/"+r.Name.String()+path, in, out)
}

// As returns the adapter, as an account.
func (r *Repo) As(user string) forge.Repo { return r.Server.Client(user).Repo(r.Name) }

// View reads the repository as a rule would, as an account.
func (r *Repo) View(user string) *view.View {
	r.t.Helper()
	return Must(view.NewReader(r.Server.Client(user)).Open(r.t.Context(), r.Name))(r.t)
}

// Applier returns an Applier that writes, and logs nothing.
func Applier() *change.Applier { return change.NewApplier(false, slog.New(slog.DiscardHandler)) }

// Push pushes the checked-out branch, or else what the arguments say.
func (r *Repo) Push(args ...string) {
	r.t.Helper()
	if len(args) == 0 {
		args = []string{"HEAD"}
	}
	r.Git(append([]string{"push", "--quiet", "origin"}, args...)...)
}

// Merge opens a pull request from the checked-out commit to a base, and merges it in a style such as "squash".
// The base is then checked out. It returns the pull request's number.
func (r *Repo) Merge(author, base, title, body, style string) int {
	r.t.Helper()
	head := fmt.Sprint("topic-", r.Server.serial.Add(1))
	r.Push("HEAD:refs/heads/" + head)
	var pull struct{ Number int }
	r.API(author, http.MethodPost, "/pulls", JSON{"head": head, "base": base, "title": title, "body": body}, &pull)
	path := fmt.Sprintf("/api/v1/repos/%s/pulls/%d/merge", r.Name, pull.Number)
	Await(r.t, "Gitea has checked the pull request", func() bool {
		return r.Server.request(r.t.Context(), Maintainer, http.MethodPost, path, JSON{"do": style}, nil) == nil
	})
	r.Git("fetch", "--quiet", "origin", base)
	r.Git("checkout", "--quiet", "-B", base, "FETCH_HEAD")
	return pull.Number
}

// RemoveStaleLocks does what Gitea's administrator must after a client has hung up on a push. It counts the locks.
func (r *Repo) RemoveStaleLocks(age time.Duration) (removed int) {
	_ = filepath.WalkDir(filepath.Join(r.bareDir(), "refs"), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && filepath.Ext(path) == ".lock" && time.Since(info.ModTime()) > age && os.Remove(path) == nil {
			removed++
		}
		return nil
	})
	return removed
}

func (r *Repo) bareDir() string {
	return filepath.Join(r.Server.dir, "data", "gitea-repositories", r.Name.Key()+".git")
}

// Ref returns a ref's target on the server, or "".
func (r *Repo) Ref(name string) string {
	r.t.Helper()
	sha, _, _ := strings.Cut(r.Git("ls-remote", "origin", name), "\t")
	return sha
}

// NewIssue opens an issue as an account and returns its number.
func (r *Repo) NewIssue(user, title, body string) int {
	r.t.Helper()
	var made struct{ Number int }
	r.API(user, http.MethodPost, "/issues", JSON{"title": title, "body": body}, &made)
	return made.Number
}

// Issue reads an issue.
func (r *Repo) Issue(number int) forge.Issue {
	r.t.Helper()
	return Must(r.As(Maintainer).Issue(r.t.Context(), number))(r.t)
}

// SetOpen closes or reopens an issue as the maintainer.
func (r *Repo) SetOpen(number int, open bool) {
	r.t.Helper()
	if err := r.As(Maintainer).EditIssue(r.t.Context(), number, forge.IssueEdit{Open: &open}); err != nil {
		r.t.Fatalf("%v", err)
	}
}

// Say comments as an account.
func (r *Repo) Say(user string, number int, body string) forge.Comment {
	r.t.Helper()
	return Must(r.As(user).CreateComment(r.t.Context(), number, body))(r.t)
}

// Said lists the bodies of an account's comments on an issue, oldest first.
func (r *Repo) Said(user string, number int) []string {
	r.t.Helper()
	var bodies []string
	for _, c := range Must(r.As(Maintainer).Comments(r.t.Context(), number))(r.t) {
		if c.Author.Is(user) {
			bodies = append(bodies, c.Body)
		}
	}
	return bodies
}
