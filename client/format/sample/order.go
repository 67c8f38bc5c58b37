package sample

// The events of a trace are ordered by every column of times, and then by their
// rows. What might order them otherwise is not guessed at: it stops the reading.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// role is what a column means for the order of events, the strongest first.
type role int

const (
	timeRole     role = iota // orders them, and must agree with every other such column
	tieRole                  // orders those that have the same time
	doubtfulRole             // must not contradict the order of those that have the same time
	counterRole              // doubtful if its numbers count the events, and else of no account
	noRole
)

var (
	// Numbers in a column with such a name are times.
	timeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(step|seq|t|time|date|datetime|@?ts|.*stamp)$`) })
	// With such a name they may be times, or else durations.
	vagueName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`time|date|stamp|epoch|edat$|^(at|when)$`) })
	// With such a name they may be parts of a time, or say the order outright.
	orderName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(year|month|week|day|hour|minute|second|sec|tick)s?$|elapsed|^(event|step|sort)?(order|sequence)(no|nr|number)?$`)
	})
	// Seconds since 1970 and their fractions, a date of digits alone, or a spreadsheet's days since 1900.
	largeNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(1\d{9}|(19|20)\d\d[01]\d[0-3]\d|4\d{4}[.,]\d|1[.,]\d+[eE]\+(09|1\d))`)
	})
	// 1.2.10 may be a date or a version.
	versionLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d\.\d\d?|\d\d\.\d)\.\d\d$`) })
	// Anything that a person would take for a date or a time of day.
	timeLike = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\d:\d\d|\b(19|20)\d\d[-/.年]\d|\d[-/. ](19|20)\d\d\b|^\d\d?[-. ]*` + month + `|^` + month + `[-. ]+\d`)
	})
)

const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`

func namesTime(name string) bool {
	return timeName().MatchString(text.Key(name)) || vagueName().MatchString(text.Key(name))
}

// timeColumn is a column that could order events.
type timeColumn struct {
	index    int
	name     string
	role     role
	chosen   bool       // by a flag
	clock    bool       // it holds times of day
	counts   bool       // its name says that it numbers events
	started  bool       // it has had a value
	readings []*reading // those that fit all its values
	odd      string     // the value that the last reading did not fit
}

// reading is one way to read a column.
type reading struct {
	*timeColumn
	parse  parser
	values []instant // by row
}

type order struct {
	columns []*timeColumn
	format  string
	fitted  bool // some column has times of that format
	rows    int
}

func newOrder(l layout, flag, format string) (order, error) {
	o := order{format: format}
	if flag == "" {
		for _, column := range l.unused() {
			o.columns = append(o.columns, &timeColumn{index: column, name: l.header.Cell(column)})
		}
	}
	if flag == "" || flag == "none" {
		return o, nil
	}
	for i, name := range strings.Split(flag, ",") {
		column, numbered := text.ColumnNumber(name)
		if !numbered {
			column = l.header.Find(name)
		}
		if column == absent || column >= len(l.header.Cells) {
			return o, fmt.Errorf("there is no column %s for --time-column (%v)", text.Quote(name), l.header)
		}
		o.columns = append(o.columns, &timeColumn{index: column, name: name, chosen: true, role: min(role(i), tieRole)})
	}
	return o, nil
}

// start finds out from its first value what a column holds.
func (o *order) start(c *timeColumn, cell string) {
	name := text.Key(c.name)
	named := timeName().MatchString(name)
	vague := vagueName().MatchString(name)
	fits := func(parse parser) bool {
		_, ok := parse(cell)
		if ok {
			c.readings = append(c.readings, &reading{c, parse, slices.Repeat([]instant{noInstant}, o.rows)})
		}
		return ok
	}
	large := largeNumber().MatchString(cell)
	role := timeRole
	switch {
	case o.format != "" && fits(formatParser(o.format)):
		o.fitted = true
	case fits(parseNumber):
		switch {
		case named || vague && large:
		case vague || large || orderName().MatchString(name):
			role = doubtfulRole
		default:
			role = counterRole
		}
	case fits(layoutParser(slices.Clone(clockLayouts[:4]))):
		c.clock = true
		role = doubtfulRole // a duration looks the same, and a trace may pass midnight
	default:
		for _, date := range dateLayouts {
			fits(dateParser(date))
		}
		for _, date := range yearFirstLayouts {
			fits(withinAYear(dateParser(date)))
		}
		couldBeTime := named || vague || large || timeLike().MatchString(cell[:min(len(cell), 24)])
		if len(c.readings) == 0 && !couldBeTime || len(cell) > 64 {
			role = noRole
		} else if !named && !vague && versionLike().MatchString(cell) {
			role = doubtfulRole
		}
	}
	c.started = true
	c.counts = name == "step" || name == "seq"
	if !c.chosen {
		c.role = role
	}
}

func (o *order) add(row text.Row) error {
	for _, c := range o.columns {
		if c.role == noRole {
			continue
		}
		cell := row.Cell(c.index)
		blank := !strings.ContainsFunc(cell, func(r rune) bool { return '0' <= r && r <= '9' }) // or NULL, or NaN
		if !blank && !c.started {
			o.start(c, cell)
		}
		c.readings = slices.DeleteFunc(c.readings, func(r *reading) bool {
			value, ok := noInstant, blank
			if !blank {
				value, ok = r.parse(cell)
			}
			r.values = append(r.values, value)
			return !ok
		})
		if len(c.readings) == 0 && !blank && c.odd == "" {
			c.odd = strings.Clone(cell)
		}
		if c.chosen && (c.odd != "" || blank) {
			return fmt.Errorf("cannot read the time %s: give its form with --time-format, as in '%%d/%%m/%%Y %%H:%%M'", text.Quote(cell))
		}
	}
	o.rows++
	return nil
}

// check reports a format that no column has.
func (o *order) check() error {
	if o.format != "" && o.rows > 0 && !o.fitted {
		return errors.New("no column has times of the form that --time-format gives")
	}
	return nil
}

// readings settles the roles that depend on the whole table, and lists all
// readings by role. It also returns a column of times that none fits.
func (o *order) readings(traces [][]int32) (all []*reading, unreadable *timeColumn) {
	dated := slices.ContainsFunc(o.columns, func(c *timeColumn) bool { return c.role == timeRole && len(c.readings) > 0 })
	for _, c := range o.columns {
		switch {
		case c.role == noRole || !c.started || c.role == counterRole && (c.odd != "" || !counts(c.readings[0].values, traces)):
			continue
		case c.odd != "":
			unreadable = c
		case slices.ContainsFunc(traces, c.readings[0].hasGap):
			c.role = doubtfulRole
		case c.clock && dated && timeName().MatchString(text.Key(c.name)) && !c.chosen:
			c.role = tieRole
		}
		all = append(all, c.readings...)
	}
	slices.SortStableFunc(all, func(a, b *reading) int { return int(a.role - b.role) })
	return all, unreadable
}

// hasGap reports whether an event that has to be ordered lacks a value.
func (r *reading) hasGap(rows []int32) bool {
	return len(rows) > 1 && slices.ContainsFunc(rows, func(row int32) bool { return r.values[row] == noInstant })
}

// counts reports whether numbers run without a gap in each trace, or else fall
// in each, and too often for chance.
func counts(values []instant, traces [][]int32) bool {
	const noAccident = 4
	falls := countFalls(traces, func(a, b int32) int { return values[a].compare(values[b]) })
	return falls >= noAccident || !slices.ContainsFunc(traces, func(rows []int32) bool {
		least, most := values[rows[0]].whole, values[rows[0]].whole
		for _, row := range rows {
			least = min(least, values[row].whole)
			most = max(most, values[row].whole)
		}
		return most-least+1 != int64(len(rows))
	})
}

// sort puts the rows of each trace in order, or returns a trace whose order is unclear.
func (o *order) sort(traces [][]int32, events []event) (trace int, err error) {
	readings, unreadable := o.readings(traces)
	if len(readings) == 0 && unreadable == nil {
		return 0, nil
	}
	compare := func(a, b int32) int {
		for _, r := range readings {
			if c := r.values[a].compare(r.values[b]); c != 0 && r.role <= tieRole {
				return c
			}
		}
		return 0
	}
	newestFirst := countFalls(traces, compare) > 0
	for i, rows := range traces {
		if newestFirst {
			slices.Reverse(rows)
		}
		slices.SortStableFunc(rows, compare)
		for _, r := range readings {
			if err := r.check(rows, compare); err != nil {
				return i, err
			}
		}
		for j := 1; j < len(rows) && (unreadable != nil || newestFirst && !o.columns[0].chosen); j++ {
			if compare(rows[j-1], rows[j]) != 0 || events[rows[j-1]] == events[rows[j]] {
				continue
			}
			if unreadable != nil {
				return i, fmt.Errorf("cannot read the time %s in the column %s: give its form with --time-format, as in '%%d/%%m/%%Y %%H:%%M', %s",
					text.Quote(unreadable.odd), text.Quote(unreadable.name), "or another column with --time-column, which may be none")
			}
			return i, fmt.Errorf("the newest events come first, and two have the same time: use --time-column %s to take the lower row first",
				text.Quote(readings[0].name))
		}
	}
	return 0, nil
}

// countFalls counts the steps that go backwards, or returns 0 if any goes forwards.
func countFalls(traces [][]int32, compare func(a, b int32) int) (falls int) {
	for _, rows := range traces {
		for j := 1; j < len(rows); j++ {
			c := compare(rows[j-1], rows[j])
			if c < 0 {
				return 0
			}
			falls += c
		}
	}
	return falls
}

// check reports whether a reading contradicts the order of a trace's rows.
func (r *reading) check(rows []int32, compare func(a, b int32) int) error {
	last := int32(absent)
	for _, row := range rows {
		if r.values[row] == noInstant {
			continue
		}
		falls := last != absent && r.values[last].compare(r.values[row]) > 0
		switch {
		case falls && r.role == timeRole && r != r.readings[0]:
			return fmt.Errorf("the order depends on whether days or months come first, or years, in the column %s: say which with --time-format, as in '%%d/%%m/%%Y %%H:%%M'",
				text.Quote(r.name))
		case falls && (r.role == timeRole || compare(last, row) == 0):
			return fmt.Errorf("the column %s would put the events in another order: name the column that orders them with --time-column, "+
				"or keep the order of the rows with --time-column none", text.Quote(r.name))
		}
		last = row
	}
	return nil
}
