package github

import (
	"context"
	"errors"
	"net/http"

	"landfall/internal/forge"
)

// passing422 makes passing faults of the two refusals that say nothing about the request.
func passing422(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		resp, err := next.RoundTrip(req)
		switch {
		case forge.Says(err, http.StatusUnprocessableEntity, "submitted too quickly", "failed: abuse", "as spam", "been spammed"):
			err = forge.Reclassify(err, forge.ErrUnavailable, "GitHub takes the writes for spam just now: try again later")
		case forge.Says(err, http.StatusUnprocessableEntity, "could not resolve to a node"):
			kind := forge.ErrUnavailable
			if req.Method == http.MethodPost { // nothing says that the write was not made
				kind = forge.ErrUnclear
			}
			err = forge.Reclassify(err, kind, "GitHub has not caught up with itself: try again")
		}
		return resp, err
	})
}

func isEmpty(err error) bool { return forge.Says(err, http.StatusConflict, "repository is empty") }

// withheld reports whether GitHub says that the token lacks a permission.
func withheld(err error) bool { return forge.Says(err, http.StatusForbidden, "not accessible by") }

// asMissingRevision maps GitHub's other answers for a revision that is not there.
func asMissingRevision(err error) error {
	unknown := forge.Says(err, http.StatusUnprocessableEntity,
		"no commit found", "could not verify object", "object does not exist", "invalid object requested")
	if unknown || isEmpty(err) {
		return forge.Reclassify(err, forge.ErrNotFound, "")
	}
	return err
}

// dropIfNoEndpoint is for an endpoint that a server may lack, which no field of the repository tells. It drops
// the 404 if the repository answers and a second read of path gets 404 too.
func (r *repo) dropIfNoEndpoint(ctx context.Context, err error, path string) error {
	if !errors.Is(err, forge.ErrNotFound) {
		return err
	}
	repoErr := r.get(ctx, r.path(""), nil)
	if repoErr != nil {
		return repoErr
	}
	again := r.get(ctx, path, nil)
	if again == nil {
		return forge.Reclassify(err, forge.ErrUnavailable, "a second request did not bear this out: try again")
	}
	return forge.Ignore(again, forge.ErrNotFound)
}
