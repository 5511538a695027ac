// Package confirm makes forge.ErrNotFound mean that one thing is absent. A forge also answers 404 while
// a right is missing or a unit is off, and a proxy does so for reasons of its own, so each 404 is checked
// by a second route. One that the second route does not bear out is a passing fault.
package confirm

import (
	"context"
	"errors"
	"net/http"

	"landfall/internal/forge"
)

// Repo wraps an adapter's repository. It makes further requests only after a 404.
func Repo(adapter forge.Repo) forge.Repo { return repo{adapter} }

type repo struct{ forge.Repo }

// notFound also holds for a 404 that is not in the forge's words, since some proxies put their own page on every one.
func notFound(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrStray) && forge.StatusOf(err) == http.StatusNotFound
}

// confirmed makes a 404 forge.ErrNotFound, even if it came as a proxy's page.
func confirmed(err error) error {
	if !notFound(err) || errors.Is(err, forge.ErrNotFound) {
		return err
	}
	return reclassify(err, forge.ErrNotFound, "a second request agrees")
}

// reclassified keeps a refusal's operation and words, and changes what it means.
type reclassified struct {
	refusal error
	now     *forge.Error
}

func (e reclassified) Error() string { return e.refusal.Error() + "; " + e.now.Mend }
func (e reclassified) Unwrap() error { return e.now }

func reclassify(refusal, kind error, mend string) error {
	now := &forge.Error{Kind: kind, Status: forge.StatusOf(refusal), Cause: "not found", Mend: mend}
	return reclassified{refusal: refusal, now: now}
}

// asPassing turns a 404 into a passing fault, for what cannot be absent or has been seen to exist.
func asPassing(err error) error {
	if !notFound(err) {
		return err
	}
	return reclassify(err, forge.ErrUnavailable, "nothing else shows it to be gone, so try again")
}

// confirmBy confirms a 404 only if check finds that what the request depends on is absent.
func confirmBy(err error, check func() error) error {
	if !notFound(err) {
		return err
	}
	switch checked := check(); {
	case checked == nil:
		return asPassing(err)
	case notFound(checked):
		return confirmed(err)
	default:
		return checked
	}
}

// readTwice is for what has no second route. The 404 must come twice, and in between witness must show that the
// token can read the repository.
func readTwice[T any](read func() (T, error), witness func() error) (T, error) {
	found, err := read()
	if !notFound(err) {
		return found, err
	}
	if err := witness(); err != nil {
		return found, asPassing(err)
	}
	found, err = read()
	return found, confirmed(err)
}

func (r repo) reachable(ctx context.Context) error {
	_, err := r.Info(ctx)
	return err
}

// dropIfSwitchedOff drops the 404 of a list whose unit the repository does not have.
func (r repo) dropIfSwitchedOff(ctx context.Context, err error, has func(forge.RepoInfo) bool) error {
	if !notFound(err) {
		return err
	}
	info, infoErr := r.Info(ctx)
	switch {
	case infoErr != nil:
		return asPassing(infoErr)
	case has(info) && forge.Passing(err):
		return asPassing(err)
	case has(info):
		return reclassify(err, forge.ErrForbidden, "the repository has this switched on, so check that the token's user may read it")
	}
	return nil
}

func (r repo) Roster(ctx context.Context) (forge.Roster, error) {
	roster, err := r.Repo.Roster(ctx)
	return roster, asPassing(err)
}

func (r repo) ConfirmsWriter(ctx context.Context, login string) (bool, error) {
	writer, err := readTwice(func() (bool, error) { return r.Repo.ConfirmsWriter(ctx, login) }, func() error { return r.reachable(ctx) })
	return writer, forge.Ignore(err, forge.ErrNotFound) // there is no such user
}
