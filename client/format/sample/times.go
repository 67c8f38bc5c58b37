package sample

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
)

// instant is a number in two parts, since a float64 cannot tell nanoseconds
// since 1970 apart. A date counts seconds.
type instant struct {
	whole    int64
	fraction float64
}

var noInstant = instant{whole: math.MinInt64}

func (a instant) compare(b instant) int {
	return cmp.Or(cmp.Compare(a.whole, b.whole), cmp.Compare(a.fraction, b.fraction))
}

func instantOf(t time.Time) instant { return instant{t.Unix(), float64(t.Nanosecond()) / 1e9} }

// A parser reads cells in one way. Where two fit, as for 02/03/2021, both are kept.
type parser func(cell string) (instant, bool)

func parseNumber(cell string) (instant, bool) {
	if whole, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return instant{whole: whole}, true
	}
	number, err := strconv.ParseFloat(cell, 64)
	whole := math.Floor(number)
	return instant{int64(whole), number - whole}, err == nil && math.Abs(number) < math.MaxInt64
}

func formatParser(format string) parser {
	return func(cell string) (instant, bool) {
		t, err := strftime.Parse(format, cell)
		return instantOf(t), err == nil
	}
}

// The usual parts of a time, as layouts of package time. Seconds may have a fraction.
var (
	dateLayouts = strings.Split("2006-1-2|2006/1/2|2006.1.2|20060102|06-1-2|"+
		"2/1/2006|2-1-2006|2.1.2006|2/1/06|2-1-06|2.1.06|1/2/2006|1-2-2006|1.2.2006|1/2/06|1-2-06|"+
		"2-Jan-2006|2-Jan-06|2/Jan/2006|2 Jan 2006|2 January 2006|Jan 2, 2006|January 2, 2006|Mon, 2 Jan 2006", "|")
	// These fit most dates with the day first too, which are far more common.
	yearFirstLayouts = []string{"06/01/02", "06.01.02"}
	clockLayouts     = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "15.04.05", "15.04", "150405"}
	zoneLayouts      = []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"}
)

// dateParser reads one form of date, with any time of day or none.
func dateParser(date string) parser {
	layouts := []string{date}
	if date == dateLayouts[0] {
		layouts = append(layouts, time.RFC3339) // for which package time has a fast path
	}
	for _, between := range []string{"T", " ", ":", ", "} {
		for _, clock := range clockLayouts {
			for _, zone := range zoneLayouts {
				layouts = append(layouts, date+between+clock+zone)
			}
		}
	}
	return layoutParser(layouts)
}

// withinAYear refuses a time that is far from the first one, as days are when they are read as years.
func withinAYear(parse parser) parser {
	const year = 365 * 24 * 60 * 60
	first := noInstant
	return func(cell string) (instant, bool) {
		value, ok := parse(cell)
		if first == noInstant {
			first = value
		}
		return value, ok && max(value.whole-first.whole, first.whole-value.whole) < year
	}
}

// layoutParser tries the layout that fitted last before the others.
func layoutParser(layouts []string) parser {
	return func(cell string) (instant, bool) {
		for i, layout := range layouts {
			if t, err := time.Parse(layout, cell); err == nil {
				layouts[0], layouts[i] = layouts[i], layouts[0]
				return instantOf(t), true
			}
		}
		return noInstant, false
	}
}
