package giteatest

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
)

//go:embed hook.sh
var hookScript []byte

// lightenHooks spares a repository the three starts of the Gitea binary that are most of what a push costs.
// The update hook only guards refs/pull.
func (s *Server) lightenHooks(t T, dir string) {
	t.Helper()
	err := os.Remove(filepath.Join(dir, "update"))
	for _, name := range []string{"pre-receive", "post-receive"} {
		// A link, since a file just written cannot be run while a child that another test has forked still holds it open.
		hook := filepath.Join(dir, name)
		err = errors.Join(err, os.Remove(hook), os.Symlink(filepath.Join(s.dir, "hook.sh"), hook))
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
}
