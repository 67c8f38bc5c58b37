package store

// A search is a row that holds its best attempt so far, and the set of attempts
// that are done. Attempts are totally ordered: the decisive ones by their
// numbers, and after them the others by bits and then numbers. An attempt is
// deterministic, and each statement here can be repeated, so it does not matter
// how often an attempt runs, in what order, or where it is interrupted.

import (
	"context"
	"database/sql"
)

// SearchState says whether a search goes on, or why not. The numbers are stored.
type SearchState int64

// The states of a search.
const (
	Running SearchState = iota + 1
	Finished
	Cancelled
	Outdated
	Failed
	PastLimit // a failure too
)

// NoAttempt stands for the conjecture that a study had before its search.
const NoAttempt = -1

// Search is a study's search. Its attempts are numbered from 0.
type Search struct {
	ID int64 // greater than that of the study's earlier searches
	// Examples and Retracted are the study's totals at the start, which name its sample.
	Examples, Retracted uint64
	Attempts            int
	Work, Seed          int64 // the bits of a uint64

	State SearchState
	// Needed counts the first attempts that matter, and Done those of them that are done.
	Needed, Done int
	Best         int    // the best attempt so far, or NoAttempt
	BestRevision uint64 // its conjecture, or 0 until that is known
	Failure      string
}

const searchColumns = `COALESCE(q.id, 0), COALESCE(q.examples, 0), COALESCE(q.retracted, 0), COALESCE(q.attempts, 0),
	COALESCE(q.work, 0), COALESCE(q.seed, 0), COALESCE(q.state, 0), COALESCE(q.needed, 0), COALESCE(q.done, 0),
	COALESCE(q.best, 0), COALESCE(q.best_revision, 0), COALESCE(q.failure, '')`

func (s *Search) fields() []any {
	return []any{&s.ID, &s.Examples, &s.Retracted, &s.Attempts, &s.Work, &s.Seed, &s.State, &s.Needed, &s.Done, &s.Best, &s.BestRevision, &s.Failure}
}

// Fits reports whether a study with these totals still has the search's sample.
func (s Search) Fits(totals Totals) bool {
	return s.Examples == totals.Examples && s.Retracted == totals.Retracted
}

// Is reports whether the search has these settings.
func (s Search) Is(attempts int, work, seed uint64) bool {
	return s.Attempts == attempts && uint64(s.Work) == work && uint64(s.Seed) == seed
}

// SeedOf returns the seed of an attempt.
func (s Search) SeedOf(attempt int) uint64 { return uint64(s.Seed) + uint64(attempt) }

// Score ranks the result of an attempt.
type Score struct {
	Bits float64 // less is better
	// Decisive says that no later attempt matters.
	Decisive bool
}

// Searched returns the study that has a search, or nil if that search has been deleted or replaced.
func (s *Store) Searched(ctx context.Context, search int64) (*Study, error) {
	studies, err := s.studies(ctx, `WHERE q.id = $1`, search)
	if err != nil || len(studies) == 0 {
		return nil, err
	}
	return studies[0], nil
}

// AnySearch reports whether some search may be running.
func (s *Store) AnySearch(ctx context.Context) (bool, error) {
	return s.exists(ctx, `SELECT 1 FROM conjecture_searches WHERE state = $1 LIMIT 1`, Running)
}

// IsDone reports whether an attempt has been completed.
func (s *Store) IsDone(ctx context.Context, search int64, attempt int) (bool, error) {
	return s.exists(ctx, `SELECT 1 FROM conjecture_attempts WHERE search = $1 AND number = $2`, search, attempt)
}

func (s *Store) exists(ctx context.Context, statement string, args ...any) (found bool, err error) {
	err = s.query(ctx, statement, args, func(*sql.Rows) error {
		found = true
		return nil
	})
	return found, err
}

// Offer makes an attempt the search's best if it is, and reports whether it is.
func (s *Store) Offer(ctx context.Context, search int64, attempt int, score Score) (bool, error) {
	const makeBest = `UPDATE conjecture_searches SET best_revision = CASE WHEN best = $3 THEN best_revision ELSE 0 END, best = $3, best_bits = $4`
	const matters = ` WHERE id = $1 AND state = $2 AND $3 < needed`
	if score.Decisive {
		// No bits are fewer, and only an earlier decisive attempt still matters.
		const least = -1.0
		return s.exec(ctx, makeBest+`, needed = $3 + 1`+matters, search, Running, attempt, least)
	}
	return s.exec(ctx, makeBest+matters+` AND (best < 0 OR $4 < best_bits OR $4 = best_bits AND $3 <= best)`, search, Running, attempt, score.Bits)
}

// SetBestRevision says which conjecture is an attempt's, if that is still the best.
func (s *Store) SetBestRevision(ctx context.Context, search int64, attempt int, revision uint64) error {
	_, err := s.exec(ctx, `UPDATE conjecture_searches SET best_revision = $3 WHERE id = $1 AND best = $2`, search, attempt, int64(revision))
	return err
}

// MarkDone completes an attempt, whose conjecture has been stored if it is the best.
func (s *Store) MarkDone(ctx context.Context, search int64, attempt int) error {
	_, err := s.exec(ctx, `
		INSERT INTO conjecture_attempts (search, number) SELECT id, $2 FROM conjecture_searches WHERE id = $1
		ON CONFLICT DO NOTHING`, search, attempt)
	if err != nil {
		return err
	}
	return s.CountDone(ctx, search)
}

// CountDone brings a search's count up to date, and finishes it if that is all.
// It is a statement of its own, so that of two attempts that end at once, one sees both.
func (s *Store) CountDone(ctx context.Context, search int64) error {
	const done = `(SELECT COUNT(*) FROM conjecture_attempts WHERE search = $1 AND number < needed)`
	_, err := s.exec(ctx, `
		UPDATE conjecture_searches SET done = `+done+`, state = CASE WHEN `+done+` = needed THEN $3 ELSE state END
		WHERE id = $1 AND state = $2`, search, Running, Finished)
	return err
}

// EndSearch ends a search that is still running.
func (s *Store) EndSearch(ctx context.Context, search int64, state SearchState, failure string) error {
	_, err := s.exec(ctx, `UPDATE conjecture_searches SET state = $3, failure = $4 WHERE id = $1 AND state = $2`, search, Running, state, failure)
	return err
}
