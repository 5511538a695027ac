package bot_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"landfall/bot"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const autoReleases = "converge: {keywords: {close: [implements]}}\ntags: {auto: true, release: true}"

func releasedTags(t *testing.T, r *giteatest.Repo) string {
	released := giteatest.Must(r.As(giteatest.Maintainer).ReleasedTags(t.Context()))(t)
	slices.Sort(released)
	return strings.Join(released, " ")
}

func TestWhatIsOwedForOneTagIsTriedAgainAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t).WithoutActions()
	proxy := r.Server.NewProxy(t)
	b := newBot(proxy.URL, r.Server.Token(giteatest.Bot))
	tagEvent := forge.Event{Kind: forge.EventTag, Ref: "x"}
	state := func() string {
		return fmt.Sprintf("%s; %s, %s, %s", releasedTags(t, r), notices(r, 1), notices(r, 2), notices(r, 3))
	}
	for range 3 {
		r.NewIssue(giteatest.Maintainer, "A bug", "")
	}
	before := r.Commit("start", ".landfall.yml", autoReleases, "VERSION", "1.0.0")
	r.Git("tag", "v1.0.0")
	r.Commit("fix: a, fixes #1", "VERSION", "1.1.0")
	r.Commit("fix: b, fixes #2, implements #3", "VERSION", "1.2.0")
	head := r.Commit("feat: c", "VERSION", "2.0.0-rc.1")
	r.Push("master", "v1.0.0")

	// In the pass that adopts the repository, one tag is protected and one issue cannot be told.
	var rule struct{ ID int }
	protection := giteatest.JSON{"name_pattern": "v1.1.*", "whitelist_usernames": []string{giteatest.Maintainer}}
	r.API(giteatest.Maintainer, http.MethodPost, "/tag_protections", protection, &rule)
	proxy.SetFaults(func(req *http.Request) giteatest.Fault {
		if strings.Contains(req.URL.Path, "/issues/2/") {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	_, err := b.Handle(t.Context(), r.Name, forge.Event{Kind: forge.EventPush, Ref: "master", Before: before, SHA: head})
	if got := state(); err == nil || got != "v1.2.0 v2.0.0-rc.1; , , v1.2.0" {
		t.Fatalf("%v: the releases and notices are %s", err, got)
	}

	// Another process, which has not seen the push, owes the same. It does not settle while the tag is refused.
	proxy.SetFaults(nil)
	b = bot.New(r.Server.Client(giteatest.Bot), bot.Options{})
	if outcome := giteatest.Must(b.Handle(t.Context(), r.Name, tagEvent))(t); !strings.Contains(fmt.Sprint(outcome.Warnings), "protected") {
		t.Errorf("the warnings are %q", outcome.Warnings)
	}
	r.API(giteatest.Maintainer, http.MethodDelete, fmt.Sprint("/tag_protections/", rule.ID), nil, nil)
	giteatest.Must(b.Handle(t.Context(), r.Name, tagEvent))(t)
	if got := state(); got != "v1.1.0 v1.2.0 v2.0.0-rc.1; v1.1.0, v1.2.0, v1.2.0" {
		t.Errorf("the releases and notices are %s", got)
	}
	repo := r.As(giteatest.Maintainer)
	early := giteatest.Must(repo.Release(t.Context(), "v2.0.0-rc.1"))(t)
	if !early.Prerelease || !strings.Contains(early.Notes, "### Features\n\n- c") {
		t.Errorf("the prerelease is %+v", early)
	}

	// A release that a person deletes stays deleted.
	r.API(giteatest.Maintainer, http.MethodDelete, "/releases/tags/v1.2.0", nil, nil)
	outcome := giteatest.Must(bot.New(r.Server.Client(giteatest.Bot), bot.Options{}).Handle(t.Context(), r.Name, tagEvent))(t)
	if len(outcome.Changes) > 0 {
		t.Errorf("a further pass did %v", outcome.Changes)
	}
}

// refuseEachOnce has a proxy give a stray answer to each request the first time that it is made. took says whether it has since the last call.
func refuseEachOnce(proxy *giteatest.Proxy, stray giteatest.Stray) (took func() bool) {
	var mu sync.Mutex
	seen, refused, ref := map[string]bool{}, false, regexp.MustCompile(`refs/[\w./-]+`)
	proxy.Intercept(func(w http.ResponseWriter, req *http.Request, gitea http.Handler) {
		body, _ := io.ReadAll(req.Body) // Gitea refuses what is cut short
		req.Body = io.NopCloser(bytes.NewReader(body))
		key := fmt.Sprint(req.Method, req.URL.Path, req.URL.Query()["ref"], req.URL.Query()["sha"], string(ref.Find(body)))
		mu.Lock()
		first := !seen[key]
		seen[key], refused = true, refused || first
		mu.Unlock()
		if first {
			gitea = stray
		}
		gitea.ServeHTTP(w, req)
	})
	return func() (took bool) {
		mu.Lock()
		defer mu.Unlock()
		took, refused = refused, false
		return took
	}
}

func TestNoStrayRefusalCostsATagAReleaseOrANotice(t *testing.T) {
	t.Parallel()
	for _, stray := range giteatest.Strays() {
		if !slices.Contains([]string{"403", "404", "422"}, stray.Name) { // the others cannot be taken for the forge's word
			continue
		}
		t.Run(stray.Name, func(t *testing.T) {
			t.Parallel()
			r := giteatest.Shared(t).NewRepo(t).WithoutActions()
			proxy := r.Server.NewProxy(t)
			b := newBot(proxy.URL, r.Server.Token(giteatest.Bot))
			event := forge.Event{Kind: forge.EventTag, Ref: "x"}
			r.NewIssue(giteatest.Maintainer, "A bug", "")
			r.Commit("start", ".landfall.yml", autoReleases, "VERSION", "1.0.0")
			r.Push()
			giteatest.Must(b.Handle(t.Context(), r.Name, event))(t)
			bump := r.Commit("fix: a, implements #1", "VERSION", "1.1.0")
			r.Commit("work", "a", "1")
			r.Push()
			took := refuseEachOnce(proxy, stray)
			var err error
			for again := true; again; again = took() {
				_, err = b.Handle(t.Context(), r.Name, event)
			}
			release := giteatest.Must(r.As(giteatest.Maintainer).Release(t.Context(), "v1.1.0"))(t)
			if err != nil || r.Ref("refs/tags/v1.1.0^{}") != bump || notices(r, 1) != "v1.1.0" || !strings.Contains(release.Notes, "issue [#1]") ||
				r.Ref("refs/landfall/released/v1.1.0") == "" {
				t.Errorf("%v: #1 was told %q, the notes are %q, and the refs\n%s", err, notices(r, 1), release.Notes, r.Git("ls-remote", "origin"))
			}
		})
	}
}

func TestRewrittenHistoryIsNeitherKeptAliveNorReleasedAgain(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t).WithoutActions()
	handle := func() {
		t.Helper()
		giteatest.Must(bot.New(r.Server.Client(giteatest.Bot), bot.Options{}).Handle(t.Context(), r.Name))(t)
	}
	r.NewIssue(giteatest.Maintainer, "A bug", "")
	r.Bulk(1, func(int) (string, string, string) { return "start", ".landfall.yml", autoReleases })
	root := r.Head()
	old := func(first string) {
		r.Bulk(2, func(i int) (string, string, string) {
			return "fixes #1", []string{first, "VERSION"}[i], "1.0.0"
		})
		r.Git("tag", "--force", "v1.0.0")
	}
	old("secret")
	secret := r.Git("rev-parse", "HEAD~")
	r.Push("master", "v1.0.0")
	handle()
	r.Commit("bump", "VERSION", "1.1.0")
	r.Push("master", "HEAD:refs/landfall/released/v0.9.0") // as the first release wrote it
	handle()

	r.Git("reset", "--quiet", "--hard", root)
	old("harmless")
	r.Push("--force", "master", "v1.0.0")
	handle()
	r.Push("--force", root+":"+strings.Fields(r.Git("ls-remote", "origin", "refs/landfall/adopted/*"))[1])
	handle()
	r.Git("fetch", "--quiet", "--no-tags", "origin", "refs/landfall/*:refs/landfall/*")
	if held := r.Git("for-each-ref", "--contains", secret, "refs/landfall/released", "refs/landfall/tags-since"); held != "" {
		t.Errorf("the secret is kept by %s", held)
	}
	if releasedTags(t, r) != "v1.1.0" || notices(r, 1) != "" || r.Ref("refs/landfall/released/v0.9.0") == "" {
		t.Errorf("the releases are %q, #1 was told %q, and the refs are\n%s", releasedTags(t, r), notices(r, 1), r.Git("ls-remote", "origin"))
	}
}

func TestOnlyWhatSpeaksForTheRepositoryIsReleased(t *testing.T) {
	t.Parallel()
	upstream := giteatest.Shared(t).NewRepo(t).WithoutActions()
	upstream.Commit("start", ".landfall.yml", autoReleases, "VERSION", "1.0.0")
	upstream.Git("tag", "v1.0.0")
	upstream.Push("master", "v1.0.0")
	r := upstream.Fork()
	const synced, imported, edited, named, own = 1, 2, 3, 4, 5
	for range own {
		r.NewIssue(giteatest.Maintainer, "A bug", "")
	}
	pass := func() {
		giteatest.Must(bot.New(r.Server.Client(giteatest.Bot), bot.Options{}).Handle(t.Context(), r.Name))(t)
	}
	pass()

	r.Commit(fmt.Sprint("fix: theirs, fixes #", synced), "theirs", "")
	r.Git("push", "--quiet", upstream.RemoteURL(giteatest.Maintainer), "master")
	r.Git("switch", "--quiet", "--orphan", "other")
	r.Commit(fmt.Sprint("fix: another project's, fixes #", imported), "other", "")
	r.Git("switch", "--quiet", "master")
	r.Git("merge", "--quiet", "--no-edit", "--allow-unrelated-histories", "other")
	r.Push()
	r.Commit("fix: a typo", "typo", "")
	pull := r.Merge(giteatest.Reader, "master", "fix: a typo", fmt.Sprint("Closes #", named), "merge")
	merged := giteatest.Must(r.As(giteatest.Bot).Pull(t.Context(), pull))(t).Closed
	giteatest.Await(t, "the second of the merge is over", func() bool { return time.Since(merged) > time.Second })
	edit := giteatest.JSON{"body": fmt.Sprintf("Closes #%d, closes #%d", named, edited)}
	r.API(giteatest.Reader, http.MethodPatch, fmt.Sprint("/pulls/", pull), edit, nil)
	r.Commit(fmt.Sprint("fix: ours, fixes #", own), "VERSION", "1.1.0")
	r.Push()
	for issue := synced; issue <= edited; issue++ {
		r.SetOpen(issue, false)
	}
	pass()

	notes := giteatest.Must(r.As(giteatest.Bot).Release(t.Context(), "v1.1.0"))(t).Notes
	for issue, want := range map[int]bool{synced: false, imported: false, edited: false, named: true, own: true} {
		told, listed := notices(r, issue) == "v1.1.0", strings.Contains(notes, fmt.Sprint("#", issue))
		if told != want || listed != want {
			t.Errorf("#%d was told: %t, and is listed: %t, in\n%s", issue, told, listed, notes)
		}
	}
}

func TestAVersionFileThatDoesNotFollowTheTagsMakesNone(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t).WithoutActions()
	r.Commit("start", ".landfall.yml", autoReleases, "package.json", `{"version": "0.1.0"}`)
	for _, tag := range []string{"v1.0.0", "v2.0.0", "v3.0.0"} {
		r.Git("tag", tag, r.Commit("feat: more"))
	}
	r.Push("master", "--tags")
	b := bot.New(r.Server.Client(giteatest.Bot), bot.Options{})
	giteatest.Must(b.Handle(t.Context(), r.Name))(t)
	r.Commit("chore: touch the manifest", "package.json", `{"version": "0.2.0"}`)
	r.Push()
	warnings := fmt.Sprint(giteatest.Must(b.Handle(t.Context(), r.Name))(t).Warnings)
	if r.Ref("refs/tags/v0.2.0") != "" || !strings.Contains(warnings, "package.json does not follow the tags") {
		t.Errorf("v0.2.0 is at %q, and the warnings are %s", r.Ref("refs/tags/v0.2.0"), warnings)
	}
}

func TestAReleaseThatIsWithdrawnWhileANoticeIsOwedStaysWithdrawn(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t).WithoutActions()
	b := bot.New(r.Server.Client(giteatest.Bot), bot.Options{})
	r.NewIssue(giteatest.Maintainer, "A bug", "")
	r.Commit("start", ".landfall.yml", autoReleases, "VERSION", "1.0.0")
	r.Git("tag", "v1.0.0")
	r.Push("master", "v1.0.0")
	giteatest.Must(b.Handle(t.Context(), r.Name))(t)
	r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_issues": false}, nil)
	r.Commit("fix: a, fixes #1", "VERSION", "1.1.0")
	r.Push()
	wantAfterFailingPass := func(releases string, tagged bool) {
		t.Helper()
		_, err := b.Handle(t.Context(), r.Name)
		if got := releasedTags(t, r); err == nil || got != releases || (r.Ref("refs/tags/v1.1.0") != "") != tagged {
			t.Fatalf("%v: the releases are %q, and the tag is at %q", err, got, r.Ref("refs/tags/v1.1.0"))
		}
	}
	wantAfterFailingPass("v1.1.0", true)
	r.API(giteatest.Maintainer, http.MethodDelete, "/releases/tags/v1.1.0", nil, nil)
	wantAfterFailingPass("", true)
	r.Push(":refs/tags/v1.1.0")
	wantAfterFailingPass("", false)

	for _, tag := range []string{"V1.2.0", "v1.2.O"} {
		r.Push("HEAD:refs/tags/" + tag)
		outcome, _ := b.Handle(t.Context(), r.Name, forge.Event{Kind: forge.EventTag, Ref: tag})
		if !strings.Contains(fmt.Sprint(outcome.Warnings), tag+" is not spelled as a release") {
			t.Errorf("the warnings are %q", outcome.Warnings)
		}
	}
}
