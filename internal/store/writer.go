package store

// A study has one writer. Two things fence an earlier one:
//
//   - A claim gives the study a new epoch, and an entry is inserted only under the
//     present epoch. That stops the earlier writer, however busy it is.
//   - The claim then appends an entry of its own. A write that had already
//     passed the test of the epoch wants the same number, and the primary key
//     lets only one of the two have it. If the write wins, the claim tries the
//     next number, and so sees it.
//
// No lease has to run out, so a takeover costs three statements.

import (
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"time"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

// The kinds of entry. The numbers are stored.
const (
	claimEntry      = 1
	batchEntry      = 2
	conjectureEntry = 3
	retractionEntry = 4
	summaryEntry    = 5
)

// KeptRevisions is how many of a study's last conjectures are kept at least.
const KeptRevisions = 32

// Claimant is a client that wants to write. With an Attempt above 0 it
// reconnects, and gets the study only if nobody else has claimed it since.
type Claimant struct {
	ID      uint64 // 0 for a client that never reconnects
	Attempt uint32
}

// Writer appends to a study's log until it is fenced. It is not safe for
// concurrent use, and of no use after an error, when a write may or may not
// have happened.
type Writer struct {
	// Study is up to date. Its Refused may be corrected, for the next entry.
	Study    Study
	store    *Store
	claimant Claimant
	epoch    int64
	entries  int64
}

// Claim makes the caller the study's writer.
func (s *Store) Claim(ctx context.Context, study *Study, claimant Claimant) (*Writer, error) {
	if claimant.ID == 0 {
		claimant = Claimant{ID: rand.Uint64()}
	}
	w := &Writer{Study: *study, store: s, claimant: claimant, epoch: rand.Int64()}
	// The test of the attempt keeps out a request that a frozen server held back.
	return w, w.begin(ctx, `
		UPDATE conjecture_studies SET epoch = $2, writer = $3, attempt = $4
		WHERE id = $1 AND (writer = $3 AND attempt < $4 OR writer <> $3 AND $4 = 0)`,
		study.ID, w.epoch, int64(claimant.ID), int64(claimant.Attempt))
}

// Interrupt fences the study's writer, but lets its client reconnect.
func (s *Store) Interrupt(ctx context.Context, study *Study) (*Writer, error) {
	w := &Writer{Study: *study, store: s, epoch: rand.Int64()}
	return w, w.begin(ctx, `UPDATE conjecture_studies SET epoch = $2 WHERE id = $1`, study.ID, w.epoch)
}

func (w *Writer) begin(ctx context.Context, newEpoch string, args ...any) error {
	if _, err := w.store.exec(ctx, newEpoch, args...); err != nil {
		return err
	}
	for {
		var totals Totals
		err := w.store.query(ctx, `
			SELECT number, examples, refused, retracted, revision, flushed FROM conjecture_entries
			WHERE study = $1 ORDER BY number DESC LIMIT 1`, []any{w.Study.ID}, func(rows *sql.Rows) error {
			return rows.Scan(&w.entries, &totals.Examples, &totals.Refused, &totals.Retracted, &totals.Revision, &totals.Flushed)
		})
		if err != nil {
			return err
		}
		if inserted, err := w.insert(ctx, claimEntry, totals, nil); inserted || err != nil {
			return err
		}
		if err := w.Check(ctx); err != nil {
			return err
		}
	}
}

// AppendBatch stores one entry of so many examples, of which so many were refused.
func (w *Writer) AppendBatch(ctx context.Context, data []byte, examples, refused int) error {
	totals := w.Study.Totals
	totals.Examples += uint64(examples)
	totals.Refused += uint64(refused)
	totals.Flushed = false
	return w.append(ctx, batchEntry, totals, data)
}

// AppendRetraction stores the retraction of so many examples.
func (w *Writer) AppendRetraction(ctx context.Context, data []byte, examples int) error {
	totals := w.Study.Totals
	totals.Retracted += uint64(examples)
	totals.Flushed = false
	return w.append(ctx, retractionEntry, totals, data)
}

// AppendConjecture stores the next revision, and now and then drops old ones.
// That frees no number that a fenced writer could take: its next is a claim's.
func (w *Writer) AppendConjecture(ctx context.Context, data []byte, flushed bool) error {
	totals := w.Study.Totals
	totals.Revision++
	totals.Flushed = flushed
	if err := w.append(ctx, conjectureEntry, totals, data); err != nil || totals.Revision%KeptRevisions != 0 {
		return err
	}
	_, err := w.store.exec(ctx, `DELETE FROM conjecture_entries WHERE study = $1 AND kind = $2 AND revision <= $3`,
		w.Study.ID, conjectureEntry, int64(totals.Revision-KeptRevisions))
	return err
}

func (w *Writer) append(ctx context.Context, kind int, totals Totals, data []byte) error {
	if inserted, err := w.insert(ctx, kind, totals, data); inserted || err != nil {
		return err
	}
	if err := w.Check(ctx); err != nil {
		return err
	}
	return w.changed() // the driver ran the statement twice, and the first run counted
}

// insert appends an entry, unless the epoch has passed or its number is taken.
func (w *Writer) insert(ctx context.Context, kind int, totals Totals, data []byte) (bool, error) {
	now := time.Now()
	inserted, err := w.store.exec(ctx, `
		INSERT INTO conjecture_entries
			(study, number, kind, written, examples, refused, retracted, revision, flushed, checksum, data)
		SELECT id, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12 FROM conjecture_studies WHERE id = $1 AND epoch = $2
		ON CONFLICT (study, number) DO NOTHING`,
		w.Study.ID, w.epoch, w.entries+1, kind, now.UnixMicro(), int64(totals.Examples), int64(totals.Refused),
		int64(totals.Retracted), int64(totals.Revision), totals.Flushed, checksum(data), notNull(data))
	if inserted && err == nil {
		w.entries++
		w.Study.Totals, w.Study.Updated = totals, now
	}
	return inserted, err
}

// Check says why the writer is fenced, if it is.
func (w *Writer) Check(ctx context.Context) error {
	verdict := fault.New(fault.NotFound, "STUDY_NOT_FOUND", "study %q has been deleted", w.Study.Name)
	err := w.store.query(ctx, `SELECT epoch, writer FROM conjecture_studies WHERE id = $1`,
		[]any{w.Study.ID}, func(rows *sql.Rows) error {
			var epoch, writer int64
			err := rows.Scan(&epoch, &writer)
			switch {
			case epoch == w.epoch:
				verdict = nil
			case w.claimant.ID == 0 || w.claimant.ID == uint64(writer):
				verdict = w.changed()
			default:
				verdict = fault.New(fault.Aborted, "TAKEN_OVER", "another writer has taken over study %q", w.Study.Name)
			}
			return err
		})
	if err != nil {
		return err
	}
	return verdict
}

func (w *Writer) changed() error {
	return fault.New(fault.Unavailable, reasonChanged, "study %q has changed, as by a retraction; open it again", w.Study.Name)
}

const reasonChanged = "STUDY_CHANGED"

// IsChanged reports whether err says that a writer was fenced, and may try again.
func IsChanged(err error) bool {
	known, ok := errors.AsType[*fault.Error](err)
	return ok && known.Reason == reasonChanged
}

func checksum(data []byte) int64 { return int64(crc32.ChecksumIEEE(data)) }
