package text

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/conjecture-lab/conjecture/client/format/safe"
)

// headRows bounds the search for a header below titles and notes.
const headRows = 100

// Row is a row of a table, and the line on which it starts.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns a cell without the white space around it, or "" if there is none.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return strings.TrimSpace(r.Cells[column])
}

// Width counts the cells up to the last one that is not blank.
func (r Row) Width() int {
	width := len(r.Cells)
	for width > 0 && r.Cell(width-1) == "" {
		width--
	}
	return width
}

// Find returns the column of the earliest of names that the row holds, or -1.
func (r Row) Find(names ...string) int {
	keys := make([]string, len(r.Cells))
	for i, cell := range r.Cells {
		keys[i] = Key(cell)
	}
	for _, name := range names {
		if i := slices.Index(keys, Key(name)); i >= 0 {
			return i
		}
	}
	return -1
}

// SameName reports whether two names of columns are the same, up to letter
// case, spaces, underscores and hyphens.
func SameName(a, b string) bool { return Key(a) == Key(b) }

// Key returns the form of a column's name that SameName compares.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || r == '#' || r == '\ufeff' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// ColumnNumber reads the name of a column that is given by its number, from 1.
func ColumnNumber(name string) (column int, ok bool) {
	n, err := strconv.Atoi(name)
	return n - 1, err == nil && n > 0
}

// Table is CSV with one of the usual delimiters.
type Table struct {
	source    *Source
	Delimiter rune
	// Head is the first rows, without blank ones.
	Head []Row
}

// Tables returns the readings of the source under each usual delimiter, the
// likeliest first: by how many rows it cuts to one width, then the preferred.
func (s *Source) Tables(preferred rune) []*Table {
	var tables []*Table
	for i, delimiter := range []rune{preferred, ',', ';', '\t', '|'} {
		if i == 0 || delimiter != preferred && bytes.ContainsRune(s.Head(), delimiter) {
			t := &Table{source: s, Delimiter: delimiter}
			t.readHead()
			tables = append(tables, t)
		}
	}
	slices.SortStableFunc(tables, func(a, b *Table) int {
		_, x := a.Shape()
		_, y := b.Shape()
		return y - x
	})
	return tables
}

// Shape returns the commonest width above 1 in Head, and how many rows have it.
func (t *Table) Shape() (width, rows int) {
	width = 1
	counts := map[int]int{}
	for _, row := range t.Head {
		if n := len(row.Cells); n > 1 {
			counts[n]++
			if counts[n] >= rows {
				width, rows = n, counts[n]
			}
		}
	}
	return width, rows
}

func (t *Table) readHead() {
	reader := csv.NewReader(bytes.NewReader(t.source.Head()))
	reader.Comma = t.Delimiter
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	for len(t.Head) < headRows {
		cells, err := reader.Read()
		if err != nil {
			return
		}
		line, _ := reader.FieldPos(0)
		if row := (Row{line, cells}); row.Width() > 0 {
			t.Head = append(t.Head, row)
		}
	}
}

// Column passes on the cells of one column, given by its name or its number.
// With a number, the table has no header.
func (s *Source) Column(preferred rune, name string, each Each) error {
	table, header, column, err := s.findColumn(preferred, name)
	if err != nil || table == nil {
		return err
	}
	var cell []byte
	return table.Rows(header, func(row Row) error {
		if column >= len(row.Cells) {
			return s.Errorf(row.Line, "the row ends before column %d", column+1)
		}
		cell = append(cell[:0], row.Cells[column]...)
		return each(row.Line, cell)
	})
}

func (s *Source) findColumn(preferred rune, name string) (table *Table, header Row, column int, err error) {
	tables := s.Tables(preferred)
	if len(tables[0].Head) == 0 {
		return nil, Row{}, 0, nil
	}
	table = tables[0]
	if name == "" {
		return nil, Row{}, 0, s.Errorf(0, "say which column to read with --column (%s), or read whole lines with --format lines", table.Columns())
	}
	width, _ := table.Shape()
	if column, ok := ColumnNumber(name); ok && column < width {
		return table, Row{Cells: make([]string, width)}, column, nil
	}
	for t, row := range Headers(tables) {
		if column := row.Find(name); column >= 0 {
			return t, row, column, nil
		}
	}
	return nil, Row{}, 0, s.Errorf(0, "no column is named %q (%s)", name, table.Columns())
}

// Headers yields the rows that could be a header, with their tables: first
// those of several cells, so that a title does not pass for one.
func Headers(tables []*Table) iter.Seq2[*Table, Row] {
	return func(yield func(*Table, Row) bool) {
		for _, wide := range []bool{true, false} {
			for _, t := range tables {
				for _, row := range t.Head {
					if row.Width() > 1 == wide && !yield(t, row) {
						return
					}
				}
			}
		}
	}
}

// Quote shows a piece of the input in a message.
func Quote[T string | []byte](piece T) string {
	const shown = 40
	return strconv.Quote(safe.Short(string(piece), shown))
}

// Columns lists the cells of the first full row, for a message.
func (t *Table) Columns() string {
	return slices.MaxFunc(t.Head, func(a, b Row) int { return a.Width() - b.Width() }).String()
}

// String lists the row's first cells, for a message.
func (r Row) String() string {
	const shown = 12
	var names []string
	for column := range min(r.Width(), shown) {
		names = append(names, Quote(r.Cell(column)))
	}
	return "line " + strconv.Itoa(r.Line) + " has " + cmp.Or(strings.Join(names, ", "), "none")
}
