package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/riverqueue/river/riverdriver"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

// migrations take the schema from each version to the next; a store's version is
// the number that have run. A released migration never changes. {bytes} and
// {name} stand for each database's types.
var migrations = [][]string{{
	`CREATE TABLE conjecture_schema (version BIGINT NOT NULL)`,
	`INSERT INTO conjecture_schema VALUES (0)`,
	`CREATE TABLE conjecture_studies (
		id      BIGINT PRIMARY KEY,
		name    {name} NOT NULL UNIQUE,
		service TEXT NOT NULL,
		created BIGINT NOT NULL,
		epoch   BIGINT NOT NULL,
		writer  BIGINT NOT NULL,
		attempt BIGINT NOT NULL,
		config  {bytes} NOT NULL)`,
	`CREATE TABLE conjecture_entries (
		study     BIGINT NOT NULL REFERENCES conjecture_studies ON DELETE CASCADE,
		number    BIGINT NOT NULL,
		kind      BIGINT NOT NULL,
		written   BIGINT NOT NULL,
		examples  BIGINT NOT NULL,
		refused   BIGINT NOT NULL,
		retracted BIGINT NOT NULL,
		revision  BIGINT NOT NULL,
		flushed   BOOLEAN NOT NULL,
		checksum  BIGINT NOT NULL,
		data      {bytes} NOT NULL,
		PRIMARY KEY (study, number))`,
	`CREATE INDEX conjecture_entries_by_kind ON conjecture_entries (study, kind, examples)`,
}, {
	`ALTER TABLE conjecture_studies ADD COLUMN keep_examples BIGINT NOT NULL DEFAULT 0`,
	`ALTER TABLE conjecture_studies ADD COLUMN keep_age BIGINT NOT NULL DEFAULT 0`,
	`ALTER TABLE conjecture_studies ADD COLUMN dropped BIGINT NOT NULL DEFAULT 0`,
	`CREATE TABLE conjecture_searches (
		id            BIGINT PRIMARY KEY,
		study         BIGINT NOT NULL UNIQUE REFERENCES conjecture_studies ON DELETE CASCADE,
		examples      BIGINT NOT NULL,
		retracted     BIGINT NOT NULL,
		attempts      BIGINT NOT NULL,
		work          BIGINT NOT NULL,
		seed          BIGINT NOT NULL,
		state         BIGINT NOT NULL,
		needed        BIGINT NOT NULL,
		done          BIGINT NOT NULL DEFAULT 0,
		best          BIGINT NOT NULL DEFAULT -1,
		best_bits     DOUBLE PRECISION NOT NULL DEFAULT 0,
		best_revision BIGINT NOT NULL DEFAULT 0,
		failure       TEXT NOT NULL DEFAULT '')`,
	`CREATE TABLE conjecture_attempts (
		search BIGINT NOT NULL REFERENCES conjecture_searches ON DELETE CASCADE,
		number BIGINT NOT NULL,
		PRIMARY KEY (search, number))`,
}}

// database is an open SQLite or PostgreSQL database, and all that differs between the two.
type database struct {
	reads, writes *sql.DB
	durable       executor // runs single statements on writes
	types         *strings.Replacer
	hasSchema     string   // selects whether conjecture_schema exists
	beginning     []string // start each transaction of several statements
	lockSchema    string   // keeps other transactions from migrating, if beginning one does not
	queue         func() riverdriver.Driver[*sql.Tx]
	file          string // the path of a SQLite database
	// classify returns the kind of a driver's error.
	classify func(error) fault.Kind
}

type executor interface {
	ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error)
}

func openDatabase(ctx context.Context, location string) (*database, error) {
	switch {
	case isPostgres(location):
		return openPostgres(ctx, location)
	case strings.Contains(location, "://"), strings.HasPrefix(location, "postgres:"), strings.HasPrefix(location, "postgresql:"):
		return nil, fault.Invalidf("a store is the path of a file, a postgres:// URL, or PostgreSQL's keywords, as in host=db user=lab")
	}
	return openSQLite(ctx, location)
}

func isPostgres(location string) bool {
	scheme, _, isURL := strings.Cut(location, "://")
	return isURL && (scheme == "postgres" || scheme == "postgresql") || keywordForm().MatchString(scheme)
}

func (db *database) close() error { return errors.Join(db.reads.Close(), db.writes.Close()) }

// explain gives a driver's error its kind and reason.
func (db *database) explain(ctx context.Context, err error) error {
	switch {
	case err == nil || kindOf(err) != 0:
		return err
	case errors.Is(context.Cause(ctx), errSilent):
		err = errSilent
	case ctx.Err() != nil:
		return ctx.Err()
	}
	// pgx reports each address that it tried on a line of its own.
	cause := strings.Join(strings.Fields(err.Error()), " ")
	switch kind := db.classify(err); kind {
	case fault.Exhausted:
		return fault.New(kind, "STORE_FULL", "the store's disk is full: %s", cause)
	case fault.DataLoss:
		return fault.New(kind, "STORE_DAMAGED", "the store cannot be read: %s", cause)
	case fault.Precondition:
		return fault.New(kind, "STORE_UNUSABLE", "the store cannot be used: %s", cause)
	}
	// After a restart of the database the idle connections are dead too.
	db.reads.SetMaxIdleConns(0)
	db.reads.SetMaxIdleConns(db.reads.Stats().MaxOpenConnections)
	return fault.New(fault.Unavailable, "STORE_UNAVAILABLE", "the store is unavailable: %s", cause)
}

// rowReader is a database or a transaction.
type rowReader interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// version returns the schema's version, and refuses one that is too new. It writes nothing.
func (db *database) version(ctx context.Context, from rowReader) (version int, err error) {
	var exists bool
	if err := from.QueryRowContext(ctx, db.hasSchema).Scan(&exists); err != nil || !exists {
		return 0, err
	}
	if err := from.QueryRowContext(ctx, `SELECT version FROM conjecture_schema`).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations) {
		return 0, fault.New(fault.Precondition, "STORE_TOO_NEW",
			"the store has schema version %d, and this program knows only %d: use a newer one", version, len(migrations))
	}
	return version, nil
}

func (db *database) begin(ctx context.Context) (*sql.Tx, error) {
	tx, err := db.writes.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, statement := range db.beginning {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			_ = tx.Rollback()
			return nil, err
		}
	}
	return tx, nil
}

// migrate brings the schema up to date in one transaction.
func (db *database) migrate(ctx context.Context) error {
	if version, err := db.version(ctx, db.reads); err != nil || version == len(migrations) {
		return err
	}
	tx, err := db.begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if db.lockSchema != "" {
		if _, err := tx.ExecContext(ctx, db.lockSchema); err != nil {
			return err
		}
	}
	version, err := db.version(ctx, tx) // another process may have been first
	if err != nil {
		return err
	}
	for _, migration := range migrations[version:] {
		for _, statement := range migration {
			if _, err := tx.ExecContext(ctx, db.types.Replace(statement)); err != nil {
				return err
			}
		}
	}
	if _, err := tx.ExecContext(ctx, `UPDATE conjecture_schema SET version = $1`, len(migrations)); err != nil {
		return err
	}
	return tx.Commit()
}
