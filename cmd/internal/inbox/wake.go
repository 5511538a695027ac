package inbox

import (
	"context"
	"database/sql"
	"time"

	"landfall/internal/forge"
)

// Wake brings a known repository's next tick forward. With no pause it is as urgent as a delivery.
func (in *Inbox) Wake(ctx context.Context, name forge.RepoName, after time.Duration) error {
	if after > 0 {
		_, err := in.db.ExecContext(ctx, `UPDATE landfall_repo SET next_tick = $1 WHERE key = $2 AND next_tick > $1 AND NOT gone`,
			now().add(after), name.Key())
		return err
	}
	return in.transact(ctx, func(tx *transaction) error {
		repo, err := scanRepo(tx.QueryRowContext(ctx, `UPDATE landfall_repo SET ticks_asked = ticks_asked + 1
			WHERE key = $1 AND NOT gone RETURNING `+repoColumns, name.Key()))
		if err != nil {
			return forge.Ignore(err, sql.ErrNoRows)
		}
		return tx.hurry(ctx, repo)
	})
}
