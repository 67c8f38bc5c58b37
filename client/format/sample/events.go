package sample

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// An event table has a row for each symbol. The rows of different traces may be
// mixed, so no trace is whole before the file ends, and all are kept in memory.

type event struct {
	symbol, output int32 // in eventTable.names, or absent
	time           instant
}

type trace struct {
	id              string
	line, labelLine int
	label           string
	events          []event
}

type eventTable struct {
	layout
	traces  []*trace
	byID    map[string]*trace
	names   [][]byte
	last    *trace // spares most look-ups
	numbers map[string]int32
	untimed bool // some time could not be read, so the rows' order stands
}

func (r *reader) readEvents(table *text.Table, l layout, format Format) error {
	events := &eventTable{layout: l, byID: map[string]*trace{}, numbers: map[string]int32{}, untimed: l.time == absent}
	err := table.Rows(l.header, func(row text.Row) error {
		if err := r.addEvent(events, row); err != nil {
			return r.at(row.Line, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if format != Events && r.Columns.Trace+r.Columns.Symbol == "" && events.mayBeWords() {
		return r.unclearRows(0, "every trace has a single row", l.header.Cell(l.symbol))
	}
	for _, t := range events.traces {
		if !events.untimed {
			slices.SortStableFunc(t.events, func(a, b event) int { return a.time.compare(b.time) })
		}
		label, err := r.appendTrace(events, t)
		if err != nil {
			return r.at(t.line, fmt.Errorf("trace %s: %w", text.Quote(t.id), err))
		}
		if err := r.end(t.line, label); err != nil {
			return err
		}
	}
	return nil
}

// mayBeWords reports whether "case,input" could as well number whole words.
func (events *eventTable) mayBeWords() bool {
	return events.header.Find(wordNames...) == events.symbol && len(events.traces) > 1 &&
		!slices.ContainsFunc(events.traces, func(t *trace) bool { return len(t.events) > 1 }) &&
		slices.ContainsFunc(events.traces, func(t *trace) bool {
			return t.events[0].symbol != absent && isLong(string(events.names[t.events[0].symbol]))
		})
}

func (r *reader) addEvent(events *eventTable, row text.Row) error {
	id := row.Cell(events.trace)
	if id == "" {
		return errors.New("the event names no trace")
	}
	t := events.last
	if t == nil || t.id != id {
		t = events.byID[id]
	}
	if t == nil {
		t = &trace{id: strings.Clone(id), line: row.Line, events: events.room()}
		events.byID[t.id] = t
		events.traces = append(events.traces, t)
	}
	events.last = t
	e := event{symbol: events.number(row.Cell(events.symbol)), output: events.number(row.Cell(events.output))}
	if !events.untimed {
		var ok bool
		e.time, ok = parseTime(row.Cell(events.time))
		if !ok && r.Columns.Time != "" {
			return fmt.Errorf("%s is neither a number nor an ISO 8601 time", text.Quote(row.Cell(events.time)))
		}
		events.untimed = !ok
		if !ok {
			r.notef("events stay in the order of their rows, since the time %s is not ISO 8601 or a number", text.Quote(row.Cell(events.time)))
		}
	}
	t.events = append(t.events, e)
	return r.labelTrace(t, row.Cell(events.label), row.Line)
}

// room returns space for a new trace's events: what the trace before it has left
// of a block. Rows mostly come trace by trace, and then none has to grow.
func (events *eventTable) room() []event {
	const blockEvents = 1024
	if n := len(events.traces); n > 0 {
		t := events.traces[n-1]
		spare := t.events[len(t.events):]
		t.events = slices.Clip(t.events)
		if cap(spare) > 0 {
			return spare
		}
	}
	return make([]event, 0, blockEvents)
}

// labelTrace takes a trace's label from any of its rows. They must agree.
func (r *reader) labelTrace(t *trace, cell string, line int) error {
	if cell == "" || cell == t.label {
		return nil
	}
	if r.acceptor() {
		if l, err := needLabel(cell); err != nil || l == parseLabel(t.label) {
			return err
		}
	}
	if t.label != "" {
		return fmt.Errorf("trace %s is labelled %s here but %s on line %d: if each event has its own, use --machine moore or mealy with --output-column",
			text.Quote(t.id), text.Quote(cell), text.Quote(t.label), t.labelLine)
	}
	t.label, t.labelLine = strings.Clone(cell), line
	return nil
}

func (events *eventTable) number(cell string) int32 {
	if cell == "" {
		return absent
	}
	number, known := events.numbers[cell]
	if !known {
		cell, number = strings.Clone(cell), int32(len(events.names))
		events.numbers[cell] = number
		events.names = append(events.names, []byte(nameInCell(cell)))
	}
	return number
}

// appendTrace appends a trace's symbols and outputs. A first row without a
// symbol stands for the empty word, or for a Moore machine's initial output.
func (r *reader) appendTrace(events *eventTable, t *trace) (label, error) {
	for i, e := range t.events {
		var err error
		switch {
		case e.symbol != absent:
			err = r.symbol(events.names[e.symbol])
		case i > 0 || r.mealy() && e.output != absent:
			err = fmt.Errorf("event %d has no symbol", i+1)
		}
		if err == nil && e.output != absent {
			err = r.output(events.names[e.output])
		} else if err == nil && r.outputs > 0 {
			err = fmt.Errorf("event %d has no output, though an earlier one has", i+1)
		}
		if err != nil {
			return unlabelled, err
		}
	}
	switch {
	case events.label == absent:
		return unlabelled, nil
	case r.moore() && t.label != "":
		return unlabelled, r.output([]byte(nameInCell(t.label)))
	}
	return needLabel(t.label)
}

// instant is a number in two parts, since a float64 cannot tell nanoseconds
// since 1970 apart.
type instant struct {
	whole    int64
	fraction float64
}

func (a instant) compare(b instant) int {
	return cmp.Or(cmp.Compare(a.whole, b.whole), cmp.Compare(a.fraction, b.fraction))
}

// timeLayouts are the usual forms of ISO 8601. Seconds may have a fraction.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04", "2006-01-02T15:04Z07:00", time.DateOnly,
}

// parseTime reads a number, or an ISO 8601 time as seconds.
func parseTime(cell string) (instant, bool) {
	if !strings.Contains(cell, ":") {
		if whole, err := strconv.ParseInt(cell, 10, 64); err == nil {
			return instant{whole: whole}, true
		}
		if number, err := strconv.ParseFloat(cell, 64); err == nil && math.Abs(number) < math.MaxInt64 {
			whole := math.Floor(number)
			return instant{int64(whole), number - whole}, true
		}
	}
	cell = strings.Replace(cell, " ", "T", 1)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, cell); err == nil {
			return instant{t.Unix(), float64(t.Nanosecond()) / float64(time.Second)}, true
		}
	}
	return instant{}, false
}
