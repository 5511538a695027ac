package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Code reads a repository's history and files.
type Code interface {
	// Refs maps every ref's full name to its target. It serves where git over HTTP is switched off.
	Refs(ctx context.Context) (map[string]string, error)
	// Commit resolves a sha, a branch or a tag.
	Commit(ctx context.Context, rev string) (Commit, error)
	// Commits lists a range to its end, oldest first and parents before children.
	// An unknown Head or Not is ErrNotFound.
	Commits(ctx context.Context, q CommitQuery) ([]Commit, error)
	// File reads a file at a commit or branch. A missing one is ErrNotFound.
	File(ctx context.Context, rev, path string) ([]byte, error)
	// MergedBy finds the pull request whose merge left this commit at its base's tip. With none it is ErrNotFound.
	MergedBy(ctx context.Context, sha string) (Pull, error)
	// Pushes lists the pushes since a time, where the forge's close events do not name their commit.
	Pushes(ctx context.Context, since time.Time) ([]Push, error)
}

// CommitQuery selects the commits that Head reaches and Not does not.
type CommitQuery struct {
	Head string
	// Not is optional.
	Not string
	// Path keeps only the commits that touch this file or folder. It cannot be combined with Not.
	Path string
	// Limit keeps only so many of the newest; 0 is all.
	Limit int
	// Progress, if set, is told how many commits have been read of how many. Calls do not overlap.
	Progress func(read, total int)
}

// MaxCommits is the longest range that Commits reads; a longer one is ErrTooLarge.
const MaxCommits = 250_000

// TooManyCommits is the error for a range that is longer than MaxCommits.
func TooManyCommits(count int) error {
	return &Error{
		Kind:  ErrTooLarge,
		Cause: fmt.Sprintf("the range has %d commits, and one run reads at most %d", count, MaxCommits),
		Mend:  "work through it in parts with --to",
	}
}

// MaxClockError is how far a committer's clock may be from the forge's, a wrong time zone included.
const MaxClockError = 24 * time.Hour

// Commit is a commit without its files.
type Commit struct {
	SHA       string
	Parents   []string
	Message   string
	Authored  time.Time
	Committed time.Time
}

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return strings.TrimSpace(subject)
}

// Push is one push to a branch.
type Push struct {
	Branch string
	Actor  string
	At     time.Time
}

// Short abbreviates a sha for people.
func Short(sha string) string { return sha[:min(8, len(sha))] }

// IsZero reports whether sha is empty or all zeros, as events write "no commit".
func IsZero(sha string) bool { return strings.Trim(sha, "0") == "" }

// ParentsFirst reorders a newest-first listing to oldest first. Forges list by date, which can put
// a child before its parent when clocks disagree; otherwise their order is kept.
func ParentsFirst(newestFirst []Commit) []Commit {
	waiting := make(map[string]int, len(newestFirst))
	for i, c := range newestFirst {
		waiting[c.SHA] = i
	}
	ordered := make([]Commit, 0, len(newestFirst))
	var stack []int
	take := func(sha string) bool {
		i, ok := waiting[sha]
		if ok {
			delete(waiting, sha)
			stack = append(stack, i)
		}
		return ok
	}
	for _, c := range slices.Backward(newestFirst) {
		take(c.SHA)
		for len(stack) > 0 {
			top := newestFirst[stack[len(stack)-1]]
			if !slices.ContainsFunc(top.Parents, take) {
				ordered = append(ordered, top)
				stack = stack[:len(stack)-1]
			}
		}
	}
	return ordered
}
