// The leading fields of a line, which may be its header.

package miner

import (
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// The roles that rules give to fields. They are the names of their variables.
const (
	otherRole   = "field"
	timeRole    = "time"
	levelRole   = "level"
	hostRole    = "host"
	processRole = "process"
	pidRole     = "pid"
	threadRole  = "thread"
	loggerRole  = "logger"
)

// field is a word, a time or a bracketed text among the first of a line.
type field struct {
	span
	// typ is Time, CompactTime, Level, Number, Word, or Text for what brackets hold.
	typ       pattern.Type
	role      string
	bracketed bool
	isTime    bool // also of a number of seconds
	next      int  // where the separator after it ends
}

// mostFields bounds a header.
const mostFields = 16

// head is the beginning of an exemplar, as far as it has been cut into fields.
type head struct {
	*exemplar
	fields  []field
	ended   bool // no further field can be cut
	isWhole bool // a form has said that the message follows
	read    int  // how many fields are known to be header
	closed  bool // the last of those ends as a header does, with a colon or a dash
}

// field returns the i-th field, or one without a type if there is none.
func (h *head) field(i int) *field {
	for len(h.fields) <= i && !h.ended {
		h.cut()
	}
	if i < 0 || i >= len(h.fields) {
		return new(field)
	}
	return &h.fields[i]
}

func (h *head) text(i int) string {
	f := h.field(i)
	return h.line[f.start:f.end]
}

// separator returns what lies between a field and the next.
func (h *head) separator(i int) string {
	f := h.field(i)
	return h.line[f.end:f.next]
}

func (h *head) has(role string) bool { return h.holder(role) >= 0 }

func (h *head) is(i int, r english.Role) bool { return english.RoleOf(h.text(i))&r != 0 }

// cut appends the next field.
func (h *head) cut() {
	line := h.line[:min(len(h.line), longestValue)]
	at := pattern.PaddingEnd(h.line, 0)
	anchored := false
	for _, f := range h.fields {
		at = f.next
		anchored = anchored || f.isTime || f.typ == pattern.Level
	}
	if at >= len(line) || len(h.fields) >= mostFields {
		h.ended = true
		return
	}
	f := fieldAt(line, at)
	if line[at] == '[' || line[at] == '(' && anchored {
		f = bracketedAt(line, at)
	} else if len(h.fields) == 0 && strings.IndexByte("IWEF", line[at]) >= 0 && timeEnd(line, at+1) > 0 {
		f = field{span: span{at, at + 1}, typ: pattern.Level} // as in E0301 10:00:01
	}
	if f.typ == 0 {
		h.ended = true
		return
	}
	f.next = f.end
	if closing := pattern.PaddingEnd(line, f.end); f.bracketed && closing < len(line) && strings.IndexByte("])", line[closing]) >= 0 {
		f.next = closing + 1
	}
	f.next = separatorEnd(line, f.next, anchored || f.isTime)
	h.fields = append(h.fields, f)
}

// fieldAt cuts the field that starts at an offset, or one without a type.
func fieldAt(line string, at int) field {
	isWhole := func(end int) bool {
		return end == len(line) || end > at && strings.IndexByte(" \t\x1b[]|,:", line[end]) >= 0
	}
	if end := timeEnd(line, at); isWhole(end) {
		return field{span: span{at, end}, typ: pattern.Time, isTime: true}
	}
	if end := pattern.CompactTime.End(line, at); isWhole(end) && isCompactTime(line[at:end]) {
		return field{span: span{at, end}, typ: pattern.CompactTime, isTime: true}
	}
	word := span{at, pattern.Word.End(line, at)}
	level := pattern.Level.End(line, at)
	switch {
	case word.end < 0:
		return field{}
	case level == word.end || level > at+1 && level < word.end && line[level] == ':':
		return field{span: span{at, level}, typ: pattern.Level}
	case pattern.Number.End(line, at) == word.end:
		return field{span: word, typ: pattern.Number, isTime: isEpoch(line[at:word.end])}
	}
	return field{span: word, typ: pattern.Word}
}

func isCompactTime(text string) bool {
	date, _ := skip(text, 0, digit)
	clock, _ := skip(text, date+1, digit)
	return (date == len("060102") || date == len("20060102")) && clock-date-1 == len("150405")
}

// isEpoch reports whether a number is seconds or milliseconds since 1970, of a time from 2001 to 2033.
func isEpoch(text string) bool {
	whole, _ := skip(text, 0, digit)
	return text[0] == '1' && (whole == 10 || whole == 13)
}

// bracketedAt cuts what a bracket holds, or only the time with which that begins.
func bracketedAt(line string, opening int) field {
	start := pattern.PaddingEnd(line, opening+1)
	end, closer := start, closers[line[opening:opening+1]][0]
	for depth := 1; end < len(line); end++ {
		switch line[end] {
		case line[opening]:
			depth++
		case closer:
			depth--
		}
		if depth == 0 {
			break
		}
	}
	if end == len(line) {
		return field{}
	}
	f := fieldAt(line[:end], start)
	if start == end || !f.isTime && (f.typ == 0 || f.typ == pattern.Word || pattern.PaddingEnd(line, f.end) < end) {
		f = field{span: span{start, end}, typ: pattern.Text}
	}
	// Seconds since a machine's start.
	f.isTime = f.isTime || f.typ == pattern.Number && f.end-strings.LastIndexByte(line[:f.end], '.') == len(".000000")
	f.bracketed = true
	return f
}

// separatorEnd returns the end of the padding and the marks that follow a field.
// A dash is one of those only after a time or a level: earlier it is a missing value.
func separatorEnd(line string, start int, dashes bool) int {
	for at := start; ; {
		at = pattern.PaddingEnd(line, at)
		end := at
		for end < len(line) && (strings.IndexByte("]|,:", line[end]) >= 0 || dashes && at > start && line[end] == '-') {
			end++
		}
		standsAlone := end == len(line) || pattern.PaddingEnd(line, end) > end
		if end == at || at > start && !standsAlone && line[end-1] != '|' {
			return at
		}
		at = end
	}
}
