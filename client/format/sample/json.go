package sample

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// wordLists is JSON Lines whose "input" is a list, and so no single event.
const wordLists Format = "lists"

// jsonReader reads JSON Lines as a table: an object is a row, and the names of its
// fields are its header. A bare list is a word.
type jsonReader struct {
	*reader
	jsonLine
	layouts map[string]*layout // by the names of an object's fields
	key     []byte
	// The first line with a label, and the first without.
	labelled, bare int
}

func (r *reader) readJSON() error {
	j := &jsonReader{reader: r, layouts: map[string]*layout{}}
	var events *eventTable
	var e entry
	err := r.source.Lines(func(line int, s []byte) error {
		s = trim(s)
		if isComment(s) {
			return nil
		}
		l, err := j.read(line, s)
		if err == nil && events == nil && l != nil && l.trace != absent && j.labelled+j.bare == 0 {
			events, err = r.newEventTable(*l)
		}
		if err != nil {
			return r.at(line, err)
		}
		if events != nil {
			return j.addEvent(events, line, l)
		}
		e = entry{line: line}
		if err := j.fillEntry(&e, l); err != nil {
			return r.at(line, err)
		}
		if e.label == unlabelled {
			j.bare = cmp.Or(j.bare, line)
		} else {
			j.labelled = cmp.Or(j.labelled, line)
		}
		if j.labelled > 0 && j.bare > 0 && r.Labels == FromFile {
			return r.source.Errorf(j.bare, "the label is missing, though line %d has one", j.labelled)
		}
		return r.add(&e)
	})
	if err != nil || events == nil {
		return err
	}
	return events.finish(JSONL)
}

// read parses a line, and returns its layout, or nil for a bare list.
func (j *jsonReader) read(line int, s []byte) (*layout, error) {
	const remembered = 1000
	err := j.parse(s)
	switch {
	case s[0] == '[' && (err != nil || j.kind != listValue) && !errors.Is(err, errSurrogate):
		return nil, errors.New("JSON Lines has an object on each line, not one list: convert it with jq -c '.[]'")
	case err != nil || s[0] != '[' && s[0] != '{':
		return nil, fmt.Errorf("cannot read %s: %w", text.Quote(s), cmp.Or(err, errors.New("it is not a JSON object")))
	case s[0] == '[':
		return nil, nil
	}
	j.key = j.key[:0]
	for _, name := range j.names {
		j.key = append(append(j.key, name...), 0)
	}
	if l, known := j.layouts[string(j.key)]; known {
		return l, nil
	}
	header, format := text.Row{Line: line}, JSONL
	for _, name := range j.names {
		header.Cells = append(header.Cells, string(name))
	}
	if j.field(header.Find(wordNames...)).kind == listValue {
		format = wordLists
	}
	l, ok := j.layoutOf(header, format)
	if !ok {
		return nil, fmt.Errorf(`no field holds the word (%v): name it with --word-column, and write the empty word as "" or []`, header)
	}
	if len(j.layouts) < remembered {
		j.layouts[string(j.key)] = &l
	}
	return &l, j.checkLayout(&l, header.String())
}

func (j *jsonReader) field(column int) value {
	if column == absent {
		return value{}
	}
	return j.members[column]
}

func (j *jsonReader) cell(column int) string { return string(j.field(column).text) }

// addEvent passes on an object as a row of the table.
func (j *jsonReader) addEvent(events *eventTable, line int, l *layout) error {
	if l == nil || l.label != absent && events.label == absent {
		return j.source.Errorf(line, "the fields are not those of the first event (%v)", events.header)
	}
	if j.Columns.Time == "" && j.Events == nil {
		j.addTimeFields(events, l)
	}
	row := text.Row{Line: line, Cells: make([]string, len(events.header.Cells))}
	for i, name := range events.header.Cells {
		v := j.field(slices.Index(l.header.Cells, name))
		mayWrapTime := v.kind == otherValue && v.text[0] == '{' && !events.hasRole(i) // as in {"$date": ...}
		if v.kind == stringValue || v.kind == bareValue || mayWrapTime {
			row.Cells[i] = string(v.text)
		}
	}
	return events.add(row)
}

// addTimeFields gives the table a column for each field of times that the earlier objects lacked.
func (j *jsonReader) addTimeFields(events *eventTable, l *layout) {
	const mostColumns = 1000
	for _, name := range l.header.Cells {
		columns := events.header.Cells
		if len(columns) < mostColumns && !slices.Contains(columns, name) && namesTime(name) {
			events.order.columns = append(events.order.columns, &timeColumn{index: len(columns), name: name})
			events.header.Cells = append(slices.Clip(columns), name)
		}
	}
}

func (j *jsonReader) fillEntry(e *entry, l *layout) (err error) {
	if l == nil {
		e.symbols = j.value.items
		return nil
	}
	switch word := j.field(l.word); word.kind {
	case listValue:
		e.symbols = word.items
	case stringValue:
		e.text, e.split = word.text, l.split
	default:
		return fmt.Errorf("a word is a string or a list of symbols, not %s", text.Quote(word.text))
	}
	switch v := j.field(max(l.label, l.output)); { // at most one of them is wanted
	case v.kind == missing:
	case v.kind == listValue && l.output != absent:
		e.outputs = v.items
	case v.kind > bareValue:
		return fmt.Errorf("expected a string, a number or a Boolean, found %s", text.Quote(v.text))
	case l.output != absent && j.field(l.word).kind == listValue && !text.SameName(l.header.Cell(l.output), "outputs"):
		e.outputs = [][]byte{[]byte(nameInCell(string(v.text)))} // beside a list of symbols, several outputs would be a list too
	case l.output != absent:
		e.outputCell, e.outputColumn = v.text, l.header.Cell(l.output)
	case j.moore() && len(v.text) > 0:
		e.outputs = [][]byte{v.text}
	case j.acceptor():
		e.label, err = needLabel(v.text)
	}
	return cmp.Or(err, j.checkWordRow(l, j.cell))
}
