package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client/format"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writing(text string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, writeErr := io.WriteString(w, text)
		return errors.Join(writeErr, err)
	}
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, err := Read(t.Context(), path); err != nil || string(got) != want {
		t.Errorf("%s: got %q, %v; want %q", filepath.Base(path), got, err, want)
	}
}

func TestReadsCompressedAndMarkedText(t *testing.T) {
	for _, saved := range []string{"é\n", "\xef\xbb\xbfé\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		for _, name := range []string{"f.txt", "f.txt.gz"} {
			path := filepath.Join(t.TempDir(), name)
			must(t, Write(path, writing(saved, nil)))
			expect(t, path, "é\n")
		}
	}
}

func TestAModelPastTheLimitIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Truncate(path, MaxModelBytes+1))
	if _, err := Read(t.Context(), path); !errors.Is(err, format.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestOtherCompressionIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log.1")
	must(t, Write(path, writing("\x28\xb5\x2f\xfd\x04\x58", nil)))
	if _, err := Read(t.Context(), path); err == nil || !strings.Contains(err.Error(), "compressed with zstd") {
		t.Errorf("got %v", err)
	}
}

func TestCutOffGzipIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.gz")
	must(t, Write(path, writing("+ a b\n", nil)))
	must(t, os.Truncate(path, 20))
	if _, err := Read(t.Context(), path); err == nil || !strings.Contains(err.Error(), "f.gz: the compressed data is cut off") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedWriteLeavesTheOldFileAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "model.json")
	must(t, Write(path, writing("old", nil)))
	must(t, CheckWritable(path))
	if err := Write(path, writing(strings.Repeat("new", 1<<16), io.ErrNoProgress)); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "old")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestWriteKeepsLinksAndModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	dir := t.TempDir()
	path, link := filepath.Join(dir, "model.json"), filepath.Join(dir, "latest.json")
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Symlink(path, link))
	must(t, Write(link, writing("new", nil)))
	expect(t, path, "new")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
}

func TestMessagesHaveFixedSpacing(t *testing.T) {
	model := &dfav1.Model{Alphabet: []string{"7"}, States: 2, Outputs: []int32{-1, 0}}
	var got strings.Builder
	must(t, WriteMessage(&got, model))
	if want := "{\n  \"alphabet\": [\n    \"7\"\n  ],\n  \"states\": 2,\n  \"outputs\": [-1, 0]\n}\n"; got.String() != want {
		t.Errorf("got %s", got.String())
	}
	again := new(dfav1.Model)
	if err := ParseMessage("f", []byte(got.String()), again); err != nil || !proto.Equal(again, model) {
		t.Errorf("read back %v, %v", again, err)
	}
}
