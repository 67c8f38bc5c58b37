package files

import (
	"bufio"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces the file at path with what write produces, compressed if the
// name ends in ".gz". If anything fails, the old file stays as it was. A device
// or a named pipe cannot be replaced, and is written directly.
func Write(path string, write func(io.Writer) error) error {
	out, err := create(path)
	if err != nil {
		return describe(path, err)
	}
	defer out.discard()

	buffered := bufio.NewWriterSize(out, 64<<10)
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		zipped := gzip.NewWriter(buffered)
		err = write(zipped)
		if err == nil {
			err = zipped.Close()
		}
	} else {
		err = write(buffered)
	}
	if err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	if err := out.commit(); err != nil {
		return describe(path, err)
	}
	return nil
}

// CheckWritable reports now what would keep Write from creating path, so that
// a mistyped folder does not cost the result of a long job.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // opening a named pipe would end its reader's input
	}
	out, err := create(path)
	if err != nil {
		return describe(path, err)
	}
	out.discard()
	return nil
}

// Same reports whether two paths name one existing regular file.
func Same(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && x.Mode().IsRegular() && os.SameFile(x, y)
}

// IsStandardOutput reports whether path is another name for it, as /dev/stdout
// is. Replacing that file would lose what the shell has put there.
func IsStandardOutput(path string) bool {
	x, errX := os.Stat(path)
	y, errY := os.Stdout.Stat()
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// output is a temporary file that will replace target, or else a device.
type output struct {
	file   *os.File
	name   string
	target string // empty if there is nothing to replace
}

func create(path string) (*output, error) {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if old != nil && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &output{file: file, name: path}, err
	}
	target, mode := path, fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
		target, err = filepath.EvalSymlinks(path)
		if err != nil {
			return nil, err
		}
	}
	temporary := filepath.Join(filepath.Dir(target), ".conjecture-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && old != nil {
		_ = file.Chmod(mode) // undoes the umask, where the file system has modes
	}
	return &output{file: file, name: path, target: target}, err
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	if err != nil {
		err = describe(o.name, err)
	}
	return n, err
}

func (o *output) commit() error {
	if o.target == "" {
		return o.file.Close()
	}
	if err := o.file.Sync(); err != nil {
		return err
	}
	if err := o.file.Close(); err != nil {
		return err
	}
	return os.Rename(o.file.Name(), o.target)
}

// discard does nothing after a commit.
func (o *output) discard() {
	o.file.Close()
	if o.target != "" {
		os.Remove(o.file.Name())
	}
}
