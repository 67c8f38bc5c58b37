// Membership and the order p ≤ q follow one rule: strip the first and the last
// constant from the ends; for each inner constant, skip the least length of the
// gap before it and take its leftmost occurrence. No choice is ever undone, so
// both take linear time, and neither allocates.

package pattern

import (
	"slices"
	"strings"
)

// Span is the value of a gap, as byte offsets into the text that matched.
type Span struct{ Start, End int }

// Matches reports whether a text is in the pattern's language.
func (p Pattern) Matches(text string) bool {
	return p.match(text, nil) && (p.annotation == nil || !p.annotation.strict || p.cut(text, nil, nil))
}

// Match appends the value of each gap to values, if the text matches. Without
// variables, earlier gaps get the shorter values, and these are the fields too.
// With variables, types decide, and the value of each of Fields is appended next.
func (p Pattern) Match(text string, values []Span) ([]Span, bool) {
	first := len(values)
	fields := first + len(p.gaps)
	end := fields
	if p.annotation != nil {
		end += len(p.annotation.fields)
	}
	values = slices.Grow(values, end-first)[:end]
	if !p.match(text, values[first:fields]) || p.annotation != nil && !p.cut(text, values[first:fields], values[fields:]) {
		return values[:first], false
	}
	return values, true
}

func (p *Pattern) match(text string, values []Span) bool {
	at, ok := p.constants[0].prefix(text)
	if !ok {
		return false
	}
	if len(p.gaps) == 0 {
		start, end := p.unit.next(text, at)
		return start == end
	}
	limit, ok := p.constants[len(p.gaps)].suffix(text)
	if !ok || limit < at {
		return false
	}
	text = text[:limit]
	for i, least := range p.gaps {
		from, lacking := p.unit.skip(text, at, least)
		if lacking > 0 {
			return false
		}
		start, end := limit, limit
		if i+1 < len(p.gaps) {
			start, end = p.constants[i+1].find(text, from)
			if start < 0 {
				return false
			}
		}
		if values != nil {
			values[i] = p.unit.trim(text, Span{at, start})
		}
		at = end
	}
	return true
}

// InstanceOf decides p ≤ q: whether substituting patterns for q's variables
// gives p. Over three or more symbols, that is the inclusion of their languages.
func (p Pattern) InstanceOf(q Pattern) bool {
	if len(p.gaps) == 0 {
		return q.match(p.constants[0].text, nil)
	}
	if len(q.gaps) == 0 || p.symbols < q.symbols {
		return false
	}
	at, starts := q.constants[0].prefix(p.constants[0].text)
	limit, ends := q.constants[len(q.gaps)].suffix(p.constants[len(p.gaps)].text)
	if !starts || !ends {
		return false
	}
	c := cursor{p: &p, at: at, limit: limit}
	for i, least := range q.gaps {
		if !c.skip(least) || i+1 < len(q.gaps) && !c.find(&q.constants[i+1]) {
			return false
		}
	}
	return true
}

// cursor reads a pattern as a text in which a gap weighs its least length.
type cursor struct {
	p     *Pattern
	run   int // the constant being read
	at    int // the offset in it
	limit int // the offset at which the last constant ends
}

func (c *cursor) text() string {
	text := c.p.constants[c.run].text
	if c.run == len(c.p.gaps) {
		return text[:c.limit]
	}
	return text
}

func (c *cursor) skip(n int) bool {
	for {
		c.at, n = c.p.unit.skip(c.text(), c.at, n)
		if n <= 0 {
			return true
		}
		if c.run == len(c.p.gaps) {
			return false
		}
		n -= c.p.gaps[c.run]
		c.run++
		c.at = 0
	}
}

func (c *cursor) find(wanted *constant) bool {
	for ; c.run <= len(c.p.gaps); c.run, c.at = c.run+1, 0 {
		if start, end := wanted.find(c.text(), c.at); start >= 0 {
			c.at = end
			return true
		}
	}
	return false
}

// prefix returns where the constant ends, if a text begins with it.
func (c *constant) prefix(text string) (end int, ok bool) {
	if c.search == nil {
		return len(c.text), strings.HasPrefix(text, c.text)
	}
	for _, symbol := range c.search.symbols {
		var start int
		start, end = c.search.unit.next(text, end)
		if text[start:end] != symbol {
			return 0, false
		}
	}
	return end, true
}

// suffix returns where the constant starts, if a text ends with it.
func (c *constant) suffix(text string) (start int, ok bool) {
	if c.search == nil {
		return len(text) - len(c.text), strings.HasSuffix(text, c.text)
	}
	start = len(text)
	for _, symbol := range slices.Backward(c.search.symbols) {
		var end int
		start, end = c.search.unit.previous(text, start)
		if text[start:end] != symbol {
			return 0, false
		}
	}
	return start, true
}

// find returns the leftmost occurrence of a non-empty constant from an offset on, or -1.
func (c *constant) find(text string, from int) (start, end int) {
	if c.search != nil {
		return c.search.find(text, from)
	}
	i := strings.Index(text[from:], c.text)
	if i < 0 {
		return -1, -1
	}
	return from + i, from + i + len(c.text)
}

// search finds a string of symbols by the method of Knuth, Morris and Pratt.
type search struct {
	unit    Unit
	symbols []string
	borders []int32 // the length of the longest proper border of symbols[:i+1]
}

func newSearch(unit Unit, text string) *search {
	s := &search{unit: unit, symbols: slices.Collect(unit.Symbols(text))}
	s.borders = make([]int32, len(s.symbols))
	for i := 1; i < len(s.symbols); i++ {
		s.borders[i] = s.step(s.borders[i-1], s.symbols[i])
	}
	return s
}

// step extends a partial occurrence by one symbol of the text.
func (s *search) step(matched int32, symbol string) int32 {
	for s.symbols[matched] != symbol {
		if matched == 0 {
			return 0
		}
		matched = s.borders[matched-1]
	}
	return matched + 1
}

func (s *search) find(text string, from int) (start, end int) {
	var matched int32
	for start, end = s.unit.next(text, from); start < end; start, end = s.unit.next(text, end) {
		matched = s.step(matched, text[start:end])
		if int(matched) == len(s.symbols) {
			for range matched - 1 {
				start, _ = s.unit.previous(text, start)
			}
			return start, end
		}
	}
	return -1, -1
}
