package bot_test

import (
	"slices"
	"strings"
	"testing"

	"landfall/bot"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// thread is issue 1 of a repository. Each pass is a new process that remembers nothing.
type thread struct {
	*giteatest.Repo
	t     *testing.T
	proxy *giteatest.Proxy
}

func newThread(t *testing.T) thread {
	t.Helper()
	t.Parallel()
	server := giteatest.Shared(t)
	th := thread{Repo: server.NewRepo(t), t: t, proxy: server.NewProxy(t)}
	th.Commit("Start")
	th.Push()
	th.NewIssue(giteatest.Maintainer, "An issue", "")
	return th
}

func (th thread) botAs(user string) *bot.Bot {
	return newBot(th.proxy.URL, th.Server.Token(user))
}

func (th thread) pass(events ...forge.Event) bot.Outcome {
	th.t.Helper()
	return giteatest.Must(th.botAs(giteatest.Bot).Handle(th.t.Context(), th.Name, events...))(th.t)
}

func (th thread) wantReactions(c forge.Comment, want ...string) {
	th.t.Helper()
	var got []string
	for _, r := range giteatest.Must(th.As(giteatest.Bot).Reactions(th.t.Context(), c.ID))(th.t) {
		got = append(got, r.Content)
	}
	if got = slices.Compact(slices.Sorted(slices.Values(got))); !slices.Equal(got, want) {
		th.t.Errorf("%q by %s has the reactions %q, want %q", c.Body, c.Author.Login, got, want)
	}
}

// wantReplies takes a part of each of the bot's comments.
func (th thread) wantReplies(parts ...string) {
	th.t.Helper()
	if said := th.Said(giteatest.Bot, 1); !slices.EqualFunc(said, parts, strings.Contains) {
		th.t.Errorf("the bot said %q, want %q", said, parts)
	}
}

func created(c forge.Comment) forge.Event {
	return forge.Event{Kind: forge.EventComment, Action: "created", Number: c.Issue, CommentID: c.ID, Digest: forge.Digest(c.Body)}
}
