package server

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/slash"
	"landfall/waves"
)

// releasedFile reads what the released commit wrote: see testdata/released/record_test.go.
func releasedFile(t *testing.T, name string) []byte {
	return giteatest.Must(os.ReadFile(filepath.Join("testdata", "released", name)))(t)
}

// restoreReleased puts that repository, with its issues and comments, on the test Gitea, and unpacks its database.
func restoreReleased(t *testing.T) *project {
	r := &project{Repo: giteatest.Shared(t).NewRepo(t), t: t, database: filepath.Join(t.TempDir(), "landfall.db")}
	r.API(giteatest.Maintainer, "PATCH", "", giteatest.JSON{"name": "released"}, nil)
	r.Name.Name = "released"
	r.Git("remote", "set-url", "origin", r.RemoteURL(giteatest.Maintainer))
	r.Git("fetch", "--quiet", "--update-head-ok", giteatest.Must(filepath.Abs("testdata/released/repository.bundle"))(t),
		"refs/*:refs/*")
	r.Git("reset", "--quiet", "--hard")
	r.Push("master")
	r.Push("refs/heads/*:refs/heads/*", "refs/landfall/*:refs/landfall/*")

	var tracker struct {
		Issues   []forge.Issue
		Comments []forge.Comment
	}
	if err := json.Unmarshal(releasedFile(t, "tracker.json"), &tracker); err != nil {
		t.Fatal(err)
	}
	for _, label := range waves.Labels() {
		r.API(giteatest.Bot, "POST", "/labels", giteatest.JSON{"name": label.Name, "color": label.Color}, nil)
	}
	for _, issue := range tracker.Issues {
		if issue.IsPull {
			giteatest.Must(r.As(giteatest.Bot).CreatePull(t.Context(), "wave/4", "master", issue.Title, issue.Body))(t)
			continue
		}
		r.NewIssue(issue.Author.Login, issue.Title, issue.Body)
		r.API(giteatest.Bot, "POST", fmt.Sprintf("/issues/%d/labels", issue.Number), giteatest.JSON{"labels": issue.Labels}, nil)
		if !issue.Open {
			r.API(giteatest.Bot, "PATCH", fmt.Sprint("/issues/", issue.Number), giteatest.JSON{"state": "closed"}, nil)
		}
	}
	// Comments get new ids here, and the marks that answer them must follow.
	var renumbered []string
	for _, c := range tracker.Comments {
		posted := r.Say(c.Author.Login, c.Issue, strings.NewReplacer(renumbered...).Replace(c.Body))
		renumbered = append(renumbered, answerKey(c.ID), answerKey(posted.ID))
	}

	unpacked := giteatest.Must(gzip.NewReader(bytes.NewReader(releasedFile(t, "landfall.db.gz"))))(t)
	if err := os.WriteFile(r.database, giteatest.Must(io.ReadAll(unpacked))(t), 0o600); err != nil {
		t.Fatal(err)
	}
	return r
}

func answerKey(comment int64) string {
	return strings.TrimSuffix(slash.Answered(comment).String(), "-->")
}

func TestWhatTheReleasedCommitStoredGoesOn(t *testing.T) {
	t.Parallel()
	const approved, building, queued, review, blocked, landed, cancelled, held, pull = 1, 2, 3, 4, 5, 6, 7, 8, 9
	r := restoreReleased(t)
	defer r.API(giteatest.Maintainer, "DELETE", "", nil, nil) // its name is fixed
	comments := func(issue int) int { return len(giteatest.Must(r.As(giteatest.Bot).Comments(t.Context(), issue))(t)) }
	before := map[int]int{review: 1} // whose person has now to be told
	for issue := 1; issue < pull; issue++ {
		before[issue] += comments(issue)
	}
	p := start(t, r.env(r.Server.URL), "--repo", r.Name.String())
	defer p.end(os.Kill)
	p.awaitIdle()
	if state := p.state(); state.Stored != 2 || state.Repos[0].Failures > 0 {
		t.Fatalf("the database's deliveries are not both there and done: %+v", state)
	}
	want := func(phases map[int]string) {
		t.Helper()
		for issue, phase := range phases {
			if got := r.Issue(issue); !got.HasLabel("wave/" + phase) {
				t.Errorf("wave %d has the labels %q, want %s", issue, got.Labels, phase)
			}
		}
	}
	want(map[int]string{
		approved: "approved", building: "building", queued: "queued", review: "review",
		blocked: "blocked", landed: "landed", cancelled: "cancelled", held: "queued",
	})
	for issue, count := range before {
		if got := comments(issue); got != count {
			t.Errorf("wave %d has %d comments, want %d: %q", issue, got, count, r.Said(giteatest.Bot, issue))
		}
	}

	for issue, line := range map[int]string{approved: "/dispatch", blocked: "/retry", cancelled: "/admit", held: "/hold cancel"} {
		r.Say(giteatest.Maintainer, issue, line)
	}
	head := r.Git("rev-parse", "wave/4")
	if err := r.As(giteatest.Maintainer).MergePull(t.Context(), pull, head); err != nil {
		t.Fatal(err)
	}
	r.Git("pull", "--quiet", "origin", "master")
	r.Git("revert", "--no-edit", r.Git("rev-list", "-1", "--grep", "Fixes #"+strconv.Itoa(landed), "HEAD"))
	r.Commit(fmt.Sprint("Fixes #", building), "b/file", "done")
	r.Push()
	p.end(os.Interrupt)
	tick := command(t, "landfall", r.Env(giteatest.Bot), "wave", "tick")
	if out, err := tick.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	want(map[int]string{
		approved: "building", building: "landed", queued: "building", review: "landed",
		blocked: "building", landed: "approved", cancelled: "approved", held: "building",
	})
}
