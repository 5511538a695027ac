package server

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"landfall/convergence"
	"landfall/internal/giteatest"
)

// project is a repository whose cursor is set, with open issues from 1 up.
type project struct {
	*giteatest.Repo
	t        testing.TB
	database string
}

func newProject(t testing.TB, issues int, options ...giteatest.JSON) *project {
	t.Helper()
	r := giteatest.Shared(t).NewRepo(t, options...)
	r.Commit("Begin")
	r.Push()
	if err := convergence.Adopt(t.Context(), r.View(giteatest.Bot), giteatest.Applier()); err != nil {
		t.Fatal(err)
	}
	for range issues {
		r.NewIssue(giteatest.Maintainer, "A bug", "")
	}
	return &project{Repo: r, t: t, database: filepath.Join(t.TempDir(), "landfall.db")}
}

// env names the forge and the database, and no repository.
func (r *project) env(forge string) []string {
	return []string{"LANDFALL_URL=" + forge, "LANDFALL_TOKEN=" + r.Server.Token(giteatest.Bot), "LANDFALL_DATABASE=" + r.database}
}

// fix pushes a commit for each issue, in words that Gitea itself closes nothing for.
func (r *project) fix(numbers ...int) (payload string) {
	before := r.Head()
	for _, n := range numbers {
		r.Commit(fmt.Sprintf("Fixes issue #%d", n))
	}
	r.Push()
	return pushPayload(r.Name, before, r.Head())
}

func (r *project) awaitCursor() {
	r.t.Helper()
	repo, head := r.As(giteatest.Bot), r.Head()
	giteatest.Await(r.t, "the cursor is at the head", func() bool {
		return giteatest.Must(repo.Refs(r.t.Context()))(r.t)[convergence.CursorRef("master")] == head
	})
}

func (r *project) wantClosedOnce(numbers ...int) {
	r.t.Helper()
	for _, n := range numbers {
		if said := slices.Concat(r.Said(giteatest.Bot, n), r.Said(giteatest.Member, n)); r.Issue(n).Open || len(said) != 1 {
			r.t.Errorf("#%d: open is %t, and the bot said %q", n, r.Issue(n).Open, said)
		}
	}
}
