package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

const (
	// postgresConnections of each replica leave room for several under PostgreSQL's default of 100.
	postgresConnections = 16
	postgresDialTimeout = 10 * time.Second
)

func openPostgres(ctx context.Context, url string) (*database, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// pgx's message quotes the URL, and cannot always find the password in a malformed one.
		return nil, fault.Invalidf("the store's postgres:// URL is malformed, or names a file that cannot be read")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = postgresDialTimeout
	}
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(commitDurably))
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	db := &database{
		reads:   pool,
		writes:  pool,
		durable: pool,
		types:   strings.NewReplacer("{bytes}", "BYTEA", "{name}", `TEXT COLLATE "C"`),
		// A query of the catalogue sees a table that was created while this transaction waited for its lock.
		hasSchema:  `SELECT COUNT(*) > 0 FROM pg_tables WHERE tablename = 'conjecture_schema' AND schemaname = ANY (current_schemas(FALSE))`,
		lockSchema: `SELECT pg_advisory_xact_lock(hashtext('conjecture_schema'))`,
		classify:   classifyPostgres,
	}
	if err := db.migrate(ctx); err != nil {
		_ = db.close()
		return nil, db.explain(ctx, err)
	}
	return db, nil
}

// commitDurably overrides a database that is set to confirm commits before they
// are on disk. Any stronger setting stands.
func commitDurably(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

// classifyPostgres reads an error's SQLSTATE. Whatever a restart or a failover
// can cause is worth another attempt.
func classifyPostgres(err error) fault.Kind {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return fault.Unavailable
	}
	switch code := failure.Code; {
	case code == "53100": // disk_full
		return fault.Exhausted
	case code == "XX001" || code == "XX002": // data_corrupted, index_corrupted
		return fault.DataLoss
	case strings.HasPrefix(code, "28") || strings.HasPrefix(code, "3D") || strings.HasPrefix(code, "42"):
		return fault.Precondition // a wrong password, database name or privilege
	}
	return fault.Unavailable
}
