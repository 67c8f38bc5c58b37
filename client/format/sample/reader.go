package sample

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/client/format/text"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// gRPC keeps a message in a buffer of 32 KiB or else of 1 MiB, so a batch is
// just below one of these. Each batch carries its alphabet, and only one with
// many symbols needs the larger size to make up for that.
const (
	batchBytes     = 28 << 10
	wideBatchBytes = 768 << 10
	manySymbols    = 256
)

// reader builds batches. A format's parser adds the symbols of a word, then
// its outputs, and then ends it.
type reader struct {
	Options
	source *text.Source
	emit   func(*dfav1.Examples) error

	packer  dfav1.Packer
	ascii   [256]uint8 // 1 + the number of each symbol that is one plain character
	scratch []byte
	cut     cutter
	dashes  dashes
	slashed map[string]bool // the model's symbols that could pass for input/output
	ids     []string        // of the first rows

	named          bool // some symbol has several characters
	namedOutputs   bool // so has some output
	spelledOutputs bool // some cell of outputs was cut into characters

	length, outputs int // of the open word
	symbols         int // distinct ones in the batch
	count           int
	skipped         int // words without a label
	firstSkipped    int
}

func newReader(source *text.Source, options Options, emit func(*dfav1.Examples) error) *reader {
	r := &reader{Options: options, source: source, emit: emit, cut: cutter{split: options.Split}, slashed: map[string]bool{}}
	if r.Earlier == nil {
		r.Earlier = new(EarlierFiles)
	}
	if r.Index == nil {
		r.Index = new(text.Index)
	}
	for _, name := range r.Model.GetAlphabet() {
		if strings.Contains(name, "/") {
			r.slashed[name] = true
		}
	}
	r.Index.Start(source.Name)
	return r
}

func (r *reader) moore() bool    { return r.Machine == dfav1.Machine_MACHINE_MOORE }
func (r *reader) mealy() bool    { return r.Machine == dfav1.Machine_MACHINE_MEALY }
func (r *reader) acceptor() bool { return r.Machine.IsAcceptor() }

func (r *reader) notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(r.source.Name + ": " + fmt.Sprintf(format, args...))
	}
}

// at gives an error its place.
func (r *reader) at(line int, err error) error { return r.source.Errorf(line, "%w", err) }

// symbol appends a symbol to the open word.
func (r *reader) symbol(name []byte) error {
	r.length++
	if len(name) == 1 && r.ascii[name[0]] != 0 {
		r.packer.Symbol(uint32(r.ascii[name[0]] - 1))
		return nil
	}
	number, known := r.packer.Lookup(name)
	if !known {
		if err := checkName("symbol", name); err != nil {
			return err
		}
		if err := r.seeName(string(name)); err != nil {
			return err
		}
		number = r.packer.Number(string(name))
		r.symbols++
	}
	if len(name) == 1 && name[0] > ' ' && name[0] != '"' && number < 0xff {
		r.ascii[name[0]] = uint8(number + 1)
	}
	r.packer.Symbol(number)
	return nil
}

// output appends an output to the open word. It may be empty, as a silent step's is.
func (r *reader) output(name []byte) error {
	if r.Labels == Ignored {
		return nil
	}
	r.outputs++
	if r.packer.KnownOutput(name) {
		return nil
	}
	r.packer.Output(string(name))
	if len(name) == 0 {
		return nil
	}
	return checkName("output", name)
}

// bareOutput appends an output that is not in quotes. If empty, it may well be missing.
func (r *reader) bareOutput(name []byte) error {
	if len(name) == 0 && r.Labels != Ignored {
		return errors.New(`an empty output: write "" if it is meant`)
	}
	return r.output(name)
}

func checkName(what string, name []byte) error {
	if len(name) == 0 {
		return fmt.Errorf("an empty %s", what)
	}
	if !utf8.Valid(name) {
		return fmt.Errorf("the %s %s is not UTF-8: save the file as UTF-8", what, text.Quote(name))
	}
	return nil
}

// end closes the open word, which stands on the given line.
func (r *reader) end(line int, l label) error {
	if r.Labels != Ignored {
		if err := r.label(l); err != nil {
			return r.at(line, err)
		}
	}
	r.packer.End()
	r.Index.Add(line)
	r.count++
	r.length, r.outputs = 0, 0
	if size := r.packer.Bytes(); size >= batchBytes && (r.symbols <= manySymbols || size >= wideBatchBytes) {
		return r.flush()
	}
	return nil
}

func (r *reader) label(l label) error {
	switch {
	case !r.acceptor():
		return r.checkOutputs()
	case r.Labels == AllPositive && l == negative:
		return errors.New("a negative label in a file of positives")
	case r.Labels == AllNegative && l == positive:
		return errors.New("a positive label in a file of negatives")
	}
	r.packer.Label(l != negative && r.Labels != AllNegative)
	return nil
}

func (r *reader) checkOutputs() error {
	switch {
	case r.moore() && r.outputs == 0:
		return errors.New("the word has no class")
	case r.mealy() && r.outputs == 0 && r.length > 0:
		return errors.New("the word has no outputs: a Mealy machine's steps are written input/output")
	case r.mealy() && r.outputs > r.length, r.outputs > r.length+1:
		return fmt.Errorf("%d outputs for %d symbols", r.outputs, r.length)
	}
	return nil
}

// skips reports whether a word that is marked as having no label is left out.
func (r *reader) skips(line int) bool {
	if r.Labels != FromFile || r.mealy() {
		return false
	}
	r.skipped++
	if r.skipped == 1 {
		r.firstSkipped = line
	}
	return true
}

// flush passes on the closed words. No word is open.
func (r *reader) flush() error {
	if r.packer.Len() == 0 {
		return nil
	}
	return r.emit(r.take())
}

func (r *reader) take() *dfav1.Examples {
	r.ascii = [256]uint8{}
	r.symbols = 0
	return r.packer.Take()
}

// flushAll also passes on the words that wait for a decision on how to cut them.
func (r *reader) flushAll() error {
	if err := r.release(); err != nil {
		return err
	}
	return r.flush()
}
