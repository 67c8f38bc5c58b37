package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/fault"
)

const (
	sqliteReaders = 4
	// sqlitePatience is how long a statement waits for another process's write.
	sqlitePatience = 30 * time.Second
)

// sqliteOptions hold for each connection, and write nothing to the file. With
// synchronous FULL, and fullfsync on macOS, a commit is on disk when it returns.
var sqliteOptions = url.Values{
	"_txlock": {"immediate"},
	"_pragma": {
		fmt.Sprintf("busy_timeout(%d)", sqlitePatience.Milliseconds()),
		"foreign_keys(1)", "synchronous(FULL)", "fullfsync(1)", "journal_size_limit(67108864)",
	},
}

// sqlitePath returns the file of a location.
func sqlitePath(location string) (string, error) {
	if location != "" {
		return location, nil
	}
	folder, err := client.DataDir()
	if err != nil {
		return "", fault.New(fault.Precondition, "STORE_UNUSABLE", "no folder for studies (give --store): %w", err)
	}
	return filepath.Join(folder, "studies.db"), nil
}

func openSQLite(ctx context.Context, path string) (_ *database, err error) {
	path, err = sqlitePath(path)
	if err != nil {
		return nil, err
	}
	path, err = createPrivate(path)
	if err != nil {
		return nil, fault.New(fault.Precondition, "STORE_UNUSABLE", "the store cannot be used: %w", err)
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: sqliteOptions.Encode()}
	db := &database{
		types:     strings.NewReplacer("{bytes}", "BLOB", "{name}", "TEXT"),
		hasSchema: `SELECT COUNT(*) > 0 FROM sqlite_schema WHERE name = 'conjecture_schema'`,
		file:      path,
		classify:  classifySQLite,
	}
	db.reads, err = sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.writes, err = sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.reads.SetMaxOpenConns(sqliteReaders)
	db.reads.SetMaxIdleConns(sqliteReaders)
	db.writes.SetMaxOpenConns(1) // SQLite has one writer, and polls for its lock where Go queues
	db.durable = &groupCommitter{db: db.writes}
	db.queue = func() riverdriver.Driver[*sql.Tx] { return riversqlite.New(db.writes) }

	// Changing the journal mode does not wait for other processes by itself.
	deadline := time.Now().Add(sqlitePatience)
	err = prepareSQLite(ctx, db)
	for sqliteCode(err) == sqlitelib.SQLITE_BUSY && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
		err = prepareSQLite(ctx, db)
	}
	if err != nil {
		_ = db.close()
		if known, ok := errors.AsType[*fault.Error](db.explain(ctx, err)); ok {
			return nil, fault.New(known.Kind, known.Reason, "%s: %w", path, known)
		}
		return nil, err
	}
	keepReserve(path)
	return db, nil
}

// createPrivate creates the file, if need be, for its user alone, and returns
// its absolute path. SQLite gives its other files the same permissions.
func createPrivate(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Closing a file that SQLite has open in this process would drop its locks.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return path, nil
	} else if err != nil {
		return "", err
	}
	return path, file.Close()
}

// prepareSQLite sets up an empty file, and migrates a store. It leaves any other database alone.
func prepareSQLite(ctx context.Context, db *database) error {
	var empty, ours bool
	err := db.reads.QueryRowContext(ctx, `SELECT COUNT(*) = 0, (`+db.hasSchema+`) FROM sqlite_schema`).Scan(&empty, &ours)
	switch {
	case err != nil:
		return err
	case empty:
		if _, err := db.writes.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`); err != nil {
			return err
		}
	case !ours:
		return fault.New(fault.Precondition, "STORE_UNUSABLE", "this is another program's database")
	}
	return db.migrate(ctx)
}

// sqliteCode returns an error's primary result code, or 0.
func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

func classifySQLite(err error) fault.Kind {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == sqlitelib.SQLITE_IOERR_SHMSIZE {
		return fault.Exhausted // no room even for the index of the log
	}
	switch sqliteCode(err) {
	case sqlitelib.SQLITE_FULL:
		return fault.Exhausted
	case sqlitelib.SQLITE_CORRUPT:
		return fault.DataLoss
	case 0, sqlitelib.SQLITE_BUSY, sqlitelib.SQLITE_LOCKED, sqlitelib.SQLITE_INTERRUPT, sqlitelib.SQLITE_PROTOCOL:
		return fault.Unavailable
	}
	return fault.Precondition // not a database, read-only, a failing disk: waiting does not help
}
