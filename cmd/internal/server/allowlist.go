package server

import (
	"slices"
	"strings"

	"landfall/cmd/internal/cli"
	"landfall/internal/forge"
)

// allowlist is what --repo names. An empty one allows every repository.
type allowlist struct {
	repos  []forge.RepoName
	owners []string
}

func parseAllowlist(values []string) (allowlist, error) {
	repos, owners, err := cli.ParseRepos(values)
	return allowlist{repos: repos, owners: owners}, err
}

func (a allowlist) allows(repo forge.RepoName) bool {
	return len(a.repos)+len(a.owners) == 0 || slices.Contains(a.owners, strings.ToLower(repo.Owner)) ||
		slices.ContainsFunc(a.repos, func(named forge.RepoName) bool { return named.Key() == repo.Key() })
}
