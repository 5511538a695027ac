package giteatest

import (
	"errors"
	"os"
	"path/filepath"
)

// postReceive calls Gitea's own hook only for a push that moves a branch or a tag, as it acts on no other.
const postReceive = `#!/bin/sh
updates=$(cat)
case $updates in
*" refs/heads/"* | *" refs/tags/"*) printf '%s\n' "$updates" | "${0%/*}/post-receive.d/gitea" ;;
esac
`

// preReceive is Gitea's own, which decides who may push what. Of a ref that is no branch or tag it asks
// only whether the pusher may write, as these three may in every repository from NewRepo.
const preReceive = `#!/bin/sh
updates=$(cat)
case $GITEA_PUSHER_NAME in
` + Bot + "|" + Maintainer + "|" + Member + `) printf '%s\n' "$updates" | grep -qv ' refs/landfall/' || exit 0 ;;
esac
printf '%s\n' "$updates" | "${0%/*}/pre-receive.d/gitea"
`

// lightenHooks spares a repository the starts of the Gitea binary that change nothing, since they are
// most of what a push costs. The update hook only guards refs/pull.
func lightenHooks(t T, dir string) {
	t.Helper()
	if err := errors.Join(
		os.Remove(filepath.Join(dir, "update")),
		os.WriteFile(filepath.Join(dir, "pre-receive"), []byte(preReceive), 0o700),
		os.WriteFile(filepath.Join(dir, "post-receive"), []byte(postReceive), 0o700),
	); err != nil {
		t.Fatalf("%v", err)
	}
}
