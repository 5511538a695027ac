//go:build real && linux

package main

import (
	"bufio"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"landfall/internal/giteatest"
)

func TestTheDemoLeavesNothingRunning(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "demo")
	giteatest.Must(exec.CommandContext(t.Context(), "go", "build", "-o", binary, ".").Output())(t)
	for name, signal := range map[string]syscall.Signal{"its terminal is closed": syscall.SIGHUP, "it is killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			demo := exec.CommandContext(t.Context(), binary)
			demo.Env, demo.Stderr = append(demo.Environ(), "TMPDIR="+t.TempDir()), t.Output()
			out := giteatest.Must(demo.StdoutPipe())(t)
			if err := demo.Start(); err != nil {
				t.Fatal(err)
			}
			addresses := firstAddresses(t, out, 2) // the server's, then Gitea's
			_, _, _ = out.Close(), demo.Process.Signal(signal), demo.Wait()
			for _, address := range addresses {
				giteatest.Await(t, "nothing listens on "+address, func() bool {
					conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
					return err != nil || conn.Close() != nil
				})
			}
		})
	}
}

// firstAddresses reads until so many different addresses have been printed.
func firstAddresses(t *testing.T, out io.Reader, count int) []string {
	t.Helper()
	pattern, seen := regexp.MustCompile(`127\.0\.0\.1:\d+`), map[string]bool{"": true}
	var addresses []string
	for lines := bufio.NewScanner(out); len(addresses) < count; {
		if !lines.Scan() {
			t.Fatalf("the demo ended after the addresses %v", addresses)
		}
		if address := pattern.FindString(lines.Text()); !seen[address] {
			seen[address], addresses = true, append(addresses, address)
		}
	}
	return addresses
}
