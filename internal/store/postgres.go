package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

const (
	// postgresConnections of each replica leave room for several under PostgreSQL's default of 100.
	postgresConnections = 16
	postgresDialTimeout = 10 * time.Second
)

var (
	// keywordForm is PostgreSQL's other way to name a database: host=db user=lab.
	keywordForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[\s;])(host|hostaddr|port|dbname|database|user|password|passfile|service|sslmode)\s*=`)
	})
	// otherDialect is Host=db;Password=secret, all of which would pass for one value.
	otherDialect = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)[;,](password|pwd)\s*=`) })
)

// parsePostgres reads a URL or keywords. Its errors quote neither, since a
// password cannot be found in what is malformed.
func parsePostgres(location string) (*pgx.ConnConfig, error) {
	if rest, isURL := strings.CutPrefix(strings.Replace(location, "postgresql://", "postgres://", 1), "postgres://"); isURL {
		// Part of such a password would pass for the host or the database, which errors name.
		address, _, _ := strings.Cut(rest, "?")
		if at := strings.LastIndex(address, "@"); at >= 0 && strings.ContainsAny(address[:at], "@/") {
			return nil, fault.Invalidf("in the store's URL, write an @ of the user or password as %%40, and a / as %%2F")
		}
	}
	config, err := pgx.ParseConfig(location)
	if err != nil || otherDialect().MatchString(location) {
		return nil, fault.Invalidf("the store's postgres:// URL or keywords are malformed, or name a file that cannot be read")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = postgresDialTimeout
	}
	// A pooler may run each transaction on another connection, which has not prepared the statement.
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return config, nil
}

func openPostgres(ctx context.Context, location string) (*database, error) {
	config, err := parsePostgres(location)
	if err != nil {
		return nil, err
	}
	pool := stdlib.OpenDB(*config)
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	db := &database{
		reads:   pool,
		writes:  pool,
		durable: synchronousCommitter{pool},
		types:   strings.NewReplacer("{bytes}", "BYTEA", "{name}", `TEXT COLLATE "C"`),
		// A query of the catalogue sees a table that was created while this transaction waited for its lock.
		hasSchema:  `SELECT COUNT(*) > 0 FROM pg_tables WHERE tablename = 'conjecture_schema' AND schemaname = ANY (current_schemas(FALSE))`,
		lockSchema: `SELECT pg_advisory_xact_lock(hashtext('conjecture_schema'))`,
		beginning:  []string{`SET TRANSACTION ISOLATION LEVEL READ COMMITTED`, commitSynchronously},
		queue:      func() riverdriver.Driver[*sql.Tx] { return riverdatabasesql.New(pool) },
		classify:   classifyPostgres,
	}
	if err := db.migrate(ctx); err != nil {
		_ = db.close()
		return nil, db.explain(ctx, err)
	}
	return db, nil
}

// commitSynchronously overrides, for one transaction, a database that is set to
// confirm commits before they are on disk. Any stronger setting stands.
const commitSynchronously = `SELECT set_config('synchronous_commit', COALESCE(NULLIF(current_setting('synchronous_commit'), 'off'), 'on'), TRUE)`

// synchronousCommitter runs each statement in a transaction that depends on no
// setting of the connection, which a reload or a pooler could change. The whole
// transaction is one round trip, so a frozen replica leaves none open.
type synchronousCommitter struct{ pool *sql.DB }

func (c synchronousCommitter) ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	conn, err := c.pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var changed int64
	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	batch.Queue(commitSynchronously)
	batch.Queue(statement, args...).Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected()
		return nil
	})
	batch.Queue(`COMMIT`)
	err = conn.Raw(func(driverConn any) error {
		conn := driverConn.(*stdlib.Conn).Conn()
		err := conn.SendBatch(ctx, &batch).Close()
		if err != nil {
			_ = conn.Close(ctx) // which rolls back
		}
		return err
	})
	return driver.RowsAffected(changed), err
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
