package bot_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"landfall/bot"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/tags"
)

const autoTags = `converge: {branches: [master, "release/*"]}
tags:
  auto: true
  namespaces:
    main: {prefix: v, version_file: VERSION, paths: ["src/**", VERSION]}
    tui: {prefix: tui-v, version_file: tui/VERSION, paths: [tui/]}
`

// notices lists the tags that an issue has been told of.
func notices(r *giteatest.Repo, issue int) string {
	var told []string
	for _, body := range r.Said(giteatest.Bot, issue) {
		if rest, ok := strings.CutPrefix(body, "Released in `"); ok {
			tag, _, _ := strings.Cut(rest, "`")
			told = append(told, tag)
		}
	}
	return strings.Join(told, " ")
}

func TestBumpsAreTaggedAndTheirIssuesToldOnce(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t).WithoutActions()
	proxy := r.Server.NewProxy(t)
	fresh := func() *bot.Bot {
		return newBot(proxy.URL, r.Server.Token(giteatest.Bot))
	}
	b := fresh()
	handle := func(b *bot.Bot, events ...forge.Event) bot.Outcome {
		t.Helper()
		return giteatest.Must(b.Handle(t.Context(), r.Name, events...))(t)
	}
	for range 5 {
		r.NewIssue(giteatest.Maintainer, "A bug", "")
	}
	old := r.Commit("start, fixes #1", ".landfall.yml", autoTags, "VERSION", "1.0.0", "tui/VERSION", "1.3.0")
	r.Push()
	handle(b)

	// All of this is missed.
	r.Commit("fixes #2", "src/a", "1")
	r.Commit("fixes #3", "tui/a", "1")
	r.Commit("fixes #4", "tui/a", "2")
	first, tui := r.Commit("bump", "VERSION", "1.1.0"), r.Commit("bump", "tui/VERSION", "1.4.0")
	r.Commit("fixes #5", "src/a", "2")
	second := r.Commit("bump", "VERSION", "1.2.0")
	r.Commit("go on", "VERSION", "1.3.0-dev")
	r.Git("tag", "tui-v1.3.0", old) // an old version is repaired
	r.Push("master", "tui-v1.3.0")
	r.SetOpen(4, true)
	handle(b)
	for tag, want := range map[string]string{"v1.0.0": "", "v1.1.0": first, "v1.2.0": second, "v1.3.0-dev": "", "tui-v1.4.0": tui} {
		if got := r.Ref("refs/tags/" + tag + "^{}"); got != want {
			t.Errorf("%s is on %q, want %q", tag, got, want)
		}
	}

	proxy.Take()
	handle(b)
	if asked := proxy.Take(); slices.ContainsFunc(asked, func(request string) bool {
		return strings.Contains(request, "/commits") || strings.Contains(request, "/raw/") || strings.Contains(request, "/tags")
	}) {
		t.Errorf("an idle pass asked %q", asked)
	}

	// A person deletes a tag, the record of another is lost, and the bot restarts.
	r.Push(":refs/tags/v1.2.0", ":refs/landfall/released/tui-v1.4.0")
	handle(fresh())
	if r.Ref("refs/tags/v1.2.0") != "" {
		t.Error("the deleted tag came back")
	}
	for issue, want := range []string{1: "", 2: "v1.1.0", 3: "tui-v1.4.0", 4: "", 5: "v1.2.0"} {
		if issue > 0 && notices(r, issue) != want {
			t.Errorf("#%d was told %q, want %q", issue, notices(r, issue), want)
		}
	}

	// A protected tag is a warning, and another branch's bump is tagged all the same.
	r.API(giteatest.Maintainer, http.MethodPost, "/tag_protections",
		giteatest.JSON{"name_pattern": "v2.*", "whitelist_usernames": []string{giteatest.Maintainer}}, nil)
	r.Commit("bump", "VERSION", "2.0.0")
	r.Git("checkout", "--quiet", "-b", "release/1.1", first)
	backport := r.Commit("bump", "VERSION", "1.1.1")
	r.Push("master", "release/1.1")
	outcome := handle(b, forge.Event{Kind: forge.EventTag, Ref: "x"})
	if !strings.Contains(fmt.Sprint(outcome.Warnings), "protected") || r.Ref("refs/tags/v1.1.1^{}") != backport {
		t.Errorf("the outcome is %+v", outcome)
	}

	var keeper tags.Keeper
	findings := giteatest.Must(keeper.Findings(t.Context(), r.View(giteatest.Reader)))(t)
	if got := fmt.Sprint(findings); len(findings) != 3 || strings.Contains(got, "v1.1.1") {
		t.Errorf("want v1.0.0, v1.2.0 and v2.0.0 missing, got %s", got)
	}
	for said, want := range map[string]string{
		"/tag": "`tui-v1.4.0`", "/tag latest main": "`v1.1.1`", "/tag audit": "missing: v2.0.0", "/tag audit --namespace tui": "no findings",
		"/tag latest tiu": `did you mean "tui"`, "/tag ensure 3.0.0": "Nothing was done",
	} {
		comment := r.Say(giteatest.Maintainer, 1, said)
		handle(b, forge.Event{Kind: forge.EventComment, Action: "created", Number: 1, CommentID: comment.ID})
		if replies := r.Said(giteatest.Bot, 1); !strings.Contains(replies[len(replies)-1], want) {
			t.Errorf("%s was answered %q, want %q in it", said, replies[len(replies)-1], want)
		}
	}
}

func TestATagMadeByHandIsAnnouncedUnlessItsVersionIsOld(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t).WithoutActions()
	for range 3 {
		r.NewIssue(giteatest.Maintainer, "A bug", "")
	}
	r.Commit("fixes #1", "VERSION", "1.0.0")
	before := r.Head()
	r.Commit("work")
	r.Git("tag", "v1.0.0") // late, on a commit that is newer than the bot
	r.Commit("fixes #2", "a", "1")
	r.Git("checkout", "--quiet", "-b", "topic")
	r.Commit("work", "b", "1")
	r.Push("master", "topic")
	r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"default_branch": "master"}, nil)
	r.API(giteatest.Maintainer, http.MethodPost, "/pulls", giteatest.JSON{"head": "topic", "base": "master", "title": "Work", "body": "Closes #3"}, nil)
	r.API(giteatest.Maintainer, http.MethodPatch, "/pulls/4", giteatest.JSON{"state": "closed"}, nil)
	r.Git("checkout", "--quiet", "master")
	r.Git("merge", "--quiet", "--no-ff", "-m", "Merge pull request 'Work' (#4) from topic into master", "topic")
	r.Commit("bump", "VERSION", "1.1.0")
	r.Git("tag", "v1.1.0")
	head := r.Commit("bump", "VERSION", "1.2.0")
	r.Push("master", "--tags")

	// The push that brings the bot here counts as newer than the bot.
	b := bot.New(r.Server.Client(giteatest.Bot), bot.Options{})
	giteatest.Must(b.Handle(t.Context(), r.Name, forge.Event{Kind: forge.EventPush, Ref: "master", Before: before, SHA: head}))(t)
	if got := fmt.Sprintf("%q", []string{notices(r, 1), notices(r, 2), notices(r, 3), r.Ref("refs/tags/v1.2.0")}); got != `["" "v1.1.0" "v1.1.0" ""]` {
		t.Errorf("the notices, and the tag that needs tags.auto, are %s", got)
	}
}
