// Package resume adds files to a study so that each of their examples counts
// once, however often a file is given, and whether it has since been
// interrupted, grown, renamed, rotated or compressed.
//
// A study stores the source of each example: the file that it came from. A file
// is read once to find the source that it continues (identify.go), and again to
// send what that source lacks. Where a copy cannot be told from a new file with
// the same examples, nothing is sent, and the error is a *Doubt.
package resume

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// Stream is the part of a study's client.Stream that this package uses.
type Stream[E any] interface {
	Send(examples E) error
	SetSourceFile(name string, file *commonv1.SourceFile)
	Sync() error
	Acknowledged() uint64
}

// Read passes the examples of an input to emit, in batches.
type Read[E any] func(in *files.Input, emit func(E) error) error

// Meaning settles a doubt about a file. It has no effect on a file that is in none.
type Meaning int

const (
	// Unsettled makes a doubt an error.
	Unsettled Meaning = iota
	// New adds all of the file's examples.
	New
	// Copy adds only the examples that follow those of the source that it begins like.
	Copy
	// Replacement makes the source hold the file's examples, and no others.
	Replacement
)

// File is a file to add. A pipe can be read only once, so it is added whole
// unless its Meaning is Copy.
type File[E any] struct {
	// Input is open and has not been read.
	Input *files.Input
	Read  Read[E]
	// Scan, if set, takes the place of Read where examples are only compared.
	Scan    Read[E]
	Meaning Meaning
	// Required makes it an error if the study does not hold the file's beginning.
	Required bool
	// Skipped, if set, hears of the examples that are not sent, in their turn.
	Skipped func(examples int)
}

// Report says what became of a file's examples.
type Report struct {
	Added   int
	Skipped int // the study held them already
	LeftOut int // how many of those it has refused or retracted
	// Replaced counts the stored examples that the file no longer has.
	Replaced int
	// Unfinished says why a last line that is still being written cannot be read yet.
	Unfinished error
}

// Study is what a study holds, by source. It takes eight bytes for each example.
type Study[E client.Batch[E]] struct {
	client *client.Client
	name   string
	stream Stream[E]
	seed   maphash.Seed
	// sources are in the order of their first examples.
	sources []*source
	// examples counts those sent too. It is the position of the last.
	examples uint64
	// scans are the files that have been read, by path.
	scans map[string]*scan
}

// Open fetches what a study holds. The stream has just opened that study, so
// nobody else can add to it, and it must be sent nothing but through Add.
func Open[E client.Batch[E]](ctx context.Context, c *client.Client, name string, stream Stream[E]) (*Study[E], error) {
	s := &Study[E]{client: c, name: name, stream: stream, seed: maphash.MakeSeed(), examples: stream.Acknowledged(), scans: map[string]*scan{}}
	if s.examples == 0 {
		return s, nil
	}
	byName := map[string]*source{}
	for run, err := range c.ExportStudy(ctx, name, true) {
		if err != nil {
			return nil, err
		}
		from := byName[run.Source]
		if from == nil {
			from = &source{name: run.Source}
			byName[run.Source] = from
			s.sources = append(s.sources, from)
		}
		from.noteFile(run.SourceFile)
		from.dropped += int(run.Dropped)
		if examples, ok := run.Examples.(E); ok {
			from.add(run.Offset, s.hash(nil, examples), run.Standing)
		}
	}
	return s, nil
}

func (s *Study[E]) hash(hashes []uint64, batch E) []uint64 {
	for key := range batch.Keys() {
		hashes = append(hashes, maphash.Bytes(s.seed, key))
	}
	return hashes
}

var errNotHeld = errors.New("the study does not hold this file's beginning")

// Add sends the examples of a file that the study does not hold yet. They are on
// disk after the stream's next Sync, Flush or Close. After an error other than
// a *Doubt, open the study again.
func (s *Study[E]) Add(ctx context.Context, file File[E]) (Report, error) {
	if file.Scan == nil {
		file.Scan = file.Read
	}
	if file.Skipped == nil {
		file.Skipped = func(int) {}
	}
	if file.Input.OnDisk() == nil {
		return s.addPipe(ctx, file)
	}
	f, err := describe(file.Input)
	if err != nil {
		return Report{}, err
	}
	var to *source
	if len(s.sources) > 0 || f.beingWritten {
		if err := s.scan(ctx, f, file.Input, file.Scan); err != nil {
			return Report{}, err
		}
		var doubt *Doubt
		to, doubt = s.identify(ctx, f, file)
		switch {
		case doubt == nil || file.Meaning == New:
		case file.Meaning == Copy && doubt.Likeness == Shorter:
			file.Skipped(len(f.hashes))
			return Report{Skipped: len(f.hashes)}, nil
		case file.Meaning == Copy && doubt.Likeness != Edited, file.Meaning == Replacement:
			to = doubt.source
		default:
			return Report{}, doubt
		}
	}
	if to == nil && file.Required {
		return Report{}, fmt.Errorf("%s: %w", file.Input.Name, errNotHeld)
	}
	return s.send(ctx, f, file, to)
}

// send makes a source, or for nil a new one, hold the examples of a file on disk.
func (s *Study[E]) send(ctx context.Context, f *scan, file File[E], to *source) (Report, error) {
	if to == nil {
		to = s.newSource(file.Input.Name)
	}
	held, gone := to.match(f.hashes)
	report := Report{Replaced: len(gone), Unfinished: f.unfinished}
	if err := s.replace(ctx, to, gone); err != nil {
		return report, err
	}
	report.LeftOut = to.leftOut()

	// What has been written to the file since it was compared waits for the next time.
	limit := f.size
	if !f.compared {
		limit = unlimited
	}
	if err := file.Input.Rewind(); err != nil {
		return report, err
	}
	text := newDigest(file.Input, limit, nil)
	errChanged := fmt.Errorf("%s was rewritten while it was read: try again", file.Input.Name)
	next := 0
	err := file.Read(file.Input.With(text), func(batch E) error {
		hashes := s.hash(nil, batch)
		if !f.compared {
			f.hashes = append(f.hashes, hashes...)
			held = append(held, make([]bool, len(hashes))...)
		} else if !hasPrefix(f.hashes[next:], hashes) {
			return errChanged
		}
		for from, end := range runs(held[next : next+len(hashes)]) {
			if held[next+from] {
				report.Skipped += end - from
				file.Skipped(end - from)
				continue
			}
			report.Added += end - from
			to.add(s.examples, hashes[from:end], commonv1.Standing_STANDING_KEPT)
			if err := s.sendBatch(to, text.describe(f), batch.Slice(from, end)); err != nil {
				return err
			}
		}
		next += len(hashes)
		return ctx.Err()
	})
	s.noteHolder(f, to)
	return report, err
}

// runs yields the bounds of each run of equal values.
func runs(values []bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from := 0; from < len(values); {
			end := len(values)
			if length := slices.Index(values[from:], !values[from]); length >= 0 {
				end = from + length
			}
			if !yield(from, end) {
				return
			}
			from = end
		}
	}
}

func (s *Study[E]) sendBatch(to *source, file *commonv1.SourceFile, batch E) error {
	if to.file == nil && !slices.Contains(s.sources, to) {
		s.sources = append(s.sources, to)
	}
	to.noteFile(file)
	s.examples += uint64(batch.Len())
	s.stream.SetSourceFile(to.name, file)
	return s.stream.Send(batch)
}

// replace takes back the examples of a source that have these indices, in order.
func (s *Study[E]) replace(ctx context.Context, from *source, indices []int) error {
	if len(indices) == 0 {
		return nil
	}
	if err := s.stream.Sync(); err != nil {
		return err
	}
	return s.client.Replace(ctx, s.name, from.remove(indices)...)
}

// noteHolder records that a file, and no other that has been read, now continues a source.
func (s *Study[E]) noteHolder(f *scan, held *source) {
	for _, other := range s.scans {
		delete(other.continues, held)
	}
	f.continues[held] = true
	s.scans[f.path] = f
}

// newSource returns a source with the file's name, and a number if that is taken.
func (s *Study[E]) newSource(path string) *source {
	taken := make(map[string]bool, len(s.sources))
	for _, other := range s.sources {
		taken[other.name] = true
	}
	base := baseName(path)
	name := base
	for number := 2; taken[name]; number++ {
		name = fmt.Sprintf("%s (%d)", base, number)
	}
	return &source{name: name}
}
