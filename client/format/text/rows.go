package text

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format"
)

// maxQuotedBytes bounds a row that runs over several lines, so that one stray
// quote does not take the rest of the file into memory.
const maxQuotedBytes = 8 << 20

const quoteAdvice = `write such a cell in double quotes, with each " doubled, or use --no-quotes if quotes mean nothing in this file`

// Rows passes on each row below the header, or from the first line if the
// header has no line. It skips blank rows and repeats of the header, and refuses
// a row that is wider than the header. In a table of one column, a blank line
// before the last row is an empty cell. A row's cells are reused.
func (t *Table) Rows(header Row, each func(Row) error) error {
	var row Row
	var quoted bytes.Buffer // the lines of a row with quotes
	quotes, blank := 0, 0
	parser := csv.NewReader(&quoted)
	parser.Comma = t.Delimiter
	parser.FieldsPerRecord = -1
	parser.ReuseRecord = true
	parser.TrimLeadingSpace = t.Delimiter != '\t' && t.isSpaced(header)

	err := t.source.Lines(func(line int, text []byte) (err error) {
		switch {
		case line < header.Line: // titles need not be CSV
			return nil
		case quotes == 0 && len(text) == 0:
			blank++
			return nil
		case quotes == 0 && !t.hasQuotes(text):
			row = Row{line, t.split(row.Cells[:0], string(bytes.TrimRight(text, "\r")), parser.TrimLeadingSpace)}
		default:
			if quotes == 0 {
				row.Line = line
			}
			quoted.Write(text)
			quoted.WriteByte('\n')
			quotes += bytes.Count(text, []byte(`"`))
			if quotes%2 == 1 && quoted.Len() > maxQuotedBytes {
				return t.source.Errorf(row.Line, "a quote is not closed within %w of %d MiB: %s", format.ErrLimit, maxQuotedBytes>>20, quoteAdvice)
			}
			if quotes%2 == 1 {
				return nil
			}
			quotes = 0
			row.Cells, err = t.parse(parser)
			if err != nil {
				return t.source.Errorf(row.Line, "%w: %s", err, quoteAdvice)
			}
		}
		for ; blank > 0 && len(header.Cells) == 1 && err == nil; blank-- {
			err = each(Row{row.Line - blank, []string{""}})
		}
		switch width := row.Width(); {
		case err != nil, row.Line == header.Line, width == 0 && len(header.Cells) > 1, header.Line > 0 && repeats(row, header):
			return err
		case width > len(header.Cells):
			return t.source.Errorf(row.Line, "%d cells in a table of %d columns: put a cell that holds %q in double quotes",
				width, len(header.Cells), t.Delimiter)
		}
		return each(row)
	})
	if err == nil && quotes > 0 {
		return t.source.Errorf(row.Line, "a quote is not closed: %s", quoteAdvice)
	}
	return err
}

// hasQuotes reports whether a line needs the rules of CSV. TSV is often written
// with no regard for them, so there only a quote that starts a cell counts.
func (t *Table) hasQuotes(line []byte) bool {
	if t.source.NoQuotes || bytes.IndexByte(line, '"') < 0 {
		return false
	}
	return t.Delimiter != '\t' || line[0] == '"' || bytes.Contains(line, []byte("\t\""))
}

func (t *Table) split(cells []string, line string, trim bool) []string {
	for {
		if trim {
			line = strings.TrimLeft(line, " ")
		}
		end := strings.IndexByte(line, byte(t.Delimiter))
		if end < 0 {
			return append(cells, line)
		}
		cells = append(cells, line[:end])
		line = line[end+1:]
	}
}

func (t *Table) parse(parser *csv.Reader) ([]string, error) {
	cells, err := parser.Read()
	if e, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, e.Err
	}
	swallowsRow := func(cell string) bool { return strings.Contains(cell, "\n") && strings.Contains(cell, "\t") }
	if t.Delimiter == '\t' && slices.ContainsFunc(cells, swallowsRow) {
		return nil, fmt.Errorf(`a cell that starts with " runs on into the next row`)
	}
	return cells, err
}

// isSpaced reports whether the header, or else the first row, has a space after its first delimiter.
func (t *Table) isSpaced(header Row) bool {
	if header.Line == 0 {
		header = t.Head[0]
	}
	return len(header.Cells) > 1 && strings.HasPrefix(header.Cells[1], " ")
}

// repeats recognises the header of a second file that was appended to the first.
// In a table of one column, that could as well be a value.
func repeats(row, header Row) bool {
	last := len(header.Cells) - 1
	return last > 0 && row.Cell(last) == header.Cell(last) && slices.EqualFunc(row.Cells, header.Cells, SameName)
}
