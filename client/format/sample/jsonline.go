package sample

// Decoding each line with encoding/json would take many times as long as learning
// from it, and would make one symbol of all names that are not Unicode. So a line
// is checked and cut in one pass here. A string may hold a raw tab.

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// value is a JSON value, as far as a sample needs it.
type value struct {
	kind  valueKind
	text  []byte   // a string's text, or anything else as it is written
	items [][]byte // the texts of a list's scalars
}

type valueKind int

const (
	missing     valueKind = iota
	stringValue           // a scalar
	bareValue             // a scalar: a number or a Boolean
	listValue             // of scalars
	otherValue            // null, an object, or a list of anything else
)

var (
	errNotJSON   = errors.New("it is not JSON")
	errSurrogate = errors.New("an escape such as \\udc80 is half of a character: write the text as Unicode")

	jsonLiteral = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(null|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)$`) })
)

// jsonLine holds one line. Its memory is used again for the next.
type jsonLine struct {
	value
	names   [][]byte // of the line's own members, if it is an object
	members []value

	items     [][]byte
	unescaped []byte
	rest      []byte // nil after a fault
	err       error
}

// parse reads a trimmed line.
func (j *jsonLine) parse(line []byte) error {
	*j = jsonLine{names: j.names[:0], members: j.members[:0], items: j.items[:0], unescaped: j.unescaped[:0], rest: line}
	j.value = j.next(0)
	if len(j.rest) > 0 {
		j.fail(errNotJSON)
	}
	return j.err
}

func (j *jsonLine) fail(err error) {
	if j.err == nil {
		j.err = err
	}
	j.rest = nil
}

// skip passes over a mark and the spaces after it, if it comes next.
func (j *jsonLine) skip(mark byte) bool {
	if len(j.rest) == 0 || j.rest[0] != mark {
		return false
	}
	j.rest = trimLeft(j.rest[1:])
	return true
}

// more reports whether a list or an object has a further element.
func (j *jsonLine) more(first bool, end byte) bool {
	if j.skip(end) {
		return false
	}
	if !first && !j.skip(',') {
		j.fail(errNotJSON)
	}
	return j.err == nil
}

// next reads a value and the spaces after it.
func (j *jsonLine) next(depth int) (v value) {
	const maxDepth = 1000
	start := j.rest
	switch {
	case len(start) == 0 || depth > maxDepth:
		j.fail(errNotJSON)
	case start[0] == '"':
		return value{kind: stringValue, text: j.string()}
	case j.skip('['):
		v = j.list(depth)
	case j.skip('{'):
		v.kind = otherValue
		j.object(depth)
	default:
		v.kind = j.literal()
	}
	v.text = trim(start[:len(start)-len(j.rest)])
	return v
}

func (j *jsonLine) list(depth int) value {
	kind, from := listValue, len(j.items)
	for first := true; j.more(first, ']'); first = false {
		j.plainStrings()
		item := j.next(depth + 1)
		if item.kind > bareValue {
			kind = otherValue
		}
		j.items = append(j.items, item.text)
	}
	return value{kind: kind, items: j.items[from:]}
}

// plainStrings takes the bulk of a list: the strings without escapes that a comma follows.
func (j *jsonLine) plainStrings() {
	s, items := j.rest, j.items
	for len(s) > 0 && s[0] == '"' {
		end := stringEnd(s, 1)
		if end+1 >= len(s) || s[end] != '"' || s[end+1] != ',' {
			break
		}
		items = append(items, s[1:end])
		s = trimLeft(s[end+2:])
	}
	j.rest, j.items = s, items
}

func (j *jsonLine) object(depth int) {
	for first := true; j.more(first, '}'); first = false {
		name := j.next(depth + 1)
		if name.kind != stringValue || !j.skip(':') {
			j.fail(errNotJSON)
		}
		member := j.next(depth + 1)
		if depth == 0 {
			j.names = append(j.names, name.text)
			j.members = append(j.members, member)
		}
	}
}

func (j *jsonLine) literal() valueKind {
	end, digits := 0, 0
	for ; end < len(j.rest) && j.rest[end] != ',' && j.rest[end] != ']' && j.rest[end] != '}' && !isSpace(j.rest[end]); end++ {
		if j.rest[end]-'0' <= 9 {
			digits++
		}
	}
	s := j.rest[:end]
	j.rest = trimLeft(j.rest[end:])
	natural := digits == end && (end == 1 || end > 1 && s[0] != '0')
	if !natural && string(s) != "true" && string(s) != "false" && !jsonLiteral().Match(s) {
		j.fail(errNotJSON)
	}
	if string(s) == "null" {
		return otherValue
	}
	return bareValue
}

// stringEnd returns the place of the next quote or backslash, or else len(s).
func stringEnd(s []byte, at int) int {
	for at < len(s) && s[at] != '"' && s[at] != '\\' {
		at++
	}
	return at
}

func (j *jsonLine) string() []byte {
	s, from := j.rest[1:], len(j.unescaped)
	for j.err == nil {
		end := stringEnd(s, 0)
		if end == len(s) {
			j.fail(errNotJSON)
			break
		}
		if s[end] == '"' && len(j.unescaped) == from {
			j.rest = trimLeft(s[end+1:])
			return s[:end]
		}
		j.unescaped = append(j.unescaped, s[:end]...)
		if s[end] == '"' {
			j.rest = trimLeft(s[end+1:])
			break
		}
		var r rune
		r, s = unescape(s[end:])
		if utf16.IsSurrogate(r) {
			var low rune
			low, s = unescape(s)
			r = utf16.DecodeRune(r, low)
			if r == utf8.RuneError {
				j.fail(errSurrogate)
			}
		}
		if r < 0 {
			j.fail(errNotJSON)
		}
		j.unescaped = utf8.AppendRune(j.unescaped, r)
	}
	return j.unescaped[from:]
}

// unescape cuts an escape off s. It returns -1 if there is none.
func unescape(s []byte) (r rune, rest []byte) {
	if len(s) >= 6 && string(s[:2]) == `\u` {
		if code, err := strconv.ParseUint(string(s[2:6]), 16, 16); err == nil {
			return rune(code), s[6:]
		}
	}
	if len(s) >= 2 && s[0] == '\\' {
		if i := bytes.IndexByte([]byte(`"\/bfnrt`), s[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), s[2:]
		}
	}
	return -1, nil
}
