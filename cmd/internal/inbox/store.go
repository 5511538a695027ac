package inbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/webhooks"
)

const (
	// groupSize bounds how many deliveries share one commit.
	groupSize = 256
	// queryTimeout bounds any one visit to the database.
	queryTimeout = 10 * time.Second
)

type arrival struct {
	webhooks.Delivery
	at     instant
	stored chan error
}

// Store implements webhooks.Store. Deliveries that arrive together share a commit, and so one fsync.
func (in *Inbox) Store(ctx context.Context, d webhooks.Delivery) error {
	if err := in.checkCapacity(); err != nil {
		return err
	}
	a := arrival{Delivery: d, at: now(), stored: make(chan error, 1)}
	select {
	case in.arrivals <- a:
		select {
		case err := <-a.stored:
			return err
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return fmt.Errorf("the database does not answer: %w", ctx.Err())
}

func (in *Inbox) checkCapacity() error {
	if n := in.pending.Load(); n >= in.opts.MaxPending {
		return fmt.Errorf("the inbox is full: %d deliveries wait", n)
	}
	return nil
}

func (in *Inbox) storeLoop(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-in.arrivals:
			group := in.gather(first)
			err := in.storeGroup(ctx, group)
			for _, a := range group {
				if err == nil {
					in.offerToPass(a.Delivery)
				}
				a.stored <- err
			}
		}
	}
}

func (in *Inbox) gather(first arrival) []arrival {
	group := []arrival{first}
	for len(group) < groupSize {
		select {
		case next := <-in.arrivals:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

func (in *Inbox) storeGroup(ctx context.Context, group []arrival) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	byRepo, events := map[string][]arrival{}, int64(0)
	for _, a := range group {
		byRepo[a.Repo.Key()] = append(byRepo[a.Repo.Key()], a)
		if a.Event.Kind != "" {
			events++
		}
	}
	err := in.transact(ctx, func(tx *transaction) error {
		for _, key := range slices.Sorted(maps.Keys(byRepo)) {
			if err := in.storeFor(ctx, tx, byRepo[key]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		in.storeFailed.Store(int64(now()))
		return err
	}
	in.storeFailed.Store(0)
	in.pending.Add(events)
	return nil
}

// storeFor locks the repository first, so that its deliveries commit in the order of their numbers.
func (in *Inbox) storeFor(ctx context.Context, tx *transaction, arrivals []arrival) error {
	// A new repository's first tick waits a period. Right away it could start the cursor at the head
	// just before the delivery of the push that moved it.
	last := arrivals[len(arrivals)-1]
	repo, err := scanRepo(tx.QueryRowContext(ctx, `INSERT INTO landfall_repo (key, name, delivered_at, next_tick) VALUES ($1, $2, $3, $4)
		ON CONFLICT (key) DO UPDATE SET name = excluded.name, delivered_at = excluded.delivered_at,
			next_tick = CASE WHEN landfall_repo.gone THEN excluded.next_tick ELSE landfall_repo.next_tick END
		RETURNING `+repoColumns, last.Repo.Key(), last.Repo.String(), last.at, last.at.add(in.opts.CatchUp)))
	if err != nil {
		return err
	}
	arrivals = slices.DeleteFunc(arrivals, func(a arrival) bool { return a.Event.Kind == "" })
	for _, a := range arrivals {
		event, err := json.Marshal(a.Event)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO landfall_delivery (id, repo, name, event, received_at) VALUES ($1, $2, $3, $4, $5)`,
			a.ID, repo.key, a.Name, string(event), a.at); err != nil {
			return err
		}
	}
	if len(arrivals) == 0 {
		return nil
	}
	return tx.hurry(ctx, repo)
}

// hurry makes a pass start soon: a fresh delivery waits neither for a catch-up nor for a back-off.
func (tx *transaction) hurry(ctx context.Context, repo repoRow) error {
	if repo.job != 0 && repo.urgent {
		return nil
	}
	if repo.job != 0 {
		// One that runs looks for new deliveries as it ends.
		if running, err := tx.deleteUnlessRunning(ctx, repo.job); running || err != nil {
			return err
		}
	}
	return tx.enqueue(ctx, repo.key, urgentQueue, 0)
}

// Watch adds repositories to the catch-up. One that was found gone is looked at again.
func (in *Inbox) Watch(ctx context.Context, repos ...forge.RepoName) error {
	for _, repo := range repos {
		if _, err := in.db.ExecContext(ctx, `INSERT INTO landfall_repo (key, name) VALUES ($1, $2)
			ON CONFLICT (key) DO UPDATE SET next_tick = 0 WHERE landfall_repo.gone`, repo.Key(), repo.String()); err != nil {
			return err
		}
	}
	return nil
}
