package forge

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The kinds of failure. Test for them with errors.Is.
var (
	// ErrNotFound, from a Repo, means that this one thing is absent: the forge has said so by two routes.
	ErrNotFound     = errors.New("not found")
	ErrUnauthorized = errors.New("token not accepted")
	ErrForbidden    = errors.New("forbidden")
	ErrConflict     = errors.New("conflict")
	ErrBlocked      = errors.New("precondition failed")
	ErrArchived     = errors.New("repository is archived")
	ErrInvalid      = errors.New("refused")
	ErrTooLarge     = errors.New("too large")
	// ErrShunned is an ErrForbidden for one issue alone, whose author has blocked the token's user.
	ErrShunned = fmt.Errorf("%w by the author", ErrForbidden)
	// ErrLocked is an ErrForbidden for the comments of one issue alone.
	ErrLocked = fmt.Errorf("%w on a locked issue", ErrForbidden)
	// ErrNoTracker is an ErrForbidden for all issues: they are switched off, or hidden from the token.
	ErrNoTracker = fmt.Errorf("%w to read issues", ErrForbidden)
	// ErrExternalTracker is an ErrNoTracker in a repository whose issue numbers are another system's.
	ErrExternalTracker = fmt.Errorf("%w, which are kept elsewhere", ErrNoTracker)
	// ErrNoPulls is an ErrForbidden for all pull requests, which are hidden from the token.
	ErrNoPulls = fmt.Errorf("%w to read pull requests", ErrForbidden)
	// ErrUnavailable is a passing fault after which the request is known to be harmless to repeat.
	ErrUnavailable = errors.New("forge unavailable")
	// ErrStray is an ErrUnavailable for an answer that is not the forge's own, such as a proxy's login page.
	ErrStray = fmt.Errorf("%w behind another's answer", ErrUnavailable)
	// ErrUnclear is a passing fault on a request that may or may not have taken effect.
	ErrUnclear = errors.New("outcome unclear")
)

// Error is a failed request. It never holds a token.
type Error struct {
	// Kind is one of the Err values.
	Kind error
	// Status is the HTTP status, or 0 if no answer came.
	Status int
	// Cause is what the forge or the network said.
	Cause string
	// Mend tells the operator what to do, where that is known.
	Mend string
}

func (e *Error) Error() string {
	text := e.Cause
	if text == "" {
		text = e.Kind.Error()
	}
	if e.Status != 0 {
		text = fmt.Sprintf("%d %s", e.Status, text)
	}
	if e.Mend != "" {
		text += "; " + e.Mend
	}
	return text
}

func (e *Error) Unwrap() error { return e.Kind }

// Wrap names the operation that failed, as in "close acme/app#12". It keeps nil as nil, and drops
// the request line that net/http puts around an Error.
func Wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	if typed, ok := errors.AsType[*Error](err); ok {
		err = typed
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

// Passing reports whether trying again later may succeed with nothing changed by a person.
func Passing(err error) bool { return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrUnclear) }

// Doubt makes a passing fault of a failure whose kind would mislead the caller. It keeps only the words.
func Doubt(err error) error { return fmt.Errorf("%w: %s", ErrUnavailable, err.Error()) }

// StatusOf returns the HTTP status behind an error, or 0.
func StatusOf(err error) int {
	if typed, ok := errors.AsType[*Error](err); ok {
		return typed.Status
	}
	return 0
}

// Says reports whether the forge refused with this status and any of these phrases, in any letter case.
// With no phrase, the status decides. A passing fault, such as a proxy's page, is no refusal.
func Says(err error, status int, phrases ...string) bool {
	typed, ok := errors.AsType[*Error](err)
	if !ok || typed.Status != status || Passing(err) {
		return false
	}
	cause := strings.ToLower(typed.Cause)
	contains := func(phrase string) bool { return strings.Contains(cause, strings.ToLower(phrase)) }
	return len(phrases) == 0 || slices.ContainsFunc(phrases, contains)
}

// Reclassify gives a failure the kind that its status means on one endpoint. mend may be empty.
// An answer that is not the forge's own stays as it is.
func Reclassify(err, kind error, mend string) error {
	typed, ok := errors.AsType[*Error](err)
	if !ok || errors.Is(err, ErrStray) {
		return err
	}
	return &Error{Kind: kind, Status: typed.Status, Cause: typed.Cause, Mend: mend}
}

// Ignore returns nil for an error of any of the given kinds.
func Ignore(err error, kinds ...error) error {
	if slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) {
		return nil
	}
	return err
}
