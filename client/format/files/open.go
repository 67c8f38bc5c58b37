// Package files opens what the command line reads and writes.
package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/conjecture-lab/conjecture/client/format"
)

// Input is the text of a file or of standard input: decompressed if it is
// gzip, and decoded if it starts with a byte-order mark.
type Input struct {
	Name string // for messages
	Ext  string // as Ext returns it
	Size int64  // bytes on disk, or -1 for a pipe or a terminal

	raw    counter
	text   io.Reader // nil before the first Read
	closer func() error
}

// Open opens path, or standard input for "-". It reads nothing yet. A read
// that waits on a pipe or a terminal ends when ctx does.
func Open(ctx context.Context, path string) (*Input, error) {
	in := &Input{Name: "standard input", Size: -1, closer: func() error { return nil }}
	file := os.Stdin
	if path != "-" {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return nil, describe(path, err)
		}
		in.Name = path
		in.Ext = Ext(path)
		in.closer = file.Close
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = errors.New("is a directory")
	}
	if err != nil {
		return nil, errors.Join(describe(in.Name, err), in.Close())
	}
	if info.Mode().IsRegular() {
		in.Size, in.raw.r = info.Size(), file
	} else {
		in.raw.r = interruptible(ctx, file)
	}
	return in, nil
}

// MaxModelBytes is the most that Read takes, after decompression. It is also the
// most that a server takes in one request.
const MaxModelBytes = 256 << 20

// Read returns the contents of a model's file, which is opened as by Open.
func Read(ctx context.Context, path string) ([]byte, error) {
	in, err := Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	// One slice that grows would need several times the limit before it got there.
	const chunkBytes = 1 << 20
	var chunks [][]byte
	for size := 0; max(int64(size), in.Size) <= MaxModelBytes; {
		chunk, err := io.ReadAll(io.LimitReader(in, chunkBytes))
		if err != nil {
			return nil, err
		}
		if len(chunk) == 0 {
			return bytes.Join(chunks, nil), nil
		}
		chunks = append(chunks, chunk)
		size += len(chunk)
	}
	return nil, fmt.Errorf("%s is larger than %w of %d MiB for a model: is it the right file, and are the arguments in order?",
		in.Name, format.ErrLimit, MaxModelBytes>>20)
}

// Ext returns the extension that tells a file's format: in lower case, with
// its dot, and looking past ".gz".
func Ext(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// Read returns errors that name the input.
func (in *Input) Read(p []byte) (n int, err error) {
	if in.text == nil {
		in.text, err = decode(&in.raw)
		if err != nil {
			return 0, describe(in.Name, err)
		}
	}
	n, err = in.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = describe(in.Name, err)
	}
	return n, err
}

// Consumed returns how much of Size has been read. Any goroutine may call it.
func (in *Input) Consumed() int64 { return in.raw.n.Load() }

// Close closes the file, unless it is standard input.
func (in *Input) Close() error { return in.closer() }

func decode(raw io.Reader) (io.Reader, error) {
	r := bufio.NewReader(raw)
	for magic, name := range map[string]string{"\xfd7zXZ\x00": "xz", "\x28\xb5\x2f\xfd": "zstd", "BZh91AY&SY": "bzip2"} {
		if startsWith(r, magic) {
			return nil, fmt.Errorf("it is compressed with %s, and only gzip is read: unpack it first", name)
		}
	}
	if startsWith(r, "\x1f\x8b") {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
		r = bufio.NewReader(unzipped)
	}
	if startsWith(r, "\xef\xbb\xbf") || startsWith(r, "\xff\xfe") || startsWith(r, "\xfe\xff") {
		return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
	}
	return r, nil
}

// startsWith waits for no more input than it needs to tell.
func startsWith(r *bufio.Reader, magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if head, _ := r.Peek(n); !bytes.Equal(head, []byte(magic[:n])) {
			return false
		}
	}
	return true
}

func interruptible(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		const pipeBytes = 64 << 10 // what one read of a pipe can return
		_, err := io.CopyBuffer(in, struct{ io.Reader }{r}, make([]byte, pipeBytes))
		in.CloseWithError(err)
	}()
	return out
}

type counter struct {
	r io.Reader
	n atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n.Add(int64(n))
	return n, err
}

// describe names the user's path in place of a system call and its arguments.
func describe(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the compressed data is cut off")
	}
	return fmt.Errorf("%s: %w", name, err)
}
