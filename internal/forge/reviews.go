package forge

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Reviews reads what people have said of a pull request's changes.
type Reviews interface {
	// Reviews lists the submitted reviews, oldest first. Drafts and requests for a review are left out.
	Reviews(ctx context.Context, pull int) ([]Review, error)
	// ReviewComments lists a review's comments on lines, oldest first.
	ReviewComments(ctx context.Context, pull int, review int64) ([]ReviewComment, error)
}

// ReviewState is what a review says.
type ReviewState string

// The states of a review.
const (
	Approved         ReviewState = "approved"
	ChangesRequested ReviewState = "changes requested"
	CommentOnly      ReviewState = "commented"
)

// Review is one submitted review. Anyone who can read the repository can submit one.
type Review struct {
	// ID is given when the review is begun, so one with a lower ID may be submitted later.
	ID     int64
	Author User
	// State is CommentOnly for a dismissed review on GitHub, which forgets what it was.
	State ReviewState
	// Dismissed is set by a person, or on an approval by a rule against stale ones. Nothing else sets it:
	// not new commits, a request for another review, or the author's next review.
	Dismissed bool
	Body      string
	// Commit is the head that was reviewed.
	Commit    string
	Submitted time.Time
	URL       string
}

// IsVerdict reports whether the review takes the place of its author's earlier ones.
func (r Review) IsVerdict() bool { return r.State != CommentOnly || r.Dismissed }

// Standing picks each reviewer's last approval or request for changes from an oldest-first list.
// One whose last has been dismissed has none.
func Standing(reviews []Review) []Review {
	var standing []Review
	for _, review := range reviews {
		if !review.IsVerdict() {
			continue
		}
		standing = slices.DeleteFunc(standing, func(earlier Review) bool { return earlier.Author.Is(review.Author.Login) })
		if !review.Dismissed {
			standing = append(standing, review)
		}
	}
	return standing
}

// ReviewComment is a review's comment on a line. Every writer can edit its text.
type ReviewComment struct {
	Author User
	Path   string
	// Line counts in the reviewed commit, or with Removed in the file before the change. It is 0 for a whole file.
	Line    int
	Removed bool
	// Code is that line and up to three before it, each with its diff mark.
	Code string
	Body string
}

// HunkEnd returns the last lines of a diff hunk, which forges end at the line that a comment is on.
func HunkEnd(hunk string) string {
	const most = 4
	lines := slices.DeleteFunc(strings.Split(strings.TrimRight(hunk, "\n"), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "@@") || strings.HasPrefix(line, `\`)
	})
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
