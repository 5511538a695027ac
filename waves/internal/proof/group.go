package proof

import (
	"os/exec"
	"syscall"

	"landfall/waves/internal/procgroup"
)

// ownGroup gives a command its own process group, which is asked to stop on cancel. The returned
// function ends what is left of the group. If there can be no group, the command's Start says why.
func ownGroup(cmd *exec.Cmd) (end func()) {
	group, err := procgroup.New(cmd, procgroup.Members)
	if err != nil {
		cmd.Err = err
		return func() {}
	}
	cmd.Cancel = func() error { return group.Signal(syscall.SIGTERM) }
	return group.End
}
