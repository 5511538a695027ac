package bot_test

import (
	"testing"
	"time"

	"landfall/bot"
	"landfall/internal/giteatest"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

const oneJob = "on: push\njobs: {any: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}\n"

// newBot is a process that remembers nothing yet.
func newBot(url, token string) *bot.Bot {
	return bot.New(giteatest.NewClient(url, token), bot.Options{})
}

func awaitJob(t *testing.T, runner *giteatest.Runner) (job *giteatest.Job) {
	t.Helper()
	giteatest.Await(t, "a job starts", func() bool {
		job = runner.Take()
		return job != nil
	})
	return job
}

// awaitLaterSecond waits until the forge, which keeps whole seconds, dates what follows after this time.
func awaitLaterSecond(t *testing.T, after time.Time) {
	t.Helper()
	giteatest.Await(t, "the forge's clock has moved on", func() bool { return time.Since(after) > 1100*time.Millisecond })
}
