// Package sample reads and writes the examples of an automaton in the formats
// in which people keep them.
//
// Reading fills packed batches straight from the bytes of a line: in the
// line-based formats a row costs no allocation, and memory does not grow with
// the file. Where a file can be read in two ways, the error names the flag
// that settles it.
package sample

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/conjecture-lab/conjecture/client/format/text"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// Format is a way to keep examples in a file.
type Format string

// The formats, by the names that --format takes.
const (
	Signs      Format = "signs"      // + a b
	Abbadingo  Format = "abbadingo"  // a header, then: label length a b
	FlexFringe Format = "flexfringe" // Abbadingo, without what follows a colon or a slash in a symbol
	CSV        Format = "csv"        // a row for each word, or for each event
	TSV        Format = "tsv"
	JSONL      Format = "jsonl"
	Events     Format = "events" // CSV with a row for each event
	XES        Format = "xes"    // the event logs of process mining
	Lines      Format = "lines"  // a word on each line, with no label
	FASTA      Format = "fasta"
)

// Formats lists every format.
func Formats() []Format {
	return []Format{Signs, Abbadingo, FlexFringe, CSV, TSV, JSONL, Events, XES, Lines, FASTA}
}

// FormatOf returns the format that goes with a lower-case extension.
func FormatOf(ext string) Format {
	switch ext {
	case ".train", ".test", ".dat":
		return Abbadingo
	case ".jsonl", ".ndjson", ".json":
		return JSONL
	case ".xes":
		return XES
	}
	if shared := text.FormatOf(ext); shared != text.Lines {
		return Format(shared)
	}
	return Signs
}

// Labels says where the examples' labels come from.
type Labels int

const (
	// FromFile reads labels. A file that has no place for them holds positives.
	FromFile Labels = iota
	// Ignored reads words alone.
	Ignored
	// AllPositive and AllNegative give one label to all words, and refuse the other.
	AllPositive
	AllNegative
)

// The values of Options.Split that are not themselves the separator.
const (
	SplitChars  = "chars"
	SplitSpaces = "spaces"
)

// Columns names the columns of a table, or the fields of JSON Lines. Those
// left empty are found by their usual names.
type Columns struct {
	Word, Label, Output string
	Trace, Symbol       string // of an event table
	// Time orders the events of a trace. It may list several columns with commas
	// between them, or be "none" for the order of the rows.
	Time string
}

// Options says how to read a file. The zero value suits an acceptor's sample.
type Options struct {
	Format  Format // if empty, Ext decides
	Ext     string
	Machine dfav1.Machine
	Labels  Labels
	Split   string // how a word is cut into symbols; if empty, the file decides
	Columns Columns
	// TimeFormat is that of an event table's times, as for strptime. If empty, the usual ones are tried.
	TimeFormat string
	// NoQuotes makes a double quote in a table a character like any other.
	NoQuotes bool
	// KeepNA takes a table's cell NA for a name. Otherwise it is an error, since R writes a missing value so.
	KeepNA bool
	// Model, if the words are for one, tells by its symbols how to cut them.
	Model *dfav1.Model
	// Earlier, if set, is shared by the files of one sample, so that all are cut alike.
	Earlier *EarlierFiles
	// Follow passes on each example before waiting for more input.
	Follow bool
	// Traces, if set, gets the name of each trace of an event table, before its word.
	Traces func(name string)
	// Events, if set, gets each row of an event table as soon as it is read. The table
	// then yields no words, and takes no memory.
	Events func(Event) error
	// Index, if set, gets the line of each example.
	Index *text.Index
	// Note, if set, hears of what was left out.
	Note func(message string)
}

// Read passes the examples of the named input to emit, in packed batches that
// emit may keep. It stops at the first fault.
func Read(name string, in io.Reader, options Options, emit func(*dfav1.Examples) error) error {
	source, err := text.NewSource(name, in, options.Follow)
	if err != nil {
		return err
	}
	source.NoQuotes = options.NoQuotes
	r := newReader(source, options, emit)
	plain := r.sniff()
	format, err := r.chooseFormat(plain)
	if err != nil {
		return err
	}
	if options.Follow {
		source.Idle = r.flushAll
	}
	if err := r.read(format); err != nil {
		if _, inFile := errors.AsType[*text.Error](err); inFile && plain.contradicts(format) {
			err = fmt.Errorf("%w (the file looks like another format: try --format %s)", err, plain)
		}
		if options.Follow { // a live stream cannot give the words before the fault again
			r.packer.Drop()
			err = cmp.Or(r.flush(), err)
		}
		return err
	}
	if err := r.release(); err != nil {
		return err
	}
	r.tellLaterFiles()
	// The last batch waits for the last checks: a study should get nothing of a small bad file.
	last := r.take()
	if err := r.finish(); err != nil || last.Len() == 0 {
		return err
	}
	return emit(last)
}

func (r *reader) read(format Format) error {
	switch format {
	case Signs:
		return r.readSigns()
	case Abbadingo, FlexFringe:
		return r.readAbbadingo(format == FlexFringe)
	case CSV, TSV, Events:
		return r.readTable(format)
	case JSONL:
		return r.readJSON()
	case XES:
		return r.readXES()
	case Lines:
		return r.readLines()
	case FASTA:
		r.cut.split = cmp.Or(r.Split, SplitChars)
		return r.source.FASTA(func(line int, word []byte) error { return r.addText(line, word, unlabelled) })
	}
	return fmt.Errorf("unknown format %q", format)
}

// finish reports what only the whole file shows.
func (r *reader) finish() error {
	if r.dashes.unclear() {
		return r.source.Errorf(r.dashes.line, `the label "-" could mean "none" beside the other negative labels: spell it as they are, or remove the row`)
	}
	if r.skipped > 0 && r.count == 0 {
		return r.source.Errorf(0, "no word has a label: to take them all as positives, give the file with --positive")
	}
	if r.skipped > 0 {
		r.notef("words without a label are left out: %d, the first on line %d", r.skipped, r.firstSkipped)
	}
	return nil
}
