package cli_test

import (
	"strconv"
	"testing"
	"time"

	"landfall/internal/giteatest"
)

func TestAPoolRestsUntilTheResetThatItsWorkerNames(t *testing.T) {
	t.Parallel()
	h, runner := newYard(t, 1, "")
	n := h.dispatched("src/a/")
	job := h.take(runner, n, 1)
	h.step(job, "fail", "--capacity", "--resets-at", "tomorrow").Want(t, 2, "--resets-at")
	h.step(job, "fail", "--capacity", "--resets-at", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)).Want(t, 0)
	job.End("success")
	h.ahead = 50 * time.Minute
	h.pass()
	h.want(n, "queued")
	h.holds(h.ask(giteatest.Maintainer, n, "/status"), "rests until")
	h.ahead = 61 * time.Minute
	h.pass()
	h.take(runner, n, 2)
}
