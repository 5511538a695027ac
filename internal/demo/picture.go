package main

import (
	"os"
	"os/exec"
	"path/filepath"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

// photograph saves the repository's status page as a PNG file.
func (s *set) photograph(file string) {
	args := []string{
		"--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run", "--user-data-dir=" + s.t.TempDir(),
		"--disable-background-networking", "--disable-component-update", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--window-size=1000,860", "--screenshot=" + giteatest.Must(filepath.Abs(file))(s.t),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // without which it refuses to run as root
	}
	browser := giteatest.Must(program.Chromium())(s.t)
	out, err := exec.CommandContext(s.t.Context(), browser, append(args, s.admin+"/repos/"+s.Name.String())...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("photograph the status page: %v: %s", err, out)
	}
}
