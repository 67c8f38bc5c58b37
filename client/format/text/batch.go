package text

import (
	"bytes"
	"cmp"
	"io"

	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// Format is a way to keep strings in a file.
type Format string

// The formats, by the names that --format takes.
const (
	Lines Format = "lines"
	FASTA Format = "fasta"
	CSV   Format = "csv"
	TSV   Format = "tsv"
	JSON  Format = "json" // an object on each line
)

// FormatOf returns the format that goes with a lower-case extension.
func FormatOf(ext string) Format {
	switch ext {
	case ".csv":
		return CSV
	case ".tsv", ".tab":
		return TSV
	case ".fasta", ".fa", ".fna", ".faa":
		return FASTA
	default:
		return Lines
	}
}

// Options says how to read strings.
type Options struct {
	Format Format // if empty, Ext decides
	Ext    string
	Column string // of a table: its name, or its number from 1; of JSON: a key
	// Multiline makes one string of a line and those that continue it.
	Multiline bool
	// NoQuotes makes a double quote in a table a character like any other.
	NoQuotes bool
	// Follow passes on each string before waiting for more input.
	Follow bool
	// BatchBytes is the size of a full batch. If 0, it is SmallBatch.
	BatchBytes int
	// Index, if set, gets the line of each string.
	Index *Index
	// OnID, if set, gets the id of each FASTA sequence before the sequence is passed on.
	OnID func(place Place, id string)
	// Records, if set, is the way to read a plain input for which no other option gives one.
	Records *patternv1.Records
	// OnRecords, if set, hears that the strings are those of a log, and not its lines.
	OnRecords func(*patternv1.Records)
	// Hint, if set, hears that another way to read the input may suit it better.
	Hint func(message string)
}

// Read passes the strings of the named input to emit, in packed batches that
// emit may keep.
func Read(name string, in io.Reader, options Options, emit func(*patternv1.Examples) error) error {
	if options.Format == "" {
		in = &pastHole{Reader: in}
	}
	source, err := NewSource(name, in, options.Follow)
	if err != nil {
		return err
	}
	source.NoQuotes = options.NoQuotes
	b := &batcher{emit: emit, index: options.Index, size: cmp.Or(options.BatchBytes, SmallBatch)}
	if b.index != nil {
		b.index.Start(name)
	}
	if options.Follow {
		source.Idle = b.flush
	}
	options.settleRecords(source)
	switch format := cmp.Or(options.Format, FormatOf(options.Ext)); {
	case options.Multiline && (format != Lines || options.Column != ""):
		err = source.Errorf(0, "--multiline joins plain lines, so it needs --format lines and no --column")
	case format == JSON:
		err = source.JSON(options.Column, b.add)
	case format == TSV:
		err = source.Column('\t', options.Column, b.add)
	case format == CSV || options.Column != "":
		err = source.Column(',', options.Column, b.add)
	case format == FASTA:
		err = source.FASTA(func(line int, sequence []byte) error {
			if options.OnID != nil {
				options.OnID(Place{name, line}, source.ID)
			}
			return b.add(line, sequence)
		})
	case options.Format == "" && isFASTA(source.Head()):
		err = source.Errorf(0, "this looks like FASTA: use --format fasta, or else --format lines")
	case options.Format == "" && isBinary(source.Head()):
		err = source.Errorf(0, "this is not UTF-8 text: save it as UTF-8, or read its bytes as they are with --format lines")
	case options.Multiline:
		err = source.Records(b.add)
	default:
		options.hint(source)
		err = source.Lines(b.add)
	}
	// A live stream cannot give the lines before a fault again.
	if err != nil && !options.Follow {
		return err
	}
	return cmp.Or(b.flush(), err)
}

// settleRecords decides whether the input is a log of JSON objects, or of records with several lines.
func (o *Options) settleRecords(s *Source) {
	if o.Format == "" && FormatOf(o.Ext) == Lines && o.Column == "" && !o.Multiline {
		o.Multiline = o.Records.GetMultiline()
		if o.Records.GetJson() {
			o.Format = JSON
			o.Column = o.Records.Key
		}
	}
	if o.Format == "" && o.Column != "" && isJSON(s.Head()) {
		o.Format = JSON
	}
	if o.OnRecords != nil && (o.Multiline || o.Format == JSON) {
		o.OnRecords(&patternv1.Records{Multiline: o.Multiline, Json: o.Format == JSON, Key: o.Column})
	}
}

// hint speaks up if an input that is read as lines by default seems to be more than that.
func (o *Options) hint(s *Source) {
	if o.Hint == nil || o.Format != "" {
		return
	}
	if isJSON(s.Head()) {
		o.Hint(s.Name + " looks like JSON: --format json reads it whatever the order of its keys, and --column KEY reads one member.")
	} else if line := firstContinuation(s.Head()); line > 0 {
		o.Hint(Place{s.Name, line}.String() + " seems to continue a record: --multiline joins such lines.")
	}
}

// isFASTA wants descriptions, and between them nothing but capital letters.
func isFASTA(head []byte) bool {
	sequences := 0
	for line := range bytes.Lines(head) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '>' {
			if head[0] != '>' || len(bytes.Trim(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZacgtn*-")) > 0 {
				return false
			}
			sequences++
		}
	}
	return sequences > 0
}

// isBinary recognises an archive, or UTF-16 without its mark. A log may hold
// NULs too, after a crash, but hardly in its first line.
func isBinary(head []byte) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.Count(first, []byte{0}) > 2
}

// gRPC keeps a message in a buffer of 32 KiB or else of 1 MiB.
const (
	// SmallBatch fits the smaller buffer, and so takes the least memory.
	SmallBatch = 28 << 10
	// LargeBatch hides the cost of a message where each one gets an answer.
	LargeBatch = 256 << 10
)

// batcher packs strings. Each batch starts with the room that the last one used.
type batcher struct {
	emit    func(*patternv1.Examples) error
	index   *Index
	size    int // of a full batch
	data    []byte
	lengths []uint32
}

func (b *batcher) add(line int, record []byte) error {
	if len(b.data)+len(record)+2*len(b.lengths) > b.size {
		if err := b.flush(); err != nil {
			return err
		}
	}
	b.data = append(b.data, record...)
	b.lengths = append(b.lengths, uint32(len(record)))
	if b.index != nil {
		b.index.Add(line)
	}
	return nil
}

func (b *batcher) flush() error {
	if len(b.lengths) == 0 {
		return nil
	}
	batch := &patternv1.Examples{Packed: &patternv1.PackedLines{Data: b.data, Lengths: b.lengths}}
	b.data = make([]byte, 0, min(len(b.data)+len(b.data)/8, b.size))
	b.lengths = make([]uint32, 0, len(b.lengths)+len(b.lengths)/8)
	return b.emit(batch)
}
