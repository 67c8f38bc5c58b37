// Package store keeps studies in SQLite or PostgreSQL, with the same SQL.
//
// A study is a row and a log of numbered entries. Every write to it is one statement,
// so a server that dies or freezes holds no lock, and leaves nothing half done.
// The database is the only coordinator; writer.go says how writers are fenced.
// Payloads are opaque here.
package store

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

const longestName = 200

// answerTime is how long a statement may take, so that a stream does not wait
// for ever on a database that has vanished. Deleting may take longer.
const answerTime = time.Minute

var errSilent = errors.New("the database does not answer")

// Store is safe for concurrent use, by any number of processes.
type Store struct {
	location string
	mu       sync.Mutex
	db       *database

	queueMu sync.Mutex
	queue   *Queue
}

// Study is a study as of its last entry.
type Study struct {
	ID      int64 // differs between studies that had the same name
	Name    string
	Service string
	Config  []byte
	Created time.Time
	Updated time.Time
	Totals
	Retention Retention
	Dropped   uint64 // the position up to which there is only a summary
	Search    Search // the last one; its ID is 0 if there was none
}

// Totals travel with each entry, so that the last one sums up the study.
type Totals struct {
	Examples  uint64
	Refused   uint64
	Retracted uint64
	Revision  uint64
	Flushed   bool // the last conjecture is the batch result of the study as it stands
}

// Open opens the SQLite file at a path, or the database that a postgres:// URL or keywords name,
// and creates or migrates its schema. The empty location is a file in
// the user's data folder.
func Open(ctx context.Context, location string) (*Store, error) {
	s := Lazy(location)
	if _, err := s.open(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Lazy returns a store that opens at its first use.
func Lazy(location string) *Store { return &Store{location: location} }

func (s *Store) open(ctx context.Context) (db *database, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		s.db, err = openDatabase(ctx, s.location)
	}
	return s.db, err
}

// Close waits for the statements that run, and closes the store.
func (s *Store) Close() error {
	s.closeQueue()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	err := s.db.close()
	if s.db.file != "" {
		keepReserve(s.db.file) // closing has removed the write-ahead log, which may have taken its room
	}
	return err
}

// Create adds a study, unless one has that name.
func (s *Store) Create(ctx context.Context, name, service string, config []byte) error {
	if err := checkName(name); err != nil {
		return err
	}
	_, err := s.exec(ctx, `
		INSERT INTO conjecture_studies (id, name, service, config, created, epoch, writer, attempt)
		VALUES ($1, $2, $3, $4, $5, 0, 0, 0) ON CONFLICT (name) DO NOTHING`,
		rand.Int64(), name, service, notNull(config), time.Now().UnixMicro())
	return err
}

// Get returns a study by name.
func (s *Store) Get(ctx context.Context, name string) (*Study, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	studies, err := s.studies(ctx, `WHERE s.name = $1`, name)
	if err != nil {
		return nil, err
	}
	if len(studies) == 0 {
		return nil, notFound(name)
	}
	return studies[0], nil
}

// List returns up to limit studies whose names follow after, in the order of their bytes.
func (s *Store) List(ctx context.Context, after string, limit int) ([]*Study, error) {
	if after != "" {
		if err := checkName(after); err != nil {
			return nil, err
		}
	}
	return s.studies(ctx, `WHERE s.name > $1 ORDER BY s.name LIMIT $2`, after, limit)
}

func (s *Store) studies(ctx context.Context, condition string, args ...any) (studies []*Study, err error) {
	err = s.query(ctx, `
		SELECT s.id, s.name, s.service, s.config, s.created, COALESCE(e.written, s.created),
			COALESCE(e.examples, 0), COALESCE(e.refused, 0), COALESCE(e.retracted, 0),
			COALESCE(e.revision, 0), COALESCE(e.flushed, FALSE), s.keep_examples, s.keep_age, s.dropped, `+searchColumns+`
		FROM conjecture_studies s LEFT JOIN conjecture_searches q ON q.study = s.id
		LEFT JOIN conjecture_entries e ON e.study = s.id
			AND e.number = (SELECT MAX(number) FROM conjecture_entries WHERE study = s.id) `+condition,
		args, func(rows *sql.Rows) error {
			var study Study
			var created, updated int64
			fields := []any{&study.ID, &study.Name, &study.Service, &study.Config, &created, &updated,
				&study.Examples, &study.Refused, &study.Retracted, &study.Revision, &study.Flushed,
				&study.Retention.Examples, &study.Retention.Age, &study.Dropped}
			err := rows.Scan(append(fields, study.Search.fields()...)...)
			if study.Search.State == Running && !study.Search.Fits(study.Totals) {
				study.Search.State = Outdated
			}
			study.Created = time.UnixMicro(created)
			study.Updated = time.UnixMicro(updated)
			studies = append(studies, &study)
			return err
		})
	return studies, err
}

// exec runs a statement, and reports whether it changed a row.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTime, errSilent)
	defer cancel()
	return s.execPatiently(ctx, statement, args...)
}

func (s *Store) execPatiently(ctx context.Context, statement string, args ...any) (bool, error) {
	db, err := s.open(ctx)
	if err != nil {
		return false, err
	}
	result, err := db.durable.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, db.explain(ctx, err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, db.explain(ctx, err)
}

// query runs a statement that only reads, and calls scan for each row.
func (s *Store) query(ctx context.Context, statement string, args []any, scan func(*sql.Rows) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTime, errSilent)
	defer cancel()
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	rows, err := db.reads.QueryContext(ctx, statement, args...)
	if err != nil {
		return db.explain(ctx, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return db.explain(ctx, err)
		}
	}
	return db.explain(ctx, rows.Err())
}

func checkName(name string) error {
	if name == "" || len(name) > longestName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fault.Invalidf("a study's name is 1 to %d bytes of text without control characters", longestName)
	}
	return nil
}

func notFound(name string) error {
	return fault.New(fault.NotFound, "STUDY_NOT_FOUND", "there is no study %q", name)
}

// IsNotFound reports whether err says that a study, or a revision, does not exist.
func IsNotFound(err error) bool { return kindOf(err) == fault.NotFound }

func kindOf(err error) fault.Kind {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known.Kind
	}
	return 0
}

// notNull keeps the drivers from storing an empty payload as NULL.
func notNull(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}
