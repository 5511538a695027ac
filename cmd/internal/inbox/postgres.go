package inbox

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	// migrationLock spells "landfall".
	migrationLock int64 = 0x6c616e6466616c6c
	// idleTimeout is how long PostgreSQL keeps the locks of a replica that has frozen or lost its network.
	idleTimeout = "15s"
)

func openPostgres(ctx context.Context, address string, self int64, log *slog.Logger) (*database, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The cause is left out, since it repeats the address.
		return nil, fmt.Errorf("%w: write it as postgres://user:password@host:5432/name, "+
			"with special characters percent-encoded", ErrLocation)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET idle_in_transaction_session_timeout = '"+idleTimeout+"'")
		return err
	}))
	pool.SetMaxOpenConns(10)
	pool.SetMaxIdleConns(10)
	db := &database{DB: pool, driver: riverdatabasesql.New(pool), presence: &session{config: config, self: self}}
	if err = migratePostgres(ctx, db, config, log); err == nil {
		err = db.renew(ctx)
	}
	if err != nil {
		db.close()
		return nil, fmt.Errorf("open the PostgreSQL database %s on %s: %w", config.Database, config.Host, err)
	}
	return db, nil
}

// migratePostgres lets replicas that start together take turns.
func migratePostgres(ctx context.Context, db *database, config *pgx.ConnConfig, log *slog.Logger) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("%w; check --database, and that PostgreSQL is up", err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return err
	}
	return db.migrate(ctx, goose.DialectPostgres, "postgres", log)
}

// session is a replica's presence: an advisory lock on its id, which PostgreSQL frees the moment that
// the process dies. River by itself would leave a dead replica's jobs for an hour.
// All but lease are called from one goroutine.
type session struct {
	config *pgx.ConnConfig
	self   int64
	conn   *pgx.Conn

	mu   sync.Mutex
	held context.Context
	end  context.CancelFunc
}

func (s *session) renew(ctx context.Context) error {
	if s.conn != nil && s.conn.Ping(ctx) == nil {
		return nil
	}
	s.leave()
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return err
	}
	lock := fmt.Sprintf("SET idle_session_timeout = '%s'; SELECT pg_advisory_lock(%d)", idleTimeout, s.self)
	if _, err := conn.Exec(ctx, lock); err != nil {
		_ = conn.Close(ctx)
		return fmt.Errorf("take this replica's lock, which needs PostgreSQL 14 or later: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conn = conn
	s.held, s.end = context.WithCancel(context.Background())
	return nil
}

func (s *session) lease() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held
}

func (s *session) alive(ctx context.Context, id string) (bool, error) {
	key, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return false, fmt.Errorf("a job is run by %q, which is not Landfall: give Landfall a database of its own", id)
	}
	var free bool
	err = s.conn.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1)", key).Scan(&free)
	return !free, err
}

func (s *session) leave() {
	if s.conn == nil {
		return
	}
	s.end()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx)
	s.conn = nil
}
