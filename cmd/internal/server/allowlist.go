package server

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"landfall/internal/forge"
)

// allowlist is what --repo names. An empty one allows every repository.
type allowlist struct {
	repos  []forge.RepoName
	owners []string
}

// parseAllowlist reads values that may each hold several names, parted by commas or spaces.
func parseAllowlist(values []string) (allowlist, error) {
	var a allowlist
	for _, value := range values {
		names := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		if len(names) == 0 {
			names = []string{value} // a blank must not open the server to every repository
		}
		for _, text := range names {
			owner, whole := strings.CutSuffix(text, "/*")
			if whole {
				owner += "/any"
			}
			switch name, err := forge.ParseRepoName(owner); {
			case err != nil:
				return a, fmt.Errorf("--repo %.120q names no repository: write it as owner/name, or owner/* for all of an owner's", text)
			case whole:
				a.owners = append(a.owners, strings.ToLower(name.Owner))
			default:
				a.repos = append(a.repos, name)
			}
		}
	}
	slices.Sort(a.owners)
	a.owners = slices.Compact(a.owners)
	return a, nil
}

func (a allowlist) allows(repo forge.RepoName) bool {
	return len(a.repos)+len(a.owners) == 0 || slices.Contains(a.owners, strings.ToLower(repo.Owner)) ||
		slices.ContainsFunc(a.repos, func(named forge.RepoName) bool { return named.Key() == repo.Key() })
}
