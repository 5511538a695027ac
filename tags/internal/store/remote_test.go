package store

import (
	"strings"
	"testing"

	"landfall/internal/giteatest"
)

func TestGitTakesAPackedTagInEitherObjectFormat(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		c := giteatest.NewClone(t, "--object-format="+format)
		w := Write{Name: "v1.0.0", Commit: c.Commit("start"), Message: strings.Repeat("long ", 500)}
		id, pack := packTag(tagObject(w, defaultTagger+" 1700000000 +0000"), len(w.Commit))
		c.GitWith(string(pack), "unpack-objects", "--strict")
		if got := c.Git("rev-parse", id+"^{}"); got != w.Commit {
			t.Errorf("%s: the tag leads to %s, want %s", format, got, w.Commit)
		}
	}
}
