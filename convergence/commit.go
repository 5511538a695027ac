package convergence

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/references"
)

// commit is the part of a forge.Commit that convergence needs.
type commit struct {
	sha, subject string
	// twin is a digest of the author date and the subject, which its rebased, amended and cherry-picked copies share.
	twin string
	// A backport is also known by the commit that it was picked from, and by the twin key of its subject without
	// tags such as "[1.x]".
	origin, plainTwin string
	// merged is set if the text of the pull request that brought this commit says the same.
	merged merge
	// headTwin is the twin key of the pull request's last commit. It is set on a merge commit that stands for that text.
	headTwin string
}

// merge is the merge of a pull request. The zero value is none.
type merge struct {
	pull int
	at   time.Time
}

func commitOf(c forge.Commit) commit {
	twinOf := func(subject string) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", c.Authored.Unix(), subject))
		return fmt.Sprintf("%x", sum[:8])
	}
	subject := c.Subject()
	return commit{
		sha: c.SHA, subject: subject, twin: twinOf(subject),
		origin: references.PickedFrom(c.Message), plainTwin: twinOf(references.PlainSubject(subject)),
	}
}

// keys lists every id by which the commit or a copy of it is known. Some may be empty.
func (c commit) keys() [5]string { return [5]string{c.sha, c.twin, c.origin, c.plainTwin, c.headTwin} }

// is reports whether two commits are one, or copies of one.
func (c commit) is(other commit) bool {
	theirs := other.keys()
	for _, key := range c.keys() {
		if key != "" && slices.Contains(theirs[:], key) {
			return true
		}
	}
	return false
}
