//go:build !unix

package proof

import (
	"os"
	"os/exec"
)

// ownGroup does nothing where there are no process groups: cancel ends the shell alone.
func ownGroup(*exec.Cmd) (end func()) { return func() {} }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
