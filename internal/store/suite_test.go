package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

// runSuite holds every store to the same behaviour. Each test gets an empty location.
func runSuite(t *testing.T, location func(*testing.T) string) {
	for name, test := range map[string]func(*testing.T, string){
		"what is written is read after reopening": testRoundTrip,
		"names are data, listed by their bytes":   testNames,
		"a new writer fences the old":             testFencing,
		"racing writers lose and repeat nothing":  testRacingWriters,
		"a deleted study stays deleted":           testDelete,
		"old conjectures are dropped":             testHistory,
		"attempts count in any order, and twice":  testAttempts,
		"a renewed attempt is not overdue":        testRenewal,
		"queues can start at once":                testConcurrentQueues,
		"a summary takes the place of batches":    testRetention,
		"a store of version 1 migrates":           testVersion1,
		"damage is reported":                      testDamage,
		"a newer schema is refused untouched":     testNewerSchema,
		"an older schema is migrated, or kept":    testMigration,
		"processes can start at once":             testConcurrentOpen,
	} {
		t.Run(name, func(t *testing.T) { test(t, location(t)) })
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, err error, kind fault.Kind) {
	t.Helper()
	if kindOf(err) != kind {
		t.Fatalf("got error %v of kind %d, want kind %d", err, kindOf(err), kind)
	}
}

func open(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func get(t *testing.T, s *Store, name string) *Study {
	t.Helper()
	study, err := s.Get(t.Context(), name)
	check(t, err)
	return study
}

func claim(t *testing.T, s *Store, name string, claimant Claimant) *Writer {
	t.Helper()
	check(t, s.Create(t.Context(), name, "dfa", []byte("config")))
	w, err := s.Claim(t.Context(), get(t, s, name), claimant)
	check(t, err)
	return w
}

func batches(t *testing.T, s *Store, study *Study, offset uint64) (all []string) {
	t.Helper()
	for entry, err := range s.Batches(t.Context(), study, offset) {
		check(t, err)
		all = append(all, string(entry.Data))
	}
	return all
}

func testRoundTrip(t *testing.T, location string) {
	ctx, s := t.Context(), open(t, location)
	w := claim(t, s, "a", Claimant{})
	var want []string
	for i := range 40 {
		want = append(want, fmt.Sprint("\x00\xff", i))
		check(t, w.AppendBatch(ctx, []byte(want[i]), 10, i%2))
	}
	check(t, w.AppendRetraction(ctx, []byte("retraction"), 3))
	check(t, w.AppendConjecture(ctx, []byte("model"), true))
	check(t, s.Close())

	s = open(t, location)
	study := get(t, s, "a")
	if want := (Totals{Examples: 400, Refused: 20, Retracted: 3, Revision: 1, Flushed: true}); study.Totals != want || string(study.Config) != "config" {
		t.Errorf("got %+v, want %+v", study, want)
	}
	if got := batches(t, s, study, 0); !slices.Equal(got, want) {
		t.Errorf("batches: got %q", got)
	}
	if got := batches(t, s, study, 385); !slices.Equal(got, want[38:]) {
		t.Errorf("batches after 385: got %q", got)
	}
	if got, err := s.Retractions(ctx, study); err != nil || len(got) != 1 || got[0].Examples != 400 {
		t.Errorf("retractions: got %v, %v", got, err)
	}
	if got, err := s.Conjecture(ctx, study, 1); err != nil || string(got) != "model" {
		t.Errorf("conjecture: got %q, %v", got, err)
	}
}

func testNames(t *testing.T, location string) {
	ctx, s := t.Context(), open(t, location)
	names := []string{"%", "'; DROP TABLE conjecture_studies; --", "../b", "B", "a", "a ", "b", "é", "研究"}
	for _, name := range slices.Backward(names) {
		check(t, s.Create(ctx, name, "dfa", nil))
	}
	var listed []string
	for after := ""; ; after = listed[len(listed)-1] {
		page, err := s.List(ctx, after, 4)
		check(t, err)
		if len(page) == 0 {
			break
		}
		for _, study := range page {
			listed = append(listed, study.Name)
		}
	}
	if !slices.Equal(listed, names) {
		t.Errorf("got %q, want %q", listed, names)
	}
	for _, name := range []string{"", "a\x00", "a\n", "\xff", strings.Repeat("x", longestName+1)} {
		wantKind(t, s.Create(ctx, name, "dfa", nil), fault.Invalid)
	}
}

func testFencing(t *testing.T, location string) {
	ctx, here, there := t.Context(), open(t, location), open(t, location)
	reconnect := func(claimant Claimant) error {
		_, err := there.Claim(ctx, get(t, there, "a"), claimant)
		return err
	}
	first := claim(t, here, "a", Claimant{ID: 1})
	check(t, first.AppendBatch(ctx, []byte("1"), 1, 0))
	again := claim(t, there, "a", Claimant{ID: 1, Attempt: 2})
	wantKind(t, first.AppendBatch(ctx, []byte("late"), 1, 0), fault.Unavailable)
	wantKind(t, reconnect(Claimant{ID: 1, Attempt: 1}), fault.Unavailable)
	check(t, again.AppendBatch(ctx, []byte("2"), 1, 0))

	_, err := here.Interrupt(ctx, get(t, here, "a"))
	check(t, err)
	if err := again.AppendBatch(ctx, []byte("late"), 1, 0); !IsChanged(err) {
		t.Fatalf("after an interruption: got %v", err)
	}
	again = claim(t, there, "a", Claimant{ID: 1, Attempt: 3})

	second := claim(t, here, "a", Claimant{ID: 1 << 63})
	wantKind(t, again.AppendConjecture(ctx, []byte("late"), true), fault.Aborted)
	wantKind(t, reconnect(Claimant{ID: 1, Attempt: 4}), fault.Aborted)
	check(t, second.AppendBatch(ctx, []byte("3"), 1, 0))
	if got := batches(t, there, get(t, there, "a"), 0); !slices.Equal(got, []string{"1", "2", "3"}) {
		t.Errorf("got %q", got)
	}
}

func testRacingWriters(t *testing.T, location string) {
	ctx, stores := t.Context(), []*Store{open(t, location), open(t, location)}
	study := &claim(t, stores[0], "a", Claimant{}).Study
	var mu sync.Mutex
	confirmed := map[uint64]string{}
	var group sync.WaitGroup
	for racer := range 4 {
		group.Go(func() {
			for turn := range 15 {
				w, err := stores[racer%2].Claim(ctx, study, Claimant{})
				for i := 0; err == nil && i < 5; i++ {
					data := fmt.Sprint(racer, turn, i)
					err = w.AppendBatch(ctx, []byte(data), 1, 0)
					if err == nil {
						mu.Lock()
						if other, taken := confirmed[w.Study.Examples]; taken {
							t.Errorf("%q and %q have the same position", data, other)
						}
						confirmed[w.Study.Examples] = data
						mu.Unlock()
					}
				}
				if err != nil && kindOf(err) != fault.Aborted {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	stored := batches(t, stores[1], get(t, stores[1], "a"), 0)
	if len(stored) != len(confirmed) || len(stored) == 0 {
		t.Fatalf("%d batches are stored, and %d were confirmed", len(stored), len(confirmed))
	}
	for i, data := range stored {
		if data != confirmed[uint64(i+1)] {
			t.Errorf("batch %d is %q, but %q was confirmed", i+1, data, confirmed[uint64(i+1)])
		}
	}
}

func testDelete(t *testing.T, location string) {
	ctx, s := t.Context(), open(t, location)
	old := claim(t, s, "a", Claimant{})
	check(t, old.AppendBatch(ctx, []byte("old"), 1, 0))
	check(t, remove(ctx, s, "a"))
	wantKind(t, remove(ctx, s, "a"), fault.NotFound)
	if w := claim(t, s, "a", Claimant{}); w.Study.Examples != 0 {
		t.Errorf("a new study of the same name has %d examples", w.Study.Examples)
	}
	wantKind(t, old.AppendBatch(ctx, []byte("late"), 1, 0), fault.NotFound)
	for _, err := range s.Batches(ctx, &old.Study, 0) {
		wantKind(t, err, fault.NotFound)
	}
}

func testHistory(t *testing.T, location string) {
	ctx, s := t.Context(), open(t, location)
	w := claim(t, s, "a", Claimant{})
	for range 2 * KeptRevisions {
		check(t, w.AppendConjecture(ctx, nil, false))
	}
	_, err := s.Conjecture(ctx, &w.Study, KeptRevisions+1)
	check(t, err)
	_, err = s.Conjecture(ctx, &w.Study, KeptRevisions)
	wantKind(t, err, fault.NotFound)
}

func testDamage(t *testing.T, location string) {
	ctx, s := t.Context(), open(t, location)
	w := claim(t, s, "a", Claimant{})
	check(t, w.AppendConjecture(ctx, []byte("model"), false))
	_, err := s.exec(ctx, `UPDATE conjecture_entries SET data = $1`, []byte("modem"))
	check(t, err)
	_, err = s.Conjecture(ctx, &w.Study, 1)
	wantKind(t, err, fault.DataLoss)
}

// withMigration runs a task as a later version of the program would.
func withMigration(statements []string, task func()) {
	released := migrations
	defer func() { migrations = released }()
	migrations = append(slices.Clip(released), statements)
	task()
}

func testNewerSchema(t *testing.T, location string) {
	withMigration(nil, func() { claim(t, open(t, location), "a", Claimant{}) })
	_, err := Open(t.Context(), location)
	wantKind(t, err, fault.Precondition)
	withMigration([]string{"this runs only if the version was lowered"}, func() { get(t, open(t, location), "a") })
}

func testMigration(t *testing.T, location string) {
	const addColumn = `ALTER TABLE conjecture_studies ADD COLUMN note {bytes}`
	claim(t, open(t, location), "a", Claimant{})
	withMigration([]string{addColumn, "not SQL"}, func() {
		if _, err := Open(t.Context(), location); err == nil {
			t.Error("a failed migration was not reported")
		}
	})
	withMigration([]string{addColumn}, func() {
		if changed, err := open(t, location).exec(t.Context(), `UPDATE conjecture_studies SET note = config`); !changed {
			t.Errorf("the study was not migrated: %v", err)
		}
	})
}

func testConcurrentOpen(t *testing.T, location string) {
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			s := Lazy(location)
			defer s.Close()
			if err := s.Create(t.Context(), "a", "dfa", nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

// remove deletes a study, and takes text that remains for a failure.
func remove(ctx context.Context, s *Store, name string) error {
	remains, err := s.Delete(ctx, name)
	return cmp.Or(err, remains)
}

func testRetention(t *testing.T, location string) {
	ctx, s := t.Context(), open(t, location)
	w := claim(t, s, "a", Claimant{})
	for _, data := range []string{"1-10", "11-20", "21-30"} {
		check(t, w.AppendBatch(ctx, []byte(data), 10, 0))
	}
	for retention, want := range map[Retention]uint64{{}: 0, {Examples: 40}: 0, {Examples: 15, Age: time.Hour}: 15, {Examples: 15, Age: time.Nanosecond}: 30} {
		check(t, s.SetRetention(ctx, &w.Study, retention))
		if got, err := w.Expired(ctx); got != want || err != nil || get(t, s, "a").Retention != retention {
			t.Errorf("%+v: %d have expired, want %d: %v", retention, got, want, err)
		}
	}
	check(t, w.AppendSummary(ctx, []byte("to 5"), 5))
	check(t, w.AppendSummary(ctx, []byte("to 15"), 15))
	study := get(t, s, "a")
	summary, err := s.Summary(ctx, study)
	check(t, err)
	if got := batches(t, s, study, 0); len(got) != 2 || string(summary) != "to 15" || study.Dropped != 15 || study.Examples != 30 {
		t.Errorf("%+v has %q and the summary %q", study, got, summary)
	}
}

func testVersion1(t *testing.T, location string) {
	ctx, all := t.Context(), migrations
	defer func() { migrations = all }()
	migrations = all[:1]
	old := open(t, location)
	check(t, old.Create(ctx, "a", "dfa", []byte("config")))
	var study Study
	check(t, old.query(ctx, `SELECT id FROM conjecture_studies`, nil, func(rows *sql.Rows) error { return rows.Scan(&study.ID) }))
	w, err := old.Claim(ctx, &study, Claimant{})
	check(t, err)
	check(t, w.AppendBatch(ctx, []byte("kept"), 3, 0))
	check(t, old.Close())

	migrations = all
	s := open(t, location)
	migrated := get(t, s, "a")
	if migrated.Examples != 3 || migrated.Retention != (Retention{}) || len(batches(t, s, migrated, 0)) != 1 {
		t.Errorf("got %+v", migrated)
	}
}
