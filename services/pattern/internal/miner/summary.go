// A summary says of a skeleton's lines how many there were, which of them sorts
// first, and which slots always held the same. Adding a line is a join in a
// lattice, so order is lost.

package miner

import (
	"math/bits"
	"strings"
)

// A witness is a line that stands for all lines of a summary: it has a mark for
// each slot that varies. No learned constant holds a mark or part of one, so a
// learned pattern that matches the witness matches all those lines. Text that
// happens to hold a mark is merely taken to vary.
const (
	numberMark = "907856341"                       // for digits
	codeMark   = "3418" + privateUse + "56907"     // for letters and digits
	lineMark   = "3418\x1b" + privateUse + "56907" // for anything: no type takes an escape
	// privateUse is a character that only the types which take any word take.
	privateUse = "\U0010fdfd"
)

func hasMark(text string) bool {
	return len(text) >= len(numberMark) && (strings.Contains(text, numberMark) || strings.Contains(text, privateUse))
}

const (
	notPinned = -1
	// watchedSlots of a skeleton can be steady. Later ones are taken to vary.
	watchedSlots = 64
)

type summary struct {
	count   uint64
	steady  uint64 // the set of slots that always held the same value
	values  string // of those slots, each ended by a space
	least   string // the line that sorts first
	key     string // the skeleton, then any tag, which starts with a digit above 1
	grain   grain
	pin     int    // the pinned pattern that wins the lines
	changed uint64 // the number of the last change to steady
}

// agrees reports whether a line of the summary's skeleton keeps its steady slots steady.
func (s *summary) agrees(line string, slots []slot) bool {
	values := s.values
	for watched := s.steady; watched != 0; watched &= watched - 1 {
		each := &slots[bits.TrailingZeros64(watched)]
		value := line[each.start:each.end]
		if len(value) >= len(values) || values[len(value)] != ' ' || values[:len(value)] != value {
			return false
		}
		values = values[len(value)+1:]
	}
	return true
}

// widen makes the steady slots true of one more line.
func (s *summary) widen(line string, slots []slot, first bool) {
	var steady uint64
	values := make([]byte, 0, 512) // on the stack, unless it grows
	old := s.values
	for i, each := range slots[:min(len(slots), watchedSlots)] {
		value := line[each.start:each.end]
		same := first && s.grain != everything && !hasMark(value)
		if s.steady>>i&1 != 0 {
			var was string
			was, old, _ = strings.Cut(old, " ")
			same = value == was
		}
		if same {
			steady |= 1 << i
			values = append(append(values, value...), ' ')
		}
	}
	s.steady = steady
	s.values = string(values)
}

// bytes estimates the memory that a summary and its place in the tables take.
func (s *summary) bytes() int64 {
	const fixed = 160
	return int64(fixed + len(s.key) + len(s.values) + len(s.least))
}

// exemplar is a summary as learning reads it.
type exemplar struct {
	line    string // a real one
	varying []slot // in line
	witness string
	count   uint64
	pin     int
	grain   grain
}

func (s *summary) exemplar(scratch *skeleton) exemplar {
	scratch.readAt(s.least, s.grain)
	out := exemplar{line: s.least, count: s.count, pin: s.pin, grain: s.grain}
	for i, each := range scratch.slots {
		if s.steady>>i&1 == 0 {
			out.varying = append(out.varying, each)
		}
	}
	out.witness = out.with(func(each slot) string {
		switch {
		case s.grain == everything:
			return lineMark
		case each.isCode:
			return codeMark
		}
		return numberMark
	})
	return out
}

// with returns the line with other values in the slots that vary.
func (s *exemplar) with(value func(slot) string) string {
	if len(s.varying) == 0 {
		return s.line
	}
	out := make([]byte, 0, len(s.line)+len(s.varying)*len(codeMark))
	done := 0
	for _, each := range s.varying {
		out = append(append(out, s.line[done:each.start]...), value(each)...)
		done = each.end
	}
	return string(append(out, s.line[done:]...))
}

// variant returns a line that differs from the exemplar's in each slot that varies.
// At the finest grain it has the same skeleton.
func (s *exemplar) variant() string {
	return s.with(func(each slot) string {
		value := []byte(s.line[each.start:each.end])
		last := len(value) - 1
		for last > 0 && classes[value[last]]&(digit|hexLetter) == 0 {
			last--
		}
		switch {
		case last < 0:
			return "0"
		case value[last] == '9', value[last]|0x20 == 'f':
			value[last]--
		case classes[value[last]]&(digit|hexLetter) != 0:
			value[last]++
		default:
			return string(value) + "x"
		}
		return string(value)
	})
}
