package resume

// A file continues a source if it begins with the source's examples, or with
// the text that they were read from. The second covers what appending can do to
// earlier examples: finish a half-written line, or add an event to an old trace.

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/djherbis/times"

	"github.com/conjecture-lab/conjecture/client/format/files"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	unlimited = math.MaxInt64
	// A file that has not changed for writingTime is taken to be complete.
	writingTime = time.Hour
)

// scan is a file on disk, as it was when it was read.
type scan struct {
	path     string // absolute
	identity string
	info     os.FileInfo
	// beingWritten says that it has changed lately, and has no last line end.
	beingWritten bool

	compared   bool
	unfinished error  // why its last line was left out
	size       uint64 // of the text
	hashes     []uint64
	checksums  map[uint64]uint64 // of the text's beginnings, by size
	continues  map[*source]bool
}

// describe returns a file on disk that has not been compared yet.
func describe(in *files.Input) (*scan, error) {
	path, err := filepath.Abs(in.Name)
	if err != nil {
		return nil, err
	}
	info, err := in.OnDisk().Stat()
	if err != nil {
		return nil, err
	}
	f := &scan{path: validText(path), info: info, continues: map[*source]bool{}}
	var last [1]byte
	_, err = in.OnDisk().ReadAt(last[:], info.Size()-1)
	f.beingWritten = err == nil && last[0] != '\n' && time.Since(info.ModTime()) < writingTime
	// An inode alone is no identity, since the next new file often gets that of a deleted one.
	if stamps, err := times.StatFile(in.OnDisk()); err == nil && stamps.HasBirthTime() {
		f.identity = fmt.Sprintf("%d@%d", inode(info), stamps.BirthTime().UnixNano())
	}
	return f, nil
}

// scan reads a file, and finds the sources that it continues.
func (s *Study[E]) scan(ctx context.Context, f *scan, in *files.Input, read Read[E]) error {
	text := newDigest(in, unlimited, s.sources)
	hashes, err := s.readHashes(ctx, in.With(text), read)
	if err != nil && f.beingWritten {
		// If all but the last line can be read, that line is not finished yet.
		f.unfinished = err
		if _, err := io.Copy(io.Discard, text); err != nil || text.wholeLines == 0 {
			return f.unfinished
		}
		if err := in.Rewind(); err != nil {
			return err
		}
		text = newDigest(in, text.wholeLines, s.sources)
		hashes, err = s.readHashes(ctx, in.With(text), read)
		if err != nil {
			return f.unfinished
		}
	}
	if err != nil {
		return err
	}
	f.compared = true
	f.size = text.size
	f.hashes = hashes
	f.checksums = text.checksums
	for _, stored := range s.sources {
		sameText := beginsWith(f.checksums, stored)
		switch {
		case stored.len() <= len(hashes) && hasPrefix(hashes[stored.dropped:], stored.hashes):
			f.continues[stored] = sameText || stored.dropped == 0 && stored.len() > 0
		case sameText:
			// The examples may also differ because the text is now read in another way.
			if err := in.Rewind(); err != nil {
				return err
			}
			before, err := s.readHashes(ctx, in.With(newDigest(in, stored.file.Size, nil)), read)
			_, gone := stored.match(before)
			f.continues[stored] = err == nil && len(gone) == 0
		}
	}
	return ctx.Err()
}

func (s *Study[E]) readHashes(ctx context.Context, in *files.Input, read Read[E]) (hashes []uint64, err error) {
	err = read(in, func(batch E) error {
		hashes = s.hash(hashes, batch)
		return ctx.Err()
	})
	return hashes, err
}

// beginsWith reports whether a text with these checksums begins with that of a source.
func beginsWith(checksums map[uint64]uint64, stored *source) bool {
	checksum, known := checksums[stored.file.GetSize()]
	return known && checksum == stored.file.GetChecksum()
}

// digest passes a text on, and sums it up as it goes.
type digest struct {
	text       io.Reader
	sum        *xxhash.Digest
	size       uint64
	wholeLines uint64 // the size up to the last line end
	// checksums get the sum at each of the sizes, which are in order.
	sizes     []uint64
	checksums map[uint64]uint64
}

// newDigest reads up to a limit, and notes the checksum where the text of each source ended.
func newDigest(text io.Reader, limit uint64, sources []*source) *digest {
	d := &digest{text: io.LimitReader(text, int64(limit)), sum: xxhash.New(), checksums: map[uint64]uint64{}}
	for _, stored := range sources {
		if stored.file.GetSize() > 0 {
			d.sizes = append(d.sizes, stored.file.Size)
		}
	}
	slices.Sort(d.sizes)
	return d
}

func (d *digest) Read(p []byte) (int, error) {
	n, err := d.text.Read(p)
	rest := p[:n]
	for ; len(d.sizes) > 0 && d.sizes[0] <= d.size+uint64(len(rest)); d.sizes = d.sizes[1:] {
		length := d.sizes[0] - d.size
		d.add(rest[:length])
		d.checksums[d.size] = d.sum.Sum64()
		rest = rest[length:]
	}
	d.add(rest)
	return n, err
}

func (d *digest) add(text []byte) {
	_, _ = d.sum.Write(text) // never fails
	if end := bytes.LastIndexByte(text, '\n'); end >= 0 {
		d.wholeLines = d.size + uint64(end) + 1
	}
	d.size += uint64(len(text))
}

// describe returns a file as far as it has been read.
func (d *digest) describe(f *scan) *commonv1.SourceFile {
	return &commonv1.SourceFile{Path: f.path, Identity: f.identity, Size: d.size, Checksum: d.sum.Sum64()}
}
