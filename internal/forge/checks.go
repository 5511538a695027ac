package forge

import (
	"context"
	"strings"
	"time"

	"landfall/internal/lazy"
)

// Checks reads what CI says of a commit.
type Checks interface {
	// Checks lists the latest state of every check on a commit, by Context. Landfall's own statuses are among them.
	Checks(ctx context.Context, sha string) ([]Check, error)
	// CheckLog returns the end of a check's log, as LogEnd leaves it, or "" where the forge or the token gives none.
	CheckLog(ctx context.Context, check Check) (string, error)
}

// Check is a commit status, or one of GitHub's check runs.
type Check struct {
	// Name is Context without Gitea's ending, such as " (push)". Two checks may share it.
	Name    string
	Context string
	// State is Pending, Success or Failure. Skipped and neutral are Success. Every other end is Failure,
	// such as an error, a warning or a timeout.
	State State
	// Cancelled marks a Failure that says nothing about the code.
	Cancelled   bool
	Description string
	// URL is for people. Whoever posted the check chose it, so it is never requested.
	URL     string
	Updated time.Time
	// SHA and Job are the adapter's own notes of where the log is.
	SHA string
	Job int64
}

// CheckState maps any forge's word for a status or a conclusion.
func CheckState(word string) State {
	switch word {
	case "", "pending":
		return Pending
	case "success", "skipped", "neutral":
		return Success
	}
	return Failure
}

const (
	// MaxLog is the most bytes of a log that CheckLog returns.
	MaxLog = 8 << 10
	// RawLog is how much of a log's end to give to LogEnd.
	RawLog = 8 * MaxLog
)

var (
	logTime     = lazy.Compile(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
	logControls = lazy.Compile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b\n]*(\a|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f]`)
)

// LogEnd returns the end of a job's log without timestamps and colours. It cuts between lines, or failing
// that between words, since half a secret could not be redacted.
func LogEnd(raw []byte) string {
	text := string(raw)
	if len(text) >= RawLog {
		text = fromBreak(text)
	}
	text = logTime().ReplaceAllString(strings.ToValidUTF8(text, "?"), "")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.TrimSpace(logControls().ReplaceAllString(text, ""))
	if len(text) > MaxLog {
		text = fromBreak(text[len(text)-MaxLog:])
	}
	return text
}

func fromBreak(text string) string {
	_, rest, _ := strings.Cut(text, "\n")
	if rest == "" {
		_, rest, _ = strings.Cut(text, " ")
	}
	return rest
}
