package store

import (
	"context"
	"database/sql"
	"iter"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

// Batches are read in pages of about pageBytes, so that a slow consumer holds
// neither a connection nor much memory.
const (
	pageBytes = 4 << 20
	pageRows  = 4096
)

// Entry is a stored payload, and the number of examples that the study had with it.
type Entry struct {
	Examples uint64
	Data     []byte
}

// Batches yields the batches that hold the study's examples after an offset, up
// to study.Examples.
func (s *Store) Batches(ctx context.Context, study *Study, offset uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for rows := 2; offset < study.Examples; {
			page, err := s.entries(ctx, study, batchEntry, `examples > $3 AND examples <= $4 ORDER BY examples LIMIT $5`,
				int64(offset), int64(study.Examples), rows)
			if err == nil && len(page) == 0 {
				err = s.Missing(ctx, study, offset)
			}
			if err != nil {
				yield(Entry{}, err)
				return
			}
			largest := 1
			for _, entry := range page {
				if !yield(entry, nil) {
					return
				}
				offset, largest = entry.Examples, max(largest, len(entry.Data))
			}
			rows = min(2*rows, pageRows, pageBytes/largest+1)
		}
	}
}

// Missing says why the batch after an offset is not there.
func (s *Store) Missing(ctx context.Context, study *Study, offset uint64) error {
	switch present, err := s.Get(ctx, study.Name); {
	case err != nil:
		return err
	case present.ID != study.ID:
		return notFound(study.Name)
	case present.Dropped > offset:
		return fault.New(fault.Unavailable, reasonChanged, "study %q has dropped examples while they were read; try again", study.Name)
	}
	return Damaged(study, "a batch is missing")
}

// Retractions returns the retractions that study.Retracted counts, oldest first.
func (s *Store) Retractions(ctx context.Context, study *Study) ([]Entry, error) {
	if study.Retracted == 0 {
		return nil, nil
	}
	return s.entries(ctx, study, retractionEntry, `retracted <= $3 ORDER BY number`, int64(study.Retracted))
}

// Conjecture returns one of the study's last revisions.
func (s *Store) Conjecture(ctx context.Context, study *Study, revision uint64) ([]byte, error) {
	entries, err := s.entries(ctx, study, conjectureEntry, `revision = $3`, int64(revision))
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fault.New(fault.NotFound, "REVISION_NOT_FOUND",
			"study %q has no revision %d: its newest is %d, and it keeps the last %d", study.Name, revision, study.Revision, KeptRevisions)
	}
	return entries[0].Data, nil
}

func (s *Store) entries(ctx context.Context, study *Study, kind int, condition string, args ...any) (entries []Entry, err error) {
	err = s.query(ctx, `SELECT examples, checksum, data FROM conjecture_entries WHERE study = $1 AND kind = $2 AND `+condition,
		append([]any{study.ID, kind}, args...), func(rows *sql.Rows) error {
			var entry Entry
			var sum int64
			if err := rows.Scan(&entry.Examples, &sum, &entry.Data); err != nil {
				return err
			}
			if sum != checksum(entry.Data) {
				return Damaged(study, "an entry does not match its checksum")
			}
			entries = append(entries, entry)
			return nil
		})
	return entries, err
}

// Damaged reports stored data that cannot be read.
func Damaged(study *Study, cause any) error {
	return fault.New(fault.DataLoss, "STORE_DAMAGED", "study %q is damaged: %v", study.Name, cause)
}
