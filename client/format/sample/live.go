package sample

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// Event is a row of an event table.
type Event struct {
	Trace, Symbol string
	Line          int
	// Time is in seconds, if Timed. Numbers too large for seconds since 1970 are
	// taken for milliseconds, microseconds or nanoseconds.
	Time  float64
	Timed bool
}

func (t *eventTable) passOn(line int, id, cell string) error {
	e := Event{Trace: id, Symbol: cell, Line: line}
	err := t.order.takeTime(&e)
	if cell == "" || cell[0] == '"' || !isASCII([]byte(cell)) || !isASCII([]byte(id)) {
		e.Symbol = eventName(cell)
		err = cmp.Or(err, checkName("symbol", []byte(e.Symbol)), checkName("trace", []byte(id)))
	}
	if err != nil {
		return t.r.at(line, err)
	}
	return t.r.Events(e)
}

// takeTime gives an event the time of the row that was added last, and forgets the row.
func (o *order) takeTime(e *Event) error {
	const tooLate = 1e11 // as seconds, the year 5138
	o.rows = 0
	for _, c := range o.columns {
		// A step counts the events of one trace, and so is no clock.
		if c.role <= tieRole && c.started && (c.chosen || !c.counts) {
			switch {
			case e.Timed:
				return errors.New("there are several columns of times: name one with --time-column, which may be none")
			case len(c.readings) != 1 || c.readings[0].values[0] == noInstant:
				return fmt.Errorf("the time in the column %s is missing, ambiguous or of an unknown form: "+
					"give its form with --time-format, or use --time-column none", text.Quote(c.name))
			}
			value := c.readings[0].values[0]
			e.Time, e.Timed = float64(value.whole)+value.fraction, true
			for math.Abs(e.Time) >= tooLate {
				e.Time /= 1000
			}
		}
		for _, r := range c.readings {
			r.values = r.values[:0]
		}
	}
	return nil
}
