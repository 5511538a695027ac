// Package forge holds the types and errors that every forge adapter speaks. It knows no SDK.
package forge

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"landfall/internal/lazy"
)

// Kind names an adapter. Forgejo uses Gitea's.
type Kind string

// The adapters.
const (
	Gitea  Kind = "gitea"
	GitHub Kind = "github"
)

// Client is one forge, seen through one token. It is safe for concurrent use.
type Client interface {
	Kind() Kind
	// URL is the forge's web address, with no trailing slash.
	URL() string
	// Me returns the token's user. It is ErrForbidden for a token that may not ask.
	Me(ctx context.Context) (User, error)
	// Repos lists an owner's repositories that the token can see.
	Repos(ctx context.Context, owner string) ([]RepoInfo, error)
	// OwnerHooks makes no request. Its methods are ErrForbidden or ErrNotFound unless the token's user owns that organisation.
	OwnerHooks(owner string) Webhooks
	// Repo makes no request.
	Repo(name RepoName) Repo
}

// Repo is everything an adapter offers on one repository. Rules declare the part they need.
type Repo interface {
	Name() RepoName
	Links() Links
	// Git returns the address of the git remote and a client that is authorised for it.
	Git() (url string, client *http.Client)
	Info(ctx context.Context) (RepoInfo, error)

	Writers
	Code
	Issues
	Labels
	Statuses
	Checks
	Reviews
	Tags
	Work
	Admin
}

// RepoName is owner/name. Forges ignore its letter case.
type RepoName struct{ Owner, Name string }

var repoPart = lazy.Compile(`^[A-Za-z0-9_.-]{1,100}$`)

// ParseRepoName reads "owner/name".
func ParseRepoName(s string) (RepoName, error) {
	owner, name, _ := strings.Cut(strings.TrimSuffix(strings.Trim(strings.TrimSpace(s), "/"), ".git"), "/")
	for _, part := range []string{owner, name} {
		if !repoPart().MatchString(part) || part == "." || part == ".." {
			return RepoName{}, fmt.Errorf("%.120q is not a repository name: write it as owner/name, such as acme/app", s)
		}
	}
	return RepoName{Owner: owner, Name: name}, nil
}

func (n RepoName) String() string { return n.Owner + "/" + n.Name }

// Key is the same for every spelling of one repository's name.
func (n RepoName) Key() string { return strings.ToLower(n.String()) }

// RepoInfo describes a repository and the token's rights in it.
type RepoInfo struct {
	Name          RepoName
	DefaultBranch string
	Archived      bool
	Mirror        bool
	Empty         bool
	// Private is set if it, or its owner, is hidden from those who have not signed in.
	Private bool
	// HasIssues is false where the built-in tracker is off, as it is with an ExternalTracker.
	HasIssues       bool
	ExternalTracker bool
	HasPulls        bool
	HasActions      bool
	// Upstream is what this is a fork of, or zero.
	Upstream RepoName
	CanPush  bool
	IsAdmin  bool
}

// User is an account on the forge.
type User struct {
	Login string
	// Actions marks the user behind a CI job's token.
	Actions bool
	// App marks a GitHub App that may push, which no list of collaborators names.
	App bool
	// Deleted marks the stand-in for every account that no longer exists.
	Deleted bool
}

// Is reports whether u has this login.
func (u User) Is(login string) bool { return login != "" && strings.EqualFold(u.Login, login) }
