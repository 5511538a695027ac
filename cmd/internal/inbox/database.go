package inbox

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations
var migrations embed.FS

// database is SQLite or PostgreSQL. Every query of this package is written for both.
type database struct {
	*sql.DB
	driver riverdriver.Driver[*sql.Tx]
	presence
}

// presence tells the processes that share a database which of them are alive.
type presence interface {
	// renew shows that this process is alive.
	renew(ctx context.Context) error
	// lease is cancelled when the other processes may take this one for dead.
	lease() context.Context
	// alive is asked only about other processes.
	alive(ctx context.Context, id string) (bool, error)
	leave()
}

func openDatabase(ctx context.Context, location string, self int64, log *slog.Logger) (*database, error) {
	switch scheme, rest, isURL := strings.Cut(location, "://"); {
	case !isURL:
		return openSQLite(ctx, location, log)
	case scheme == "postgres", scheme == "postgresql":
		return openPostgres(ctx, location, self, log)
	case scheme == "sqlite":
		return openSQLite(ctx, rest, log)
	}
	return nil, fmt.Errorf("%w: it is neither a file nor a postgres:// address", ErrLocation)
}

// ErrLocation is an Options.Database that cannot be read as one.
var ErrLocation = errors.New("the database is not named rightly")

func (db *database) close() {
	_ = db.Close()
	db.leave()
}

// migrate brings River's tables and ours up to date. The caller keeps other processes out.
func (db *database) migrate(ctx context.Context, dialect goose.Dialect, folder string, log *slog.Logger) error {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(dialect, db.DB, files, goose.WithTableName("landfall_migration"))
	if err != nil {
		return err
	}
	current, known, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("its schema is version %d and this Landfall knows %d: upgrade Landfall", current, known)
	}
	rivers, err := rivermigrate.New(db.driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	if _, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	_, err = ours.Up(ctx)
	return err
}

// querier is the database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// list reads every row before it returns, which frees SQLite's one connection.
func list[T any](ctx context.Context, db querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	all := []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}
