package sample

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// The usual names of columns and of JSON fields, the most telling first.
var (
	wordNames   = []string{"word", "words", "symbols", "text", "numbers", "string", "sequence", "trace", "inputs", "input", "events", "example"}
	labelNames  = []string{"label", "accept", "accepted", "class", "sign", "positive", "valid", "verdict", "outcome", "result"}
	outputNames = []string{"outputs", "output", "response"}
	traceNames  = []string{"traceid", "caseid", "case:concept:name", "sessionid", "runid", "sequenceid", "trace", "case", "session", "run", "id"}
	symbolNames = []string{"symbol", "symb", "event", "activity", "concept:name", "action", "input"}
)

var splitOfColumn = map[string]string{"symbols": SplitSpaces, "numbers": SplitSpaces, "text": SplitChars}

const absent = -1

// layout says which column, or field of JSON, holds what. An event table has a trace column.
type layout struct {
	header              text.Row
	word, label, output int
	trace, symbol       int
	id                  int     // beside words that could be events, the column that could name their traces
	named               int     // columns found by their names
	rivals              []rival // columns that were passed over
	split               string  // how to cut words, if the name of their column says
}

// rival is a further column with a usual name, such as "activity" beside "event".
type rival struct {
	chosen, other int
	flag          string
}

// layoutOf reads a row as the header.
func (r *reader) layoutOf(header text.Row, format Format) (l layout, ok bool) {
	complete := true
	find := func(flag string, usual []string) int {
		column, numbered := text.ColumnNumber(flag)
		switch {
		case flag == "":
			column = header.Find(usual...)
		case !numbered:
			column = header.Find(flag)
		}
		if flag != "" && (column == absent || column >= len(header.Cells)) {
			complete = false
		}
		if column != absent && !numbered {
			l.named++
		}
		return column
	}
	c := r.Columns
	l = layout{header: header, word: absent}
	l.trace = find(c.Trace, traceNames)
	l.symbol = find(c.Symbol, symbolNames)
	if format == Events || c.Trace != "" || c.Symbol != "" || c.Word == "" && format != wordLists && l.namesEvents() {
		ok = l.trace != absent && l.symbol != absent
	} else {
		l = layout{header: header, trace: absent, symbol: absent}
		l.word = find(c.Word, wordNames)
	}
	l.label = find(c.Label, labelNames)
	l.output = find(c.Output, outputNames)
	if l.trace == absent && header.Width() == 2 && format != wordLists && format != JSONL {
		l.completePair(r.acceptor() && r.Labels == FromFile)
	}
	if r.acceptor() && l.label == absent && l.trace == absent && !text.SameName(header.Cell(l.output), "outputs") {
		l.label = l.output
	}
	return l, complete && l.named > 0 && (ok || l.word != absent && l.word != l.label)
}

func (l *layout) hasRole(column int) bool {
	return slices.Contains([]int{l.word, l.label, l.output, l.trace, l.symbol}, column)
}

// unused lists the columns that have no role.
func (l *layout) unused() (columns []int) {
	width := l.header.Width()
	if l.trace != absent { // a column of times needs no name
		width = len(l.header.Cells)
	}
	for column := range width {
		if !l.hasRole(column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// findRivals notes the columns that could have a role as well as the chosen one.
// The role's own name has no rival but itself, and "id" is no rival.
func (l *layout) findRivals(chosen int, usual []string, flag, value string) {
	name := text.Key(l.header.Cell(chosen))
	for _, column := range l.unused() {
		other := text.Key(l.header.Cell(column))
		if value == "" && name != "" && (other == name || name != usual[0] && other != "id" && slices.Contains(usual, other)) {
			l.rivals = append(l.rivals, rival{chosen, column, flag})
		}
	}
}

// checkRivals lets a rival pass while it says the same.
func (l *layout) checkRivals(cell func(column int) string) error {
	for _, r := range l.rivals {
		if cell(r.chosen) != cell(r.other) {
			return fmt.Errorf("the columns %s and %s differ, and either could be meant: choose one by its name or number with %s",
				text.Quote(l.header.Cell(r.chosen)), text.Quote(l.header.Cell(r.other)), r.flag)
		}
	}
	return nil
}

// namesEvents tells "trace,event" and "trace,input" from "id,input" and "id,word,action".
func (l *layout) namesEvents() bool {
	if l.trace == absent || l.symbol == absent {
		return false
	}
	word := l.header.Find(wordNames...)
	if word == l.symbol {
		return !text.SameName(l.header.Cell(l.trace), "id")
	}
	return word == absent || word == l.trace
}

// completePair fills in the second of two columns, if one of them is known.
// Any name will do for Boolean labels, since each of them is checked.
func (l *layout) completePair(boolean bool) {
	switch {
	case l.word == absent && l.label != absent && parseLabel(l.header.Cell(l.label)) == unlabelled:
		l.word = 1 - l.label
	case l.word != absent && l.label == absent && l.output == absent && boolean && parseLabel(l.header.Cell(1-l.word)) == unlabelled:
		if l.header.Find(traceNames...) != 1-l.word {
			l.label = 1 - l.word
		}
	}
}

// layoutWithoutHeader takes the columns from the flags' numbers, or from a table
// of two columns of which just one holds labels.
func (r *reader) layoutWithoutHeader(t *text.Table) (l layout, ok bool) {
	width, _ := t.Shape()
	number := func(flag string) int {
		if column, numbered := text.ColumnNumber(flag); numbered && column < width {
			return column
		}
		ok = ok && flag == ""
		return absent
	}
	c := r.Columns
	ok = true
	l = layout{
		header: text.Row{Cells: make([]string, width)},
		word:   number(c.Word), label: number(c.Label), output: number(c.Output),
		trace: number(c.Trace), symbol: number(c.Symbol),
	}
	if c != (Columns{}) {
		if width == 2 && l.trace == absent {
			l.completePair(r.acceptor() && r.Labels == FromFile)
		}
		return l, ok && (l.word != absent || l.trace != absent && l.symbol != absent)
	}
	if width != 2 || !r.acceptor() {
		return l, false
	}
	labels := func(column int) int {
		return count(t.Head, func(row text.Row) bool { return parseLabel(row.Cell(column)) != unlabelled })
	}
	l.word, l.label = 0, 1
	if labels(0) > labels(1) {
		l.word, l.label = 1, 0
	}
	// A mistyped label is reported on its line. In the first row it could be a header.
	most := 4*labels(l.label) >= 3*len(t.Head) && parseLabel(t.Head[0].Cell(l.label)) != unlabelled
	return l, most && labels(0) != labels(1)
}

// findLayout prefers the row that names the most columns, and the first of those.
func (r *reader) findLayout(tables []*text.Table, format Format) (table *text.Table, best layout, err error) {
	for t, row := range text.Headers(tables) {
		if l, ok := r.layoutOf(row, format); ok && l.named > best.named && r.isHeader(t, l) {
			table, best = t, l
		}
	}
	if table != nil {
		return table, best, nil
	}
	if l, ok := r.layoutWithoutHeader(tables[0]); ok && (format != Events || l.trace != absent) {
		return tables[0], l, nil
	}
	flags := "--word-column and --label-column (or, with a row for each event, --trace-column and --symbol-column)"
	if format == Events || r.Columns.Trace != "" || r.Columns.Symbol != "" {
		flags = "--trace-column and --symbol-column"
	}
	return nil, best, r.source.Errorf(0, "cannot tell the columns (%s): name them with %s", tables[0].Columns(), flags)
}

// isHeader keeps a row of data, whose word happens to be "text", from passing
// for the header and hiding the rows above it.
func (r *reader) isHeader(t *text.Table, l layout) bool {
	isLabel := func(cell string) bool { return parseLabel(cell) != unlabelled }
	if l.named > 1 || r.Columns != (Columns{}) {
		return true
	}
	if l.header.Width() == 1 {
		width, _ := t.Shape()
		return width == 1 && l.header.Line == t.Head[0].Line
	}
	return !slices.ContainsFunc(l.header.Cells, isLabel)
}

func (r *reader) readTable(format Format) error {
	delimiter := ','
	if format == TSV {
		delimiter = '\t'
	}
	tables := r.source.Tables(delimiter)
	if len(tables[0].Head) == 0 {
		return nil
	}
	table, l, err := r.findLayout(tables, format)
	if err != nil {
		return err
	}
	if err := r.checkLayout(&l, table.Columns()); err != nil {
		return r.at(0, err)
	}
	rows := func(each func(text.Row) error) error {
		return table.Rows(l.header, func(row text.Row) error {
			if err := r.checkMissing(&l, row); err != nil {
				return r.at(row.Line, err)
			}
			return each(row)
		})
	}
	if l.trace != absent {
		return r.readEvents(l, format, rows)
	}
	r.cut.split = cmp.Or(r.Split, l.split)
	var e entry
	return rows(func(row text.Row) error {
		if err := cmp.Or(r.checkWordRow(&l, row.Cell), r.fillEntry(&e, row, &l)); err != nil {
			return r.at(row.Line, err)
		}
		return r.add(&e)
	})
}

// missingInR is what R writes into a table for a missing value.
const missingInR = "NA"

// checkMissing refuses a cell that could be a name, or else stand for none.
func (r *reader) checkMissing(l *layout, row text.Row) error {
	for column, cell := range row.Cells {
		isVerdict := column == l.label && r.acceptor() // which has an error of its own
		if cell == missingInR && l.hasRole(column) && !isVerdict && !r.KeepNA {
			return fmt.Errorf("column %d has %s, which R writes for a missing value: "+
				"fill in or remove such rows, or use --keep-na if it is a name", column+1, missingInR)
		}
	}
	return nil
}

// checkWordRow also refuses "id,input" if the first ids repeat, as those of traces do.
func (r *reader) checkWordRow(l *layout, cell func(column int) string) error {
	if l.id != absent && len(r.ids) < sniffLines && cell(l.id) != "" {
		if slices.Contains(r.ids, cell(l.id)) {
			return fmt.Errorf("this id has several rows: use --trace-column %s if a row is one event, or --word-column %s if it is a whole word",
				l.header.Cell(l.id), l.header.Cell(l.word))
		}
		r.ids = append(r.ids, cell(l.id))
	}
	return l.checkRivals(cell)
}

// checkLayout drops the columns that are not needed, and asks for those that are.
func (r *reader) checkLayout(l *layout, columns string) error {
	switch {
	case r.Labels == Ignored:
		l.label, l.output = absent, absent
	case r.acceptor() && l.label == absent && r.Labels == FromFile && l.output != absent:
		return errors.New("there are outputs and no labels: use --machine mealy or --machine moore")
	case r.acceptor() && l.label == absent && r.Labels == FromFile && l.trace == absent && len(l.unused()) > 0:
		return fmt.Errorf("cannot tell which column holds the labels (%s): "+
			"name it with --label-column, or give the file with --positive if there is none", columns)
	case r.acceptor():
		l.output = absent
	case l.output != absent && r.Columns.Label == "":
		l.label = absent
	case r.moore() && l.label == absent, r.mealy() && l.trace != absent && l.output == absent:
		return fmt.Errorf("cannot tell which column holds the outputs (%s): name it with --output-column", columns)
	case r.mealy():
		l.label = absent
	default:
		l.output = absent
	}
	l.findRivals(l.word, wordNames, "--word-column", r.Columns.Word)
	l.findRivals(l.label, labelNames, "--label-column", r.Columns.Label)
	l.findRivals(l.trace, traceNames, "--trace-column", r.Columns.Trace)
	l.findRivals(l.symbol, symbolNames, "--symbol-column", r.Columns.Symbol)
	l.id = absent
	if r.Columns.Word == "" && l.word != absent && l.word == l.header.Find(symbolNames...) {
		l.id = l.header.Find(traceNames...)
	}
	if r.Split == "" {
		l.split = splitOfColumn[text.Key(l.header.Cell(l.word))]
	}
	return nil
}

func (r *reader) fillEntry(e *entry, row text.Row, l *layout) (err error) {
	if l.word >= len(row.Cells) && l.label == absent {
		return errors.New("the row ends before its word")
	}
	e.line = row.Line
	e.text = e.text[:0]
	e.outputs = e.outputs[:0]
	if l.word < len(row.Cells) {
		e.text = append(e.text, row.Cells[l.word]...)
	}
	switch {
	case l.output != absent:
		e.outputCell = append(e.outputCell[:0], row.Cell(l.output)...)
		e.outputColumn = l.header.Cell(l.output)
	case l.label != absent && r.moore():
		if class := row.Cell(l.label); class != "" {
			e.outputs = append(e.outputs, []byte(nameInCell(class)))
		}
	case l.label != absent:
		e.label, err = needLabel(row.Cell(l.label))
		r.dashes.see(row.Cell(l.label), e.label, row.Line)
	}
	return err
}

// cutOutputs appends a cell of outputs to a word that has just been cut at
// split. A Moore machine's "output" is one class. Without spaces, "xyy" is
// three outputs only beside three characters, and if no other cell shows that
// outputs have longer names.
func (r *reader) cutOutputs(cell []byte, column, split string) error {
	switch {
	case r.moore() && !strings.EqualFold(column, "outputs"):
		return r.output([]byte(nameInCell(string(cell))))
	case split == "" || split == SplitChars:
		split = SplitSpaces
		r.namedOutputs = r.namedOutputs || r.showsNamedOutputs(cell, r.length)
		if r.namedOutputs && r.spelledOutputs {
			return fmt.Errorf("the outputs %s have names, but earlier ones were cut into characters: "+
				"put spaces between symbols and between outputs, and use --split spaces", text.Quote(cell))
		}
		if !r.namedOutputs && !bytes.ContainsAny(cell, ` "`) && utf8.RuneCount(cell) > 1 {
			split, r.spelledOutputs = SplitChars, true
		}
	}
	if split == SplitSpaces {
		return each(cutAt(cell, split), r.output)
	}
	return each(cutAt(cell, split), r.bareOutput)
}

// showsNamedOutputs reports whether a cell of outputs beside a word of some
// length must hold an output of several characters.
func (r *reader) showsNamedOutputs(cell []byte, length int) bool {
	if bytes.ContainsAny(cell, ` "`) {
		return slices.ContainsFunc(cutAt(cell, SplitSpaces), isLong)
	}
	n := utf8.RuneCount(cell)
	return n > 1 && n != length && (n != length+1 || !r.moore())
}

// nameInCell reads a cell that holds one name, which quote may have written.
func nameInCell(cell string) string {
	if strings.HasPrefix(cell, `"`) {
		if name, rest, ok := unquote([]byte(cell)); ok && len(rest) == 0 {
			return string(name)
		}
	}
	return cell
}
