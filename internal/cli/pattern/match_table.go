// The table of matches has a row for each line, and a column for each field that
// some line has. Those are known only at the end, so the rows wait in a temporary file.

package pattern

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// column is a field, or something that the command adds. Numbers and other
// values never share one, so that a program which loads the table finds one type.
type column struct {
	name              string
	isField, isNumber bool
}

type table struct {
	columns []column
	places  map[*patternv1.Pattern][]int // of each pattern's fields among the columns
	cells   []string
	layout  int    // of the last time
	padded  string // the first number with a leading zero, and its field
}

func (m *patternMatch) writeTable(w io.Writer, all matches) error {
	file, err := os.CreateTemp("", "conjecture-*.rows")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	t := &table{columns: []column{{name: "line_number"}, {name: "pattern"}}, places: map[*patternv1.Pattern][]int{}}
	rows := bufio.NewWriterSize(file, writeBytes)
	var row []byte
	err = all(func(before uint64, batch []client.Match) (err error) {
		ids := m.sequence.pop(len(batch))
		for i, match := range batch {
			if m.unmatched && match.Pattern != nil {
				continue
			}
			t.cells = append(t.cells[:0], strconv.Itoa(m.index.Place(before+uint64(i)+1).Line), textCell(match.Pattern.GetText()))
			if ids != nil {
				t.set(t.place(column{name: "fasta_id"}), textCell(ids[i]))
			}
			if m.ids {
				t.set(t.place(column{name: "pattern_id"}), match.Pattern.GetId())
			}
			if m.lines || match.Pattern == nil {
				t.set(t.place(column{name: "line"}), textCell(match.Line))
			}
			t.setFields(&match)
			row = appendRow(row[:0], t.cells)
			sizes := binary.AppendUvarint(binary.AppendUvarint(rows.AvailableBuffer(), uint64(len(row))), uint64(len(t.cells)))
			_, err = rows.Write(append(sizes, row...))
		}
		return err
	})
	if err := cmp.Or(err, rows.Flush()); err != nil {
		return err
	}
	if t.padded != "" {
		m.Notef("The table keeps leading zeros, as of %s. pandas and spreadsheets drop them unless they read that column as text.", t.padded)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return t.copyRows(bufio.NewWriterSize(w, writeBytes), bufio.NewReaderSize(file, writeBytes))
}

// copyRows writes the header, and each row with as many cells.
func (t *table) copyRows(w *bufio.Writer, rows *bufio.Reader) error {
	ending := strings.Repeat(",", len(t.columns)) + "\n"
	_, err := w.Write(append(appendRow(nil, t.names()), '\n'))
	var row []byte
	for err == nil {
		size, sizeErr := binary.ReadUvarint(rows)
		if errors.Is(sizeErr, io.EOF) {
			return w.Flush()
		}
		cells, cellsErr := binary.ReadUvarint(rows)
		row = slices.Grow(row[:0], int(size))[:size]
		_, rowErr := io.ReadFull(rows, row)
		_, err = w.Write(append(row, ending[cells:]...))
		err = cmp.Or(sizeErr, cellsErr, rowErr, err)
	}
	return err
}

// names tells columns of one name apart, in any letter case. The command's own keep theirs.
func (t *table) names() []string {
	taken := map[string]bool{}
	for _, c := range t.columns {
		taken[c.name] = taken[c.name] || !c.isField
	}
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
		for c.isField && taken[strings.ToLower(names[i])] {
			if c.isNumber {
				names[i] += "_number"
			} else {
				names[i] += "_text"
			}
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}

func (t *table) place(c column) int {
	if !slices.Contains(t.columns, c) {
		t.columns = append(t.columns, c)
	}
	return slices.Index(t.columns, c)
}

func (t *table) set(place int, cell string) {
	for len(t.cells) <= place {
		t.cells = append(t.cells, "")
	}
	t.cells[place] = cell
}

func (t *table) setFields(m *client.Match) {
	places, field := t.places[m.Pattern], 0
	for _, v := range m.Pattern.GetVariables() {
		if v.Name == "" {
			continue
		}
		isNumber := v.Type == patternv1.Type_TYPE_NUMBER
		if field == len(places) {
			places = append(places, t.place(column{v.Name, true, isNumber}))
			t.places[m.Pattern] = places
		}
		switch value := m.Fields[field]; {
		case isNumber && value == "-": // as access logs write a missing size
		case isNumber && !isNumeral(value):
			t.set(t.place(column{v.Name, true, false}), textCell(value))
		case isNumber && t.padded == "" && len(value) > 1 && value[0] == '0' && value[1] != '.':
			t.padded = value + " in the field " + v.Name
			t.set(places[field], value)
		case v.Type == patternv1.Type_TYPE_TIME:
			t.set(places[field], t.timeCell(value))
		default:
			t.set(places[field], textCell(value))
		}
		field++
	}
}

// timeLayouts are the forms of time that name their year and cannot be misread.
// Package time takes a fraction after the seconds of each.
var timeLayouts = []struct{ read, zone string }{
	{time.DateTime, ""}, {"2006-01-02T15:04:05", ""}, {"2006/01/02 15:04:05", ""}, {time.ANSIC, ""}, {"2 Jan 2006 15:04:05", ""},
	{time.RFC3339, "-07:00"}, {"2006-01-02T15:04:05-0700", "-07:00"}, {"2006-01-02 15:04:05 -0700", "-07:00"},
	{"2006-01-02 15:04:05 UTC", "-07:00"}, {"02/Jan/2006:15:04:05 -0700", "-07:00"},
}

// timeCell writes a time as ISO 8601 has it, if it can.
func (t *table) timeCell(value string) string {
	for i := range timeLayouts {
		layout := (t.layout + i) % len(timeLayouts)
		if parsed, err := time.Parse(timeLayouts[layout].read, value); err == nil {
			t.layout = layout
			seconds := time.DateTime + ".000000"
			if !strings.ContainsAny(value, ".,") {
				seconds = time.DateTime
			} else if parsed.Nanosecond()%1000 != 0 {
				seconds += "000"
			}
			return parsed.Format(seconds + timeLayouts[layout].zone)
		}
	}
	return textCell(value)
}

func isNumeral(text string) bool {
	digits := strings.TrimLeft(text, "+-")
	return len(text)-len(digits) <= 1 && strings.Trim(digits, ".") != "" && strings.Trim(digits, "0123456789.") == "" && strings.Count(digits, ".") <= 1
}

// formula matches what a spreadsheet would run, with any apostrophes before it.
var formula = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^'*[-=+@\t\r].`) })

// textCell puts an apostrophe before what a spreadsheet would run, and escapes bytes that are not text.
func textCell(value string) string {
	if !utf8.ValidString(value) || strings.IndexByte(value, 0) >= 0 {
		value = safe.Line(value)
	}
	if value != "" && strings.IndexByte("'-=+@\t\r", value[0]) >= 0 && !isNumeral(value) && formula().MatchString(strings.ReplaceAll(value, "\n", " ")) {
		return "'" + value
	}
	return value
}

// appendRow appends cells as CSV, without a line end.
func appendRow(row []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			row = append(row, ',')
		}
		if cell == "" || !strings.ContainsAny(cell, ",;\"\t\r\n") {
			row = append(row, cell...)
		} else {
			row = append(append(append(row, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
		}
	}
	return row
}
