package cli

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"landfall/internal/forge"
)

// ParseRepos reads values of --repo, each of which may hold several names, parted by commas or spaces.
// owners holds, in lower case, those of whom "owner/*" names all.
func ParseRepos(values []string) (repos []forge.RepoName, owners []string, err error) {
	for _, text := range repoWords(values) {
		owner, whole := strings.CutSuffix(text, "/*")
		if whole {
			owner += "/any"
		}
		name, err := forge.ParseRepoName(owner)
		switch {
		case err != nil:
			return nil, nil, Usagef("--repo %.120q names no repository: write it as owner/name, or owner/* for all of an owner's", text)
		case whole:
			owners = append(owners, strings.ToLower(name.Owner))
		default:
			repos = append(repos, name)
		}
	}
	slices.Sort(owners)
	return repos, slices.Compact(owners), nil
}

func repoWords(values []string) (words []string) {
	for _, value := range values {
		names := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		if len(names) == 0 {
			names = []string{value} // a blank must not open a server to every repository
		}
		words = append(words, names...)
	}
	return words
}

// RepoValues lists the values of --repo, or else that of the variables.
func (a *App) RepoValues() []string {
	if len(a.repos) == 0 && a.RepoVariable() != "" {
		return []string{a.RepoVariable()}
	}
	return a.repos
}

// several reports whether the settings may name more than one repository.
func (a *App) several() bool {
	words := repoWords(a.RepoValues())
	return len(words) > 1 || len(words) == 1 && strings.Contains(words[0], "*")
}

// RepoPatterns is the repositories to work on: those that are named, and the owners of whom "owner/*" names all.
func (a *App) RepoPatterns(ctx context.Context) (repos []forge.RepoName, owners []string, err error) {
	if len(a.RepoValues()) > 0 {
		return ParseRepos(a.RepoValues())
	}
	name, err := a.RepoName(ctx)
	return []forge.RepoName{name}, nil, err
}

// oneOfSeveral serves a command for one repository where a variable names several: the checkout says which.
func (a *App) oneOfSeveral(ctx context.Context) (forge.RepoName, error) {
	repos, owners, err := ParseRepos(a.RepoValues())
	if err != nil {
		return forge.RepoName{}, err
	}
	if len(a.repos) == 0 {
		here := a.Checkout().Origin(ctx).Repo
		named := slices.ContainsFunc(repos, func(name forge.RepoName) bool { return name.Key() == here.Key() })
		if named || slices.Contains(owners, strings.ToLower(here.Owner)) {
			return here, nil
		}
	}
	return forge.RepoName{}, Usagef("this command works on one repository: give --repo once, as owner/name")
}
