package store

import (
	"bytes"
	"database/sql"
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
	check(t, s.Delete(t.Context(), "a"))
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

func TestErrorsKeepPasswordsSecret(t *testing.T) {
	for _, url := range []string{"postgres://u:sec ret@127.0.0.1:x/db", "mysql://u:sec ret@127.0.0.1/db"} {
		if _, err := Open(t.Context(), url); err == nil || strings.Contains(err.Error(), "ret") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
