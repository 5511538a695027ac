package program

import (
	"os/exec"
	"syscall"
)

// EndWithParent makes a server that is about to be started die with this process, so that a test
// that panics or times out leaves nothing running.
func EndWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
