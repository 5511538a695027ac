package bot_test

import (
	"testing"

	"landfall/bot"
	"landfall/internal/giteatest"
)

func TestAJobsTokenConvergesAndAnswersOnce(t *testing.T) {
	th := newThread(t)
	runner := th.NewRunner()
	th.pass()
	th.Commit("Fixes issue #1", ".gitea/workflows/any.yml", oneJob)
	th.Push()
	job := awaitJob(t, runner)
	c := th.Say(giteatest.Member, 1, "/help")

	step := func() bot.Outcome {
		return giteatest.Must(newBot(th.Server.URL, job.Token).Handle(t.Context(), th.Name))(t)
	}
	if first := step(); len(first.Converged.Closed) != 1 || len(first.Warnings) > 0 {
		t.Fatalf("the first step did %+v", first)
	}
	th.wantReactions(c, "eyes", "rocket")
	for _, again := range []bot.Outcome{step(), th.pass()} {
		if len(again.Changes) > 0 {
			t.Errorf("a later pass did %v", again.Changes)
		}
	}
}
