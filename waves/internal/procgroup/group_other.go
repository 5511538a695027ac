//go:build !unix

package procgroup

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Group stands for a command and its children where there are no process groups.
type Group struct{ cmd *exec.Cmd }

// New makes a group for cmd. The caller must End it.
func New(cmd *exec.Cmd, _ Reach) (*Group, error) { return &Group{cmd}, nil }

// ID is the group's id, or 0 where there are no groups.
func (*Group) ID() int { return 0 }

// Signal ends the command and its children at once, since there is no gentler way to reach them.
func (g *Group) Signal(syscall.Signal) error {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(g.cmd.Process.Pid)).Run() //nolint:gosec // a number
	return g.cmd.Process.Kill()
}

// End kills the command if it still runs.
func (g *Group) End() {
	if g.cmd.Process != nil {
		_ = g.cmd.Process.Kill()
	}
}

// ExitCode is the command's exit code.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }
