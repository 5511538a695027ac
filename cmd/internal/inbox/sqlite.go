package inbox

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"
)

const sqliteSettings = "_txlock=immediate&_pragma=busy_timeout(3000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"

func openSQLite(ctx context.Context, path string, log *slog.Logger) (*database, error) {
	path, lock, err := lockFile(path)
	if err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+sqliteSettings)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	pool.SetMaxOpenConns(1) // SQLite has one writer, and waiting here is fairer than its busy loop
	db := &database{DB: pool, driver: riversqlite.New(pool), presence: soleOwner{lock}}
	if err := db.migrate(ctx, goose.DialectSQLite3, "sqlite", log); err != nil {
		db.close()
		fault, ok := errors.AsType[*sqlite.Error](err)
		if ok && (fault.Code() == sqlitecodes.SQLITE_NOTADB || fault.Code() == sqlitecodes.SQLITE_CORRUPT) {
			err = fmt.Errorf("%w; if it is the right file, move it away: the server catches up from the forge", fault)
		}
		return nil, fmt.Errorf("open the database %s: %w", path, err)
	}
	return db, nil
}

// lockFile creates the file if need be, and returns its real path: every way to it must meet one lock.
func lockFile(path string) (string, *flock.Flock, error) {
	_ = os.MkdirAll(filepath.Dir(path), 0o750) // a failure shows in the next step
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err == nil {
		_ = file.Close()
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", nil, fmt.Errorf("open the database: %w; give --database a file that this user may write", err)
	}
	lock := flock.New(path + ".lock")
	switch held, err := lock.TryLock(); {
	case err != nil:
		return "", nil, fmt.Errorf("lock the database: %w; its folder must be writable", err)
	case !held:
		return "", nil, fmt.Errorf("the database %s is already in use by another landfall serve: stop that one, "+
			"give this one another --database, or use PostgreSQL for several replicas", path)
	}
	return path, lock, nil
}

// soleOwner is the presence of the process that holds the file's lock: any other has ended.
type soleOwner struct{ lock *flock.Flock }

func (soleOwner) renew(context.Context) error                 { return nil }
func (soleOwner) lease() context.Context                      { return context.Background() }
func (soleOwner) alive(context.Context, string) (bool, error) { return false, nil }
func (o soleOwner) leave()                                    { _ = o.lock.Unlock() }
