package forge

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// EventKind says what sort of thing an event is about.
type EventKind string

// The kinds of event.
const (
	// EventTick asks for everything to be looked at: a timer, a scheduled job, a catch-up.
	EventTick    EventKind = "tick"
	EventPush    EventKind = "push" // a branch was created, moved or deleted
	EventTag     EventKind = "tag"  // a tag was created, moved or deleted, or a release changed
	EventIssue   EventKind = "issue"
	EventComment EventKind = "comment"
	EventPull    EventKind = "pull"
	EventStatus  EventKind = "status"
	EventRun     EventKind = "run" // a workflow run or one of its jobs
)

// Event says where to look. Rules reread the forge and trust nothing else in it.
// Its JSON form is stored in the server's inbox.
type Event struct {
	Kind EventKind `json:"kind"`
	// Action is the forge's own word, such as "opened" or "completed".
	Action string `json:"action,omitempty"`
	// Ref is the short name of the branch or tag.
	Ref string `json:"ref,omitempty"`
	// Before is the branch's old head: all zeros for a new branch, empty if unknown.
	Before string `json:"before,omitempty"`
	// SHA is the new head of a push or pull request, or the commit of a status or run.
	SHA string `json:"sha,omitempty"`
	// Number is the issue or pull request.
	Number    int   `json:"number,omitempty"`
	CommentID int64 `json:"comment_id,omitempty"`
	RunID     int64 `json:"run_id,omitempty"`
	// Context is the name of a status.
	Context string `json:"context,omitempty"`
	// Digest is that of a new comment's text. It only serves to notice an edit.
	Digest string `json:"digest,omitempty"`
	// Ended is set when a whole run has completed. It counts only where the forge does not list that
	// run, as Gitea does not for one that no runner took.
	Ended EndedRun `json:"ended,omitzero"`
}

// EndedRun is what an event says of a completed run. The fields are those of Run.
type EndedRun struct {
	Workflow   string     `json:"workflow"`
	Number     int64      `json:"number"`
	Event      string     `json:"event"`
	Conclusion Conclusion `json:"conclusion"`
}

// Digest sums up a comment's text, whatever its spacing.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(text), " ")))
	return hex.EncodeToString(sum[:8])
}
