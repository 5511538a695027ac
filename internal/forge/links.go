package forge

import (
	"net/url"
	"strconv"
	"strings"
)

// Links builds a repository's web addresses from the operator's URL, never from a payload.
type Links struct {
	Kind Kind
	Base string
	Repo RepoName
}

// Home is the repository's front page.
func (l Links) Home() string { return l.Base + "/" + l.Repo.String() }

// Issue is the page of an issue; for a pull request the forge redirects.
func (l Links) Issue(number int) string { return l.Home() + "/issues/" + strconv.Itoa(number) }

// Commit is the page of a commit.
func (l Links) Commit(sha string) string { return l.Home() + "/commit/" + url.PathEscape(sha) }

// Tag is the page of a tag.
func (l Links) Tag(name string) string { return l.Home() + "/releases/tag/" + EscapePath(name) }

// Compare is the page of what lies between two tags, branches or commits.
func (l Links) Compare(from, to string) string {
	return l.Home() + "/compare/" + EscapePath(from) + "..." + EscapePath(to)
}

// File is the page of a file on a branch.
func (l Links) File(branch, path string) string {
	route := "/src/branch/"
	if l.Kind == GitHub {
		route = "/blob/"
	}
	return l.Home() + route + EscapePath(branch) + "/" + EscapePath(path)
}

// EscapePath escapes each segment of a slash-separated path for use in a URL.
func EscapePath(path string) string {
	segments := strings.Split(path, "/")
	for i, s := range segments {
		segments[i] = url.PathEscape(s)
	}
	return strings.Join(segments, "/")
}
