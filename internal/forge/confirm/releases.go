package confirm

import (
	"context"

	"landfall/internal/forge"
)

func (r repo) Release(ctx context.Context, tag string) (forge.Release, error) {
	return readTwice(func() (forge.Release, error) { return r.Repo.Release(ctx, tag) }, func() error { return r.reachable(ctx) })
}
