package github

import (
	"encoding/json"
	"fmt"
	"testing"

	"landfall/internal/forge"
)

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := newCache(40_000)
	put := func(url string) { c.put(&cached{key: cacheKey{url: url}, body: make([]byte, 10_000)}) }
	for _, url := range []string{"a", "b", "c", "c"} {
		put(url)
	}
	c.get(cacheKey{url: "a"})
	put("d")
	if c.get(cacheKey{url: "a"}) == nil || c.get(cacheKey{url: "b"}) != nil || len(c.byKey) != 3 || c.size > c.limit {
		t.Errorf("%d replies in %d bytes", len(c.byKey), c.size)
	}
}

func TestTheTimelineKeepsOnlyWhatThisRepositoryDid(t *testing.T) {
	const own, pull = `"url": "/repos/acme/app/issues/events/1"`, `"event": "cross-referenced", "source": {"issue": {"number": 9, "pull_request": {}, `
	r, got := &repo{owner: "acme", name: "app"}, ""
	var events []forge.TimelineEvent
	for _, text := range []string{
		`{"event": "referenced", ` + own + `, "commit_id": "f0", "commit_url": "/repos/stranger/app/commits/f0"}`,
		`{` + pull + `"repository_url": "/repos/stranger/app", "body": "fixes #5"}}}`,
		`{` + pull + `"repository_url": "/repos/acme/app", "body": "fixes #50, see #5"}}}`,
		`{` + pull + `"repository_url": "/repos/acme/lib", "body": "Resolves: ACME/app#5"}}}`,
		`{` + pull + `"repository_url": "/repos/acme/app", "body": "closed https://github.com/acme/app/issues/5."}}}`,
		`{"event": "closed", "actor": {"login": "ann"}}`,
		`{"event": "referenced", ` + own + `, "actor": {"login": "ann"}, "commit_id": "a1", "commit_url": "/repos/acme/app/commits/a1"}`,
		`{"event": "commented", "user": {"login": "eve"}, "performed_via_github_app": {"slug": "eve", "permissions": {"contents": "write"}}}`,
		`{"event": "committed", "sha": "b2", "author": {"name": "Ann"}}`,
	} {
		var entry timelineEntry
		if err := json.Unmarshal([]byte(text), &entry); err != nil {
			t.Fatal(err)
		}
		events = addEvent(events, r.timelineEvent(&entry, 5))
	}
	for _, e := range events {
		got += fmt.Sprintf("%s %d%s %t, ", e.Kind, e.Pull, e.SHA, e.Actor.App)
	}
	if want := "pull 0 false, pull 9 false, commit 0a1 false, closed 0 false, commented 0 false, "; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
