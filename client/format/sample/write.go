package sample

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// Streams reports whether a format can be written before its end is known.
// Abbadingo's header counts the examples.
func (f Format) Streams() bool { return f != Abbadingo }

// Writer writes labelled examples so that Read gives them back.
type Writer struct {
	w       io.Writer
	format  Format
	machine dfav1.Machine

	pending  bytes.Buffer
	table    *csv.Writer
	rows     int
	alphabet map[string]bool // for Abbadingo's header
}

// NewWriter returns a writer of one kind of machine's examples.
func NewWriter(w io.Writer, format Format, machine dfav1.Machine) (*Writer, error) {
	out := &Writer{w: w, format: format, machine: machine, alphabet: map[string]bool{}}
	if format == Lines || format == FASTA || format == XES || format == FlexFringe {
		return nil, fmt.Errorf("the format %s is for reading only: choose another with --format", format)
	}
	if !format.isTable() {
		return out, nil
	}
	out.table = csv.NewWriter(&out.pending)
	if format == TSV {
		out.table.Comma = '\t'
	}
	header := []string{"symbols", "label"}
	switch {
	case format == Events && out.acceptor():
		header = []string{"trace", "symbol", "label"}
	case format == Events:
		header = []string{"trace", "symbol", "output"}
	case !out.acceptor():
		header[1] = "outputs"
	}
	return out, out.table.Write(header)
}

func (w *Writer) mealy() bool    { return w.machine == dfav1.Machine_MACHINE_MEALY }
func (w *Writer) acceptor() bool { return w.machine.IsAcceptor() }

// Write writes a batch, and holds nothing back if the format streams.
func (w *Writer) Write(batch *dfav1.Examples) error {
	for _, example := range batch.Scan() {
		if err := w.example(example); err != nil {
			return err
		}
	}
	if !w.format.Streams() {
		return nil
	}
	return w.flush()
}

// Close writes what is left. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.format == Abbadingo {
		if _, err := fmt.Fprintln(w.w, w.rows, len(w.alphabet)); err != nil {
			return err
		}
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if w.table != nil {
		w.table.Flush()
	}
	_, err := w.pending.WriteTo(w.w)
	return err
}

func (w *Writer) example(e *dfav1.Example) error {
	word := e.Word()
	switch w.format {
	case JSONL:
		return w.object(word, e)
	case Events:
		return w.events(word, e)
	case CSV, TSV:
		if w.acceptor() {
			return w.table.Write([]string{joinQuoted(word), bit(e.GetAccept())})
		}
		return w.table.Write([]string{joinQuoted(word), joinQuoted(e.Outputs)})
	}
	switch {
	case w.mealy():
		w.line(w.sign(true), word, e.Outputs)
	case w.acceptor():
		w.line(w.sign(e.GetAccept()), word, nil)
	default: // a line has one class, so a run takes a line for each prefix
		for i, class := range e.Outputs {
			w.line(quoteClass(class), word[:max(len(word)-len(e.Outputs)+i+1, 0)], nil)
		}
	}
	return nil
}

func (w *Writer) sign(accept bool) string {
	switch {
	case w.format == Abbadingo:
		return bit(accept)
	case accept:
		return "+"
	}
	return "-"
}

// quoteClass also quotes what would read as a comment, as no class, or as FlexFringe's attributes.
func quoteClass(class string) string {
	if class == signsUnlabelled || class == abbadingoUnlabelled || strings.ContainsAny(class, "#:") {
		return literal(class)
	}
	return quote(class, false)
}

// quoteInCell also quotes what a spreadsheet would run as a formula, or R take for a missing value.
func quoteInCell(name string) string {
	if strings.IndexAny(name, "=+-@") == 0 || name == missingInR {
		return literal(name)
	}
	return quote(name, false)
}

// line writes a row of signs or Abbadingo. The outputs are those of the last steps.
func (w *Writer) line(first string, word, outputs []string) {
	w.rows++
	b := append(w.pending.AvailableBuffer(), first...)
	if w.format == Abbadingo {
		b = strconv.AppendInt(append(b, ' '), int64(len(word)), 10)
	}
	doubtful := 0 // in so many first symbols, a bare # would look like a comment
	if w.format == Signs && slices.Contains(word, commentMark) {
		doubtful = len(word)
		for len(outputs) == 0 && doubtful > 0 && !isLong(word[doubtful-1]) {
			doubtful--
		}
	}
	for i, name := range word {
		token := quote(name, w.mealy() || w.format == Abbadingo)
		if i < doubtful && name == commentMark {
			token = literal(name)
		}
		b = append(append(b, ' '), token...)
		if step := i - len(word) + len(outputs); step >= 0 {
			b = append(append(b, '/'), quote(outputs[step], false)...)
		}
		if w.format == Abbadingo {
			w.alphabet[name] = true
		}
	}
	w.pending.Write(append(b, '\n'))
}

func (w *Writer) object(word []string, e *dfav1.Example) error {
	encoder := json.NewEncoder(&w.pending)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Symbols []string `json:"symbols"`
		Accept  *bool    `json:"accept,omitempty"`
		Outputs []string `json:"outputs,omitempty"`
	}{append([]string{}, word...), e.Accept, e.Outputs})
}

func (w *Writer) events(word []string, e *dfav1.Example) error {
	w.rows++
	symbols := quoteAll(word)
	if len(word) == 0 || len(e.Outputs) > len(word) {
		symbols = slices.Insert(symbols, 0, "")
	}
	for i, symbol := range symbols {
		last := ""
		if step := i - len(symbols) + len(e.Outputs); step >= 0 {
			last = quoteInCell(e.Outputs[step])
		} else if w.acceptor() {
			last = bit(e.GetAccept())
		}
		if err := w.table.Write([]string{strconv.Itoa(w.rows), symbol, last}); err != nil {
			return err
		}
	}
	return nil
}

func quoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quoteInCell(name)
	}
	return quoted
}

func joinQuoted(names []string) string { return strings.Join(quoteAll(names), " ") }

func bit(accept bool) string {
	if accept {
		return "1"
	}
	return "0"
}
