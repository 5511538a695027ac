package gitremote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/lazy"
)

const receivePack = "git-receive-pack"

// forgeRefusals are those with which Gitea, Forgejo and GitHub turn a git request away. They come as
// plain text, as a proxy's may.
var forgeRefusals = lazy.Compile(`(?i)repository not found|user permission denied|permission to \S+ denied|` +
	`write access to repository not granted|archived|repository is read-only|repository cannot be accessed|` +
	`account is (disabled|suspended)|push to create is not enabled|by HTTP protocol is not allowed|SAML`)

// isForgeRefusal reports whether a failure reads as the forge's own.
func isForgeRefusal(err error) bool {
	typed, ok := errors.AsType[*forge.Error](err)
	if !ok {
		return false
	}
	plain := slices.Contains([]int{http.StatusForbidden, http.StatusNotFound}, typed.Status)
	return errors.Is(err, forge.ErrUnauthorized) || plain && forgeRefusals().MatchString(typed.Cause)
}

// asPassing makes a passing fault of a refusal that may be a proxy's.
func asPassing(err error) error {
	typed, ok := errors.AsType[*forge.Error](err)
	if !ok || typed.Status == 0 || isForgeRefusal(err) {
		return err
	}
	doubt := *typed
	switch {
	case typed.Status == http.StatusForbidden && typed.Cause == "Forbidden": // a page's cause is in small letters
		doubt.Kind = errMaybeScope
	case !forge.Passing(err):
		doubt.Kind = forge.ErrUnavailable
	}
	return &doubt
}

// errMaybeScope is the bare word "Forbidden", which is all that Gitea says to a token that lacks a scope.
var errMaybeScope = fmt.Errorf("%w", forge.ErrUnavailable)

// denies reports whether a failure may be the remote's refusal of this token.
func denies(err error) bool { return isForgeRefusal(err) || errors.Is(err, errMaybeScope) }

// MayPush begins a push, and goes no further. It says no only on the forge's own words.
func (r *Remote) MayPush(ctx context.Context) (bool, error) {
	err := r.beginPush(ctx)
	if isForgeRefusal(err) {
		return false, nil
	}
	return err == nil, err
}

func (r *Remote) beginPush(ctx context.Context) error {
	_, _, err := r.request(ctx, http.MethodGet, "/info/refs?service="+receivePack, "", nil)
	return err
}

// confirmDenial makes ErrRefused of a push's denial only if the remote also denies the start of a push,
// while it lets the refs be read.
func (r *Remote) confirmDenial(ctx context.Context, denial error) error {
	err := r.beginPush(ctx)
	if err == nil {
		return fmt.Errorf("%w: a second request did not bear this out: %s", forge.ErrUnavailable, denial.Error())
	}
	if !denies(err) {
		return err
	}
	_, err = r.Refs(ctx)
	if err != nil {
		return err
	}
	typed, _ := errors.AsType[*forge.Error](denial)
	refusal := *typed
	if !errors.Is(denial, forge.ErrArchived) && !errors.Is(denial, forge.ErrUnauthorized) {
		refusal.Kind, refusal.Mend = forge.ErrForbidden, "give the token and its user the right to push"
	}
	refusal.Kind = fmt.Errorf("%w: %w", ErrRefused, refusal.Kind)
	return &refusal
}
