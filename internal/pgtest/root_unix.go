//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// dropRoot gives a command and its folder to nobody, since PostgreSQL refuses to run as root.
func dropRoot(cmd *exec.Cmd, dir string) error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return os.Chown(dir, nobody, nobody)
}
