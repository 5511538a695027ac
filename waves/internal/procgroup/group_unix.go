//go:build unix

package procgroup

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// sweep kills the processes whose environment holds $1, and then what they started meanwhile. It needs Linux's /proc.
	sweep = `for round in 1 2 3 4 5; do
  found=$(grep -lsF -e "$1" /proc/[0-9]*/environ)
  [ -n "$found" ] || break
  for file in $found; do file=${file#/proc/}; kill -s KILL "${file%/environ}"; done
done`
	// watch leads the group. Its input ends when this process does, however that comes about.
	watch = `trap '' HUP INT TERM; read -r _; [ -z "$1" ] || ` + sweep + `; kill -s KILL 0`
	// sweepTime bounds a sweep, which a process stuck in the kernel can hold up.
	sweepTime = 2 * time.Second
)

// Group is a process group that ends when this process does, even by kill -9.
type Group struct {
	leader *exec.Cmd
	mark   string
}

// New makes a group that cmd joins when it is started. The caller must End it.
func New(cmd *exec.Cmd, reach Reach) (*Group, error) {
	g := &Group{}
	if reach == Descendants {
		id := make([]byte, 12)
		_, _ = rand.Read(id) // it never fails
		g.mark = fmt.Sprintf("WAVE_PROCESS_%X=1", id)
		cmd.Env = append(cmd.Environ(), g.mark)
	}
	g.leader = g.shell(context.Background(), watch)
	g.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := g.leader.StdinPipe() // leader holds it open until its Wait
	if err == nil {
		err = g.leader.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a process group: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.ID()}
	return g, nil
}

func (g *Group) shell(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script, "landfall-group", g.mark) //nolint:gosec // the scripts above
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	return cmd
}

// ID is the group's id, or 0 where there are no groups.
func (g *Group) ID() int { return g.leader.Process.Pid }

// Signal sends a signal to the whole group.
func (g *Group) Signal(signal syscall.Signal) error { return syscall.Kill(-g.ID(), signal) }

// End kills all that is left. Call it once.
func (g *Group) End() {
	_ = g.Signal(syscall.SIGKILL) // it fails only if nothing is left
	_ = g.leader.Wait()
	if g.mark != "" {
		ctx, cancel := context.WithTimeout(context.Background(), sweepTime)
		defer cancel()
		_ = g.shell(ctx, sweep).Run()
	}
}

// ExitCode counts a signal as a shell does.
func ExitCode(state *os.ProcessState) int {
	status, ok := state.Sys().(syscall.WaitStatus)
	if ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
