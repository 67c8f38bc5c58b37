package store

import (
	"bytes"
	"database/sql"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "new folder", "a #1 100%.db") }

func TestSQLite(t *testing.T) { runSuite(t, newPath) }

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	path := newPath(t)
	claim(t, open(t, path), "a", Claimant{})
	for _, name := range []string{filepath.Dir(path), path, path + "-wal", path + "-shm"} {
		info, err := os.Stat(name)
		check(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestWhatIsRefusedIsUntouched(t *testing.T) {
	for name, create := range map[string]func(path string){
		"a text file": func(path string) { check(t, os.WriteFile(path, bytes.Repeat([]byte("+ a b\n"), 100), 0o600)) },
		"another program's database": func(path string) {
			db, err := sql.Open("sqlite", path)
			check(t, err)
			defer db.Close()
			_, err = db.Exec(`CREATE TABLE notes (text TEXT)`)
			check(t, err)
		},
		"a newer store": func(path string) { withMigration(nil, func() { check(t, open(t, path).Close()) }) },
	} {
		path := filepath.Join(t.TempDir(), "file")
		create(path)
		before, _ := os.ReadFile(path)
		_, err := Open(t.Context(), path)
		wantKind(t, err, fault.Precondition)
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s was changed, or is not named in: %v", name, err)
		}
	}
}

func TestDeletingReturnsTheSpace(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	check(t, claim(t, s, "a", Claimant{}).AppendBatch(t.Context(), make([]byte, 4<<20), 1, 0))
	check(t, remove(t.Context(), s, "a"))
	for _, name := range []string{path, path + "-wal"} {
		if info, err := os.Stat(name); err != nil || info.Size() > 1<<20 {
			t.Errorf("%s: %d bytes, %v", name, info.Size(), err)
		}
	}
}

func TestAFullDiskKeepsWhatWasWritten(t *testing.T) {
	ctx, s := t.Context(), open(t, newPath(t))
	w := claim(t, s, "a", Claimant{})
	check(t, w.AppendBatch(ctx, []byte("kept"), 1, 0))
	_, err := s.exec(ctx, `PRAGMA max_page_count = 64`)
	check(t, err)
	wantKind(t, w.AppendBatch(ctx, make([]byte, 1<<20), 1, 0), fault.Exhausted)
	if got := batches(t, s, get(t, s, "a"), 0); len(got) != 1 {
		t.Errorf("got %d batches", len(got))
	}
}

// These are the steps that a deletion takes on a full disk.
func TestADeletionInStepsLeavesTheOtherStudies(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s := open(t, path)
	doomed, other := claim(t, s, "doomed", Claimant{}), claim(t, s, "other", Claimant{})
	for range 3 * deletionStep {
		check(t, doomed.AppendBatch(ctx, make([]byte, 20<<10), 1, 0))
		check(t, other.AppendBatch(ctx, []byte("kept"), 1, 0))
	}
	check(t, s.deleteEntries(ctx, "doomed"))
	check(t, s.db.shrinkInSteps(ctx))
	if info, err := os.Stat(path); err != nil || info.Size() > 200<<10 || get(t, s, "doomed").Examples != 0 {
		t.Errorf("%d bytes are left: %v", info.Size(), err)
	}
	if doomed.AppendBatch(ctx, nil, 1, 0) == nil {
		t.Error("the writer was not fenced")
	}
	if got := batches(t, s, get(t, s, "other"), 0); len(got) != 3*deletionStep {
		t.Errorf("the other study has %d batches", len(got))
	}
}

func TestDeletingErasesTheText(t *testing.T) {
	for seed := range uint64(8) {
		ctx, path, random := t.Context(), newPath(t), rand.New(rand.NewPCG(seed, 1))
		s := open(t, path)
		_, err := s.exec(ctx, `PRAGMA synchronous = OFF`)
		check(t, err)
		names := []string{"secret", "public", "others"}
		var writers []*Writer
		for _, name := range names {
			writers = append(writers, claim(t, s, name, Claimant{}))
		}
		for range 600 {
			i := random.IntN(len(names))
			data := bytes.Repeat([]byte(names[i]), 1+random.IntN(1<<random.IntN(12)))
			if random.IntN(2) == 0 {
				check(t, writers[i].AppendBatch(ctx, data, 1, 0))
			} else {
				check(t, writers[i].AppendConjecture(ctx, data, false))
			}
		}
		for _, name := range names[:2] {
			check(t, remove(ctx, s, name))
			for _, file := range []string{path, path + "-wal"} {
				if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(name)) {
					t.Errorf("seed %d: %s still holds %q, %d times", seed, filepath.Base(file), name, bytes.Count(data, []byte(name)))
				}
			}
		}
	}
}

func TestErrorsKeepPasswordsSecret(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, location := range []string{
		"postgres://u:sec ret@127.0.0.1:x/db",
		"mysql://u:sec ret@127.0.0.1/db",
		"postgres://u:sec@ret@127.0.0.1:1/db",
		"postgresql://u:12/ret@127.0.0.1:1/db",
		"postgres:/u:secret@127.0.0.1:1/db",
		"host=127.0.0.1 port=x password=secret",
		"host=127.0.0.1 port=1 password=sec ret",
		"Host=127.0.0.1;Password=secret",
	} {
		_, err := Open(t.Context(), location)
		wantKind(t, err, fault.Invalid)
		if made, _ := os.ReadDir("."); len(made) > 0 || strings.Contains(err.Error(), "ret") {
			t.Errorf("%s: made %v, and got %v", location, made, err)
		}
	}
}
