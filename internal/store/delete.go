package store

// Deleting a study from SQLite must erase its text. Only VACUUM does that: even
// under secure_delete, a page that has been rebalanced keeps copies of rows that
// have moved to another.
//
// It must also work on a full disk, where even a deletion needs room in the
// write-ahead log. So a store keeps a reserve file beside it, which a deletion
// may give up, and a deletion that lacks room goes in small steps, each followed
// by a checkpoint.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

const (
	reserveBytes = 1 << 20
	// A step dirties a few pages of 4 KiB for each of so many entries or pages.
	deletionStep = 32
)

func reservePath(file string) string { return file + "-reserve" }

// keepReserve makes the reserve if it is missing, and there is room.
func keepReserve(file string) {
	if _, err := os.Stat(reservePath(file)); errors.Is(err, os.ErrNotExist) {
		if os.WriteFile(reservePath(file), make([]byte, reserveBytes), 0o600) != nil {
			_ = os.Remove(reservePath(file))
		}
	}
}

// Delete removes a study and its log. Its writer fails at its next write.
// Remains says why a SQLite file may still hold some of the study's text.
func (s *Store) Delete(ctx context.Context, name string) (remains, err error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	const deleteStudy = `DELETE FROM conjecture_studies WHERE name = $1`
	deleted, err := s.execPatiently(ctx, deleteStudy, name)
	if kindOf(err) == fault.Exhausted && s.spendReserve() {
		err = s.deleteEntries(ctx, name)
		if err == nil {
			deleted, err = s.execPatiently(ctx, deleteStudy, name)
		}
	}
	if err != nil {
		return nil, err
	}
	if !deleted {
		return nil, notFound(name)
	}
	return s.erase(ctx), nil
}

// spendReserve reports whether the store is a SQLite file, and removes its reserve.
func (s *Store) spendReserve() bool {
	if isPostgres(s.location) {
		return false
	}
	file, err := sqlitePath(s.location)
	if err == nil {
		_ = os.Remove(reservePath(file)) // it may have been spent already
	}
	return err == nil
}

// deleteEntries deletes a study's log from its end, so that what remains at any moment is an earlier state.
func (s *Store) deleteEntries(ctx context.Context, name string) error {
	db, err := s.open(ctx)
	if err != nil {
		return err
	}
	s.spendReserve()       // opening may have made it again
	_ = db.checkpoint(ctx) // there may be no room for it until pages are free
	_, err = s.exec(ctx, `UPDATE conjecture_studies SET epoch = 0, writer = 0 WHERE name = $1`, name)
	for more := err == nil; more; {
		more, err = s.exec(ctx, `
			DELETE FROM conjecture_entries WHERE (study, number) IN (
				SELECT study, number FROM conjecture_entries
				WHERE study = (SELECT id FROM conjecture_studies WHERE name = $1) ORDER BY number DESC LIMIT $2)`,
			name, deletionStep)
		if more && db.checkpoint(ctx) != nil {
			_ = db.shrink(ctx) // a smaller file may fit
		}
	}
	return err
}

// erase rewrites a SQLite file without what has been deleted. If there is no room
// for that, it first gives the free pages back.
func (s *Store) erase(ctx context.Context) error {
	db, err := s.open(ctx)
	if err != nil || db.file == "" {
		return err
	}
	defer keepReserve(db.file)
	err = db.rewrite(ctx)
	if kindOf(err) != fault.Exhausted {
		return err
	}
	s.spendReserve()
	if err := db.shrinkInSteps(ctx); err != nil {
		return err
	}
	return db.rewrite(ctx)
}

func (db *database) rewrite(ctx context.Context) error {
	_, err := db.writes.ExecContext(ctx, `VACUUM`)
	// After a failure too, the write-ahead log must give back the room that it took.
	return cmp.Or(db.explain(ctx, err), db.checkpoint(ctx))
}

func (db *database) shrinkInSteps(ctx context.Context) error {
	for {
		failure := db.checkpoint(ctx)
		var free int
		if err := db.writes.QueryRowContext(ctx, `PRAGMA freelist_count`).Scan(&free); err != nil {
			return db.explain(ctx, err)
		}
		if free == 0 {
			return failure
		}
		if err := db.shrink(ctx); err != nil {
			return err
		}
	}
}

// shrink cuts one step of free pages off the file.
func (db *database) shrink(ctx context.Context) error {
	_, err := db.writes.ExecContext(ctx, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, deletionStep))
	return db.explain(ctx, err)
}

// checkpoint copies the write-ahead log into the file, and truncates it.
func (db *database) checkpoint(ctx context.Context) error {
	var busy, logged, copied int
	err := db.writes.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logged, &copied)
	if err == nil && busy != 0 {
		err = errors.New("another process keeps reading it")
	}
	return db.explain(ctx, err)
}
