package forge

import "time"

// TimelineKind sorts the timeline events that rules care about; adapters drop the rest.
type TimelineKind string

// The kinds of timeline event.
const (
	Commented       TimelineKind = "commented"
	Closed          TimelineKind = "closed"
	Reopened        TimelineKind = "reopened"
	CommitMentioned TimelineKind = "commit" // a pushed commit names the issue; once per sha
	PullWillClose   TimelineKind = "pull"   // a pull request says that it closes the issue
	Labeled         TimelineKind = "labeled"
	Unlabeled       TimelineKind = "unlabeled"
	DependencyAdded TimelineKind = "dependency" // Blockers is worth asking
)

// TimelineEvent is one entry of an issue's timeline.
type TimelineEvent struct {
	// ID is the comment's id for Commented.
	ID    int64
	Kind  TimelineKind
	Actor User
	At    time.Time
	// Body and Updated are set for Commented.
	Body    string
	Updated time.Time
	// SHA is set for CommitMentioned, and for Closed where the forge names the closing commit.
	SHA string
	// Label is set for Labeled and Unlabeled.
	Label string
	// Pull is set for PullWillClose, unless the pull request is in another repository.
	Pull int
}

// Comment returns a Commented event as the comment that it is.
func (e TimelineEvent) Comment() Comment {
	return Comment{ID: e.ID, Author: e.Actor, Body: e.Body, Created: e.At, Updated: e.Updated}
}
