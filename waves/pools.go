package waves

import (
	"context"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/homes"
)

// OnTurn returns a context under which a pass calls wake for each repository whose turn at a shared pool has come,
// or will after a pause. Whoever serves that repository should then make a pass there. Without it, the turn waits for the next.
func OnTurn(ctx context.Context, wake func(repo forge.RepoName, after time.Duration)) context.Context {
	return homes.OnTurn(ctx, wake)
}
