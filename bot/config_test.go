package bot_test

import (
	"slices"
	"testing"

	"landfall/bot"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestARunningBotHeedsAConfigInThePushThatAddsIt(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	landfall := bot.New(r.Server.Client(giteatest.Bot), bot.Options{})
	before := r.Commit("Start")
	r.Push()
	giteatest.Must(landfall.Handle(t.Context(), r.Name))(t)
	n := r.NewIssue(giteatest.Maintainer, "A bug", "")
	for _, c := range []struct {
		files []string
		want  []int
	}{
		{nil, []int{n}},
		{[]string{".landfall.yaml", "converge: {mentions: false}"}, nil},
	} {
		push := forge.Event{Kind: forge.EventPush, Ref: "master", Before: before, SHA: r.Commit("See #1 after "+before, c.files...)}
		r.Push()
		did := giteatest.Must(landfall.Handle(t.Context(), r.Name, push))(t).Converged
		if before = push.SHA; !slices.Equal(did.Referenced, c.want) || did.Commits != 1 {
			t.Errorf("with the files %q: %+v", c.files, did)
		}
	}
}
