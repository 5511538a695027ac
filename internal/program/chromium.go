package program

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
)

// Chromium returns a browser's path. It installs none, since that takes the system's packages.
func Chromium() (string, error) {
	path := os.Getenv("CHROME_BIN")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"} {
		found, _ := exec.LookPath(name)
		path = cmp.Or(path, found)
	}
	if path == "" {
		return "", errors.New("a browser is needed: install Chromium, or set CHROME_BIN")
	}
	return path, nil
}
