package sample

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// lifecycleName is the column, from XES, that tells an activity's start from its end.
const lifecycleName = "lifecycle:transition"

type event struct {
	trace          int32
	symbol, output int32 // in eventTable.names, or absent
}

type trace struct {
	id, label       string
	line, labelLine int
	length          int
}

// flagColumn could hold labels: so far it has had Booleans, one for each trace.
type flagColumn struct {
	index     int
	negatives bool
	trace     int32 // of the last Boolean
	label     label
}

// see reports whether the column could still hold labels.
func (c *flagColumn) see(row text.Row, trace int32) bool {
	if row.Cell(c.index) == "" {
		return true
	}
	l := parseLabel(row.Cell(c.index))
	steady := trace != c.trace || l == c.label
	*c = flagColumn{c.index, c.negatives || l == negative, trace, l}
	return l != unlabelled && steady
}

// eventTable collects a table with a row for each symbol. The rows of different
// traces may be mixed, so no trace is whole before the file ends.
type eventTable struct {
	layout
	r         *reader
	lifecycle int
	order     order
	flags     []flagColumn // if the table has no labels

	events  []event
	traces  []trace
	byID    map[string]int32
	names   [][]byte
	numbers map[string]int32
}

func (r *reader) readEvents(l layout, format Format, rows func(each func(text.Row) error) error) error {
	t, err := r.newEventTable(l)
	if err != nil {
		return r.at(0, err)
	}
	if err := rows(t.add); err != nil {
		return err
	}
	return t.finish(format)
}

func (r *reader) newEventTable(l layout) (t *eventTable, err error) {
	t = &eventTable{layout: l, r: r, byID: map[string]int32{}, numbers: map[string]int32{}}
	t.lifecycle = l.header.Find(lifecycleName, "lifecycle")
	if t.lifecycle == l.symbol {
		t.lifecycle = absent
	}
	for _, column := range l.unused() {
		if r.acceptor() && r.Labels == FromFile && l.label == absent {
			t.flags = append(t.flags, flagColumn{index: column, trace: absent})
		}
	}
	t.order, err = newOrder(l, r.Columns.Time, r.TimeFormat)
	return t, err
}

func (t *eventTable) add(row text.Row) error {
	id, symbol := row.Cell(t.trace), row.Cell(t.symbol)
	err := t.checkRivals(row.Cell)
	switch {
	case id == "":
		err = errors.New("the event names no trace")
	case symbol == "" && t.symbol >= len(row.Cells), symbol == "" && t.hasOnlyEvents():
		err = fmt.Errorf("the row %s has no event", text.Quote(id))
	case err == nil:
		err = t.order.add(row)
	}
	if err != nil {
		return t.r.at(row.Line, err)
	}
	if stage := row.Cell(t.lifecycle); stage != "" && !strings.EqualFold(stage, "complete") {
		symbol += "+" + strings.ToLower(stage)
	}
	if t.r.Events != nil {
		return t.passOn(row.Line, id, symbol)
	}
	e := event{t.traceOf(id, row.Line), t.number(symbol), t.number(row.Cell(t.output))}
	for i := len(t.flags) - 1; i >= 0; i-- {
		if !t.flags[i].see(row, e.trace) {
			t.flags = slices.Delete(t.flags, i, i+1)
		}
	}
	t.events = append(t.events, e)
	t.traces[e.trace].length++
	return t.labelTrace(&t.traces[e.trace], row.Cell(t.label), row.Line)
}

// hasOnlyEvents reports whether the table is an export in which a row without a
// symbol is a total or a note, and not the empty word.
func (t *eventTable) hasOnlyEvents() bool {
	return t.header.Line > 0 && t.header.Width() > 2 &&
		t.header.Find(slices.Concat(labelNames, outputNames)...) == absent
}

func (t *eventTable) traceOf(id string, line int) int32 {
	if n := len(t.events); n > 0 && t.traces[t.events[n-1].trace].id == id {
		return t.events[n-1].trace
	}
	number, known := t.byID[id]
	if !known {
		number = int32(len(t.traces))
		t.traces = append(t.traces, trace{id: strings.Clone(id), line: line})
		t.byID[t.traces[number].id] = number
	}
	return number
}

// labelTrace takes a trace's label from any of its rows. They must agree.
func (t *eventTable) labelTrace(tr *trace, cell string, line int) error {
	if cell == "" || cell == tr.label {
		return nil
	}
	if t.r.acceptor() {
		l, err := needLabel(cell)
		if err != nil {
			return t.r.at(line, err)
		}
		if l == parseLabel(tr.label) {
			return nil
		}
	}
	if tr.label != "" {
		return t.r.source.Errorf(line, "trace %s is labelled %s here but %s on line %d: if each event has its own, use --machine moore or mealy with --output-column",
			text.Quote(tr.id), text.Quote(cell), text.Quote(tr.label), tr.labelLine)
	}
	tr.label, tr.labelLine = strings.Clone(cell), line
	return nil
}

func (t *eventTable) number(cell string) int32 {
	if cell == "" {
		return absent
	}
	number, known := t.numbers[cell]
	if !known {
		number = int32(len(t.names))
		t.numbers[strings.Clone(cell)] = number
		t.names = append(t.names, []byte(eventName(cell)))
	}
	return number
}

func eventName(cell string) string { return nameInCell(string(plainSpaces([]byte(cell)))) }

// finish puts the events of each trace in order, and adds the traces as words.
func (t *eventTable) finish(format Format) error {
	if err := t.checkGuesses(format); err != nil {
		return t.r.at(0, err)
	}
	free := make([]int32, len(t.events))
	rows := make([][]int32, len(t.traces)) // by trace, indices of t.events
	for i, tr := range t.traces {
		rows[i] = free[:0:tr.length]
		free = free[tr.length:]
	}
	for i, e := range t.events {
		rows[e.trace] = append(rows[e.trace], int32(i))
	}
	if i, err := t.order.sort(rows, t.events); err != nil {
		return t.r.source.Errorf(t.traces[i].line, "trace %s: %w", text.Quote(t.traces[i].id), err)
	}
	for i, tr := range t.traces {
		label, err := t.appendTrace(tr, rows[i])
		if err != nil {
			return t.r.source.Errorf(tr.line, "trace %s: %w", text.Quote(tr.id), err)
		}
		if t.r.Traces != nil {
			t.r.Traces(tr.id)
		}
		if err := t.r.end(tr.line, label); err != nil {
			return err
		}
	}
	return nil
}

func errCouldHoldLabels(kind, name string) error {
	return fmt.Errorf("the %s %s could hold labels: name it with --label-column, or else give the file with --positive", kind, text.Quote(name))
}

// checkGuesses asks about the columns that the whole table has made doubtful.
func (t *eventTable) checkGuesses(format Format) error {
	for _, column := range t.flags {
		if column.negatives {
			return errCouldHoldLabels("column", t.header.Cell(column.index))
		}
	}
	if len(t.traces) < 2 || len(t.traces) < len(t.events) || t.r.Columns.Trace != "" {
		return t.order.check()
	}
	mayBeWords := format != Events && t.r.Columns.Symbol == "" && t.header.Find(wordNames...) == t.symbol &&
		slices.ContainsFunc(t.names, isLong)
	if mayBeWords || text.SameName(t.header.Cell(t.trace), "id") || format != Events && len(t.unused()) > 0 {
		return fmt.Errorf("every trace has a single row (%v): name the column of traces with --trace-column, or that of whole words with --word-column", t.header)
	}
	return nil
}

// appendTrace appends a trace's symbols and outputs. A first row without a
// symbol stands for the empty word, or for a Moore machine's initial output.
func (t *eventTable) appendTrace(tr trace, rows []int32) (label, error) {
	r := t.r
	for i, row := range rows {
		e := t.events[row]
		var err error
		switch {
		case e.symbol != absent:
			err = r.symbol(t.names[e.symbol])
		case i > 0 || r.mealy() && e.output != absent || len(rows) > 1 && e.output == absent && r.Labels != Ignored:
			err = fmt.Errorf("event %d has no symbol", i+1)
		}
		if err == nil && e.output != absent {
			err = r.output(t.names[e.output])
		} else if err == nil && r.outputs > 0 {
			err = fmt.Errorf("event %d has no output, though an earlier one has", i+1)
		}
		if err != nil {
			return unlabelled, err
		}
	}
	switch {
	case t.label == absent:
		return unlabelled, nil
	case r.moore() && tr.label != "":
		return unlabelled, r.output([]byte(nameInCell(tr.label)))
	}
	return needLabel(tr.label)
}
