package confirm_test

import (
	"context"
	"errors"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/forge/confirm"
)

// flakyReleases answers 404 so many times, and then has the release.
type flakyReleases struct {
	forge.Repo
	misses int
	info   error
}

func (f *flakyReleases) Info(context.Context) (forge.RepoInfo, error) {
	return forge.RepoInfo{}, f.info
}

func (f *flakyReleases) Release(_ context.Context, tag string) (forge.Release, error) {
	f.misses--
	if f.misses >= 0 {
		return forge.Release{}, forge.ErrNotFound
	}
	return forge.Release{Tag: tag}, nil
}

func TestAReleaseIsAbsentOnlyIfTheForgeSaysSoTwice(t *testing.T) {
	for name, c := range map[string]struct {
		repo flakyReleases
		want error
	}{
		"one stray 404":      {flakyReleases{misses: 1}, nil},
		"no release":         {flakyReleases{misses: 2}, forge.ErrNotFound},
		"404 for everything": {flakyReleases{misses: 2, info: forge.ErrNotFound}, forge.ErrUnavailable},
	} {
		if _, err := confirm.Repo(&c.repo).Release(t.Context(), "v1.0.0"); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
