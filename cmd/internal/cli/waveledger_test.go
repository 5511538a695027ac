package cli_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"landfall/internal/giteatest"
)

func TestAdmissionsFromSeparateProcessesAllArrive(t *testing.T) {
	t.Parallel()
	admitAtOnce(t, 4)
}

// admitAtOnce races so many processes. Its cost grows with their square, so the soak has the large race.
func admitAtOnce(t *testing.T, count int) {
	h := newBotRepo(t, unitProof)
	var racers []*exec.Cmd
	for i := range count {
		cmd := exec.CommandContext(t.Context(), giteatest.Binary(t, "landfall"), "wave", "admit", fmt.Sprint(h.need(fmt.Sprintf("src/n%d/", i))))
		cmd.Dir, cmd.Env = t.TempDir(), h.Env(giteatest.Maintainer)
		racers = append(racers, cmd)
	}
	var group errgroup.Group
	for _, cmd := range racers {
		group.Go(func() error {
			if out, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	h.onto("landfall/ledger")
	if rows, commits := h.rows(), h.Git("rev-list", "--count", "HEAD"); len(rows) != count || commits != fmt.Sprint(count) {
		t.Errorf("%d waves in %s commits", len(rows), commits)
	}
	for issue := 1; issue <= count; issue++ {
		if labels := h.Issue(issue).Labels; !slices.Equal(labels, []string{"wave/approved"}) {
			t.Errorf("issue %d has the labels %q", issue, labels)
		}
	}
}

func TestDamagedNewerAndExtendedContracts(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	damaged, newer, extended := h.need("src/a/"), h.need("src/b/"), h.need("src/c/")
	behindDamaged, behindNewer := h.need("src/a/a.txt"), h.need("src/b/b.txt")
	for _, issue := range []int{damaged, newer} {
		h.Say(giteatest.Maintainer, issue, "/dispatch")
	}
	h.ask(giteatest.Maintainer, extended, "/admit")

	h.onto("landfall/ledger")
	file := func(issue int) string { return fmt.Sprintf("contracts/ADMIT-wave-%d.json", issue) }
	read := func(issue int) string { return h.Git("show", "HEAD:"+file(issue)) }
	future := strings.Replace(read(newer), `"schema": 1`, `"schema": 2`, 1)
	h.Commit("Edit by hand", file(damaged), read(damaged)[:200], file(newer), future, file(extended),
		strings.NewReplacer(`"schema": 1,`, `"ticket": 7,`, `"identities": {`, `"identities": {"cost": {"hours": 3},`,
			`"checkpoints": [`+"\n    {", `"checkpoints": [{"seen": true,`).Replace(read(extended)))
	h.Push("landfall/ledger")

	h.tell(giteatest.Maintainer, "/dispatch", extended, behindDamaged, behindNewer)
	h.restart()
	h.holds(strings.Join(h.pass().Warnings, "\n"), file(damaged), file(newer))
	rows := h.rows()
	h.holds(rows[damaged].Fault, file(damaged), "damaged")
	h.holds(rows[behindDamaged].WaitingFor, fmt.Sprint("#", damaged), "src/a/")
	h.holds(rows[behindNewer].WaitingFor, fmt.Sprint("#", newer))
	h.want(extended, "building")

	h.wave(giteatest.Maintainer, "done", damaged).Want(t, 1, file(damaged))
	h.wave(giteatest.Maintainer, "cancel", newer).Want(t, 1, "newer")
	h.wave(giteatest.Maintainer, "cancel", damaged).Want(t, 0)
	h.want(behindDamaged, "building")
	h.onto("landfall/ledger")
	h.holds(read(extended), `"ticket": 7`, `"hours": 3`, `"seen": true`, `"schema": 1`)
	if read(newer) != future {
		t.Errorf("the newer file was rewritten:\n%s", read(newer))
	}
}
