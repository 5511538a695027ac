package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// site is a repository with at least one commit, which may hold anything else besides.
type site struct {
	client forge.Client
	name   forge.RepoName
	// clone returns an empty repository whose origin is the site's.
	clone func(*testing.T) *giteatest.Clone
}

// subject is what one case works with. It needs only a writer's token.
type subject struct {
	*testing.T
	*giteatest.Clone
	ctx    context.Context
	client forge.Client
	repo   forge.Repo
	// unique starts the names of the case's branches, tags and labels.
	unique string
}

// run runs the cases one after another, since some push to the default branch.
func run(t *testing.T, at site) {
	for _, c := range []struct {
		name string
		run  func(*subject)
	}{
		{"the repository and its writers are described", describes},
		{"a range is whole and parents come first", ranges},
		{"a long range is read to its end", longRanges},
		{"files, trees and diffs are exact", files},
		{"a ref moves only from where it was", refs},
		{"tags are found by their exact name and made once", tags},
		{"statuses are kept in order", statuses},
		{"issues are opened, edited and listed", issues},
		{"comments and reactions are kept as written", comments},
		{"long lists are read to their end", longLists},
		{"labels are put on and taken off", labels},
		{"the timeline shows the commit before the close it causes", nativeClose},
		{"a pull request is opened once, updated and merged", pulls},
		{"what is not there is not found", absent},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.run(&subject{
				T: t, Clone: at.clone(t), ctx: t.Context(), client: at.client, repo: at.client.Repo(at.name),
				unique: "conformance-" + strings.ToLower(rand.Text()[:8]),
			})
		})
	}
}

func must[V any](value V, err error) func(giteatest.T) V { return giteatest.Must(value, err) }

// is fails the case unless an error is of a kind, or nil as wanted.
func (s *subject) is(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got %v, want %v", err, want)
	}
}

func (s *subject) ok(err error) {
	s.Helper()
	s.is(err, nil)
}

func (s *subject) equal(what string, got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

// push pushes revisions, given as revision, name, to branches of the case's own.
func (s *subject) push(pairs ...string) {
	s.Helper()
	args := []string{"push", "--quiet", "origin"}
	for i := 0; i < len(pairs); i += 2 {
		args = append(args, pairs[i]+":refs/heads/"+s.branch(pairs[i+1]))
	}
	s.Git(args...)
}

func (s *subject) branch(name string) string { return s.unique + "/" + name }

// onDefault checks the default branch's head out, and returns that branch's name.
func (s *subject) onDefault() string {
	s.Helper()
	branch := must(s.repo.Info(s.ctx))(s).DefaultBranch
	s.Git("pull", "--quiet", "origin", branch)
	return branch
}

func (s *subject) newIssue() int {
	s.Helper()
	return must(s.repo.CreateIssue(s.ctx, s.unique+" "+rand.Text(), ""))(s).Number
}

func each[A, B any](in []A, f func(A) B) (out []B) {
	for _, a := range in {
		out = append(out, f(a))
	}
	return out
}
