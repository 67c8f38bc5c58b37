package store

import (
	"context"
	"database/sql"
	"time"
)

// Retention is which of its examples a study keeps. A field that is zero sets no limit.
type Retention struct {
	Examples uint64
	Age      time.Duration
}

// SetRetention takes effect when the study's writer next asks what has expired.
func (s *Store) SetRetention(ctx context.Context, study *Study, retention Retention) error {
	_, err := s.exec(ctx, `UPDATE conjecture_studies SET keep_examples = $2, keep_age = $3 WHERE id = $1`,
		study.ID, int64(retention.Examples), int64(retention.Age))
	return err
}

// Expired returns the position up to which the study's present retention keeps no examples.
func (w *Writer) Expired(ctx context.Context) (position uint64, err error) {
	err = w.store.query(ctx, `
		SELECT keep_examples, CASE WHEN keep_age = 0 THEN 0 ELSE (
			SELECT COALESCE(MAX(examples), 0) FROM conjecture_entries
			WHERE study = $1 AND kind = $2 AND examples <= $3 AND written < $4 - keep_age / 1000) END
		FROM conjecture_studies WHERE id = $1`,
		[]any{w.Study.ID, batchEntry, int64(w.Study.Examples), time.Now().UnixMicro()}, func(rows *sql.Rows) error {
			var keep uint64
			err := rows.Scan(&keep, &position)
			if 0 < keep && keep < w.Study.Examples {
				position = max(position, w.Study.Examples-keep)
			}
			return err
		})
	return position, err
}

// Summary returns the study's newest summary, or nil.
func (s *Store) Summary(ctx context.Context, study *Study) ([]byte, error) {
	entries, err := s.entries(ctx, study, summaryEntry, `TRUE ORDER BY examples DESC, number DESC LIMIT 1`)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	return entries[0].Data, nil
}

// AppendSummary stores the summary of the examples up to a position, and then
// deletes the batches that hold no others, and the summaries before it.
func (w *Writer) AppendSummary(ctx context.Context, data []byte, through uint64) error {
	if err := w.append(ctx, summaryEntry, w.Study.Totals, data); err != nil {
		return err
	}
	w.Study.Dropped = through
	if _, err := w.store.exec(ctx, `UPDATE conjecture_studies SET dropped = $2 WHERE id = $1 AND dropped < $2`, w.Study.ID, int64(through)); err != nil {
		return err
	}
	if _, err := w.store.exec(ctx, `DELETE FROM conjecture_entries WHERE study = $1 AND kind = $2 AND examples <= $3`, w.Study.ID, batchEntry, int64(through)); err != nil {
		return err
	}
	_, err := w.store.exec(ctx, `DELETE FROM conjecture_entries WHERE study = $1 AND kind = $2 AND number < $3`, w.Study.ID, summaryEntry, w.entries)
	return err
}
