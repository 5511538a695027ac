package inbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

const (
	// probeEvery bounds the writes that anyone who can reach /readyz may cause, in milliseconds.
	probeEvery = 1000
	// probeSize is more than a delivery and its job take together.
	probeSize = 32 << 10
)

// Ready reports why a delivery could not be stored now, or nil.
func (in *Inbox) Ready(ctx context.Context) error {
	if now().since(instant(in.storeFailed.Load())) < queryTimeout {
		return errors.New("a write failed a moment ago")
	}
	if err := errors.Join(in.checkCapacity(), in.db.PingContext(ctx)); err != nil {
		return err
	}
	last, at := in.tried.Load(), int64(now())
	if at-last < probeEvery || !in.tried.CompareAndSwap(last, at) {
		return nil
	}
	err := in.tryWrite(ctx)
	if err != nil && ctx.Err() == nil {
		in.storeFailed.Store(at)
	}
	return err
}

// tryWrite commits a row that nobody ever sees, since a full or read-only disk still answers a ping.
func (in *Inbox) tryWrite(ctx context.Context) error {
	err := in.transact(ctx, func(tx *transaction) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO landfall_repo (key, name, error) VALUES ('', '', $1)`, strings.Repeat(" ", probeSize))
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM landfall_repo WHERE key = ''`)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the database cannot be written, as when its disk is full: %w", err)
	}
	return nil
}
