package forge

import "time"

// Moment is a point in the order of a repository's comments.
type Moment struct {
	// At is by the forge's clock, in whole seconds.
	At time.Time
	// LastComment orders the comments within that second: those up to this id are older. It says nothing of
	// other seconds, since a forge that is restored from a backup gives ids out again.
	LastComment int64
}

// Precedes reports whether a comment was written after the moment.
func (m Moment) Precedes(c Comment) bool {
	return c.Created.After(m.At) || c.Created.Equal(m.At) && c.ID > m.LastComment
}

// Follows reports whether a comment has stood as it is since before the moment.
func (m Moment) Follows(c Comment) bool { return !m.Precedes(c) && !c.Updated.After(m.At) }

// Before orders moments.
func (m Moment) Before(other Moment) bool {
	return m.At.Before(other.At) || m.At.Equal(other.At) && m.LastComment < other.LastComment
}
