package checkout

import (
	"context"
	"net/url"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/lazy"
)

// Origin is the forge and repository that a remote points at.
type Origin struct {
	// URL is the forge's likely web address, with no credentials.
	URL  string
	Repo forge.RepoName
}

// Origin reads the checkout's remote. It is zero where there is none, or it is a local path.
func (c Checkout) Origin(ctx context.Context) Origin {
	remote := c.Remote(ctx)
	if remote == "" {
		return Origin{}
	}
	address, _ := c.Git(ctx, "remote", "get-url", "--", remote)
	return ParseOrigin(address)
}

var scpLike = lazy.Compile(`^(?:[^@/]+@)?([^:/]{2,}):([^/].*)$`)

// ParseOrigin reads a remote's address in any of git's forms.
func ParseOrigin(address string) Origin {
	if m := scpLike().FindStringSubmatch(address); m != nil {
		address = "ssh://" + m[1] + "/" + m[2]
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return Origin{}
	}
	parts := strings.Split(strings.TrimRight(u.Path, "/"), "/")
	cut := max(len(parts)-2, 0)
	repo, err := forge.ParseRepoName(strings.Join(parts[cut:], "/"))
	if err != nil {
		return Origin{}
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return Origin{URL: "https://" + u.Hostname(), Repo: repo}
	}
	return Origin{URL: u.Scheme + "://" + u.Host + strings.Join(parts[:cut], "/"), Repo: repo}
}
