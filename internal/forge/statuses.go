package forge

import (
	"context"
	"slices"
	"time"
	"unicode/utf8"
)

// Statuses reads and writes commit statuses.
type Statuses interface {
	// Statuses lists every status ever posted on a commit, oldest first.
	Statuses(ctx context.Context, sha string) ([]Status, error)
	// SetStatus appends a status; the newest of a context is the one that shows.
	SetStatus(ctx context.Context, sha string, status Status) error
}

// State is a status's verdict.
type State string

// The states that all forges share. Gitea has more, which are passed on as they are.
const (
	Pending State = "pending"
	Success State = "success"
	Failure State = "failure"
	Errored State = "error"
)

// MaxDescription is the longest description, in characters, that GitHub takes. Its adapter cuts there.
const MaxDescription = 140

// Status is one commit status. ID, Creator and Created are set by the forge.
type Status struct {
	ID          int64
	Context     string
	State       State
	Description string
	TargetURL   string
	Creator     User
	Created     time.Time
}

// Fit makes a text one that GitHub takes as a description: at most so many characters, and none of four bytes.
func Fit(text string, most int) string {
	runes := []rune(text)
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	for i, r := range runes {
		if utf8.RuneLen(r) > 3 {
			runes[i] = utf8.RuneError
		}
	}
	return string(runes)
}

// Says reports whether two statuses say the same thing, as far as every forge keeps it.
func (s Status) Says(other Status) bool {
	return s.Context == other.Context && s.State == other.State &&
		Fit(s.Description, MaxDescription) == Fit(other.Description, MaxDescription)
}

// LatestStatus finds the newest status of a context in an oldest-first list.
func LatestStatus(statuses []Status, name string) (Status, bool) {
	for _, status := range slices.Backward(statuses) {
		if status.Context == name {
			return status, true
		}
	}
	return Status{}, false
}
