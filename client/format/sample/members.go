package sample

// Decoding each line into a map would take many times as long as learning from
// it. So the usual line, a flat object, is checked and cut in one pass here.
// Any other goes to package json.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/conjecture-lab/conjecture/client/format/text"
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
	otherValue
)

func (v value) scalar() ([]byte, error) {
	if v.kind != stringValue && v.kind != bareValue {
		return nil, fmt.Errorf("expected a string, a number or a Boolean, found %s", text.Quote(v.text))
	}
	return v.text, nil
}

type member struct {
	name []byte
	value
}

// object holds the members of one line. Its memory is used again for the next.
type object struct {
	members   []member
	items     [][]byte
	escapes   bool              // the line has a backslash
	unescaped map[string][]byte // the texts of strings with escapes, by how they are written
}

// parse reports whether a trimmed line is an object.
func (o *object) parse(line []byte) bool {
	if o.parseFlat(line) {
		return true
	}
	o.members = o.members[:0]
	return o.parseAny(line)
}

func (o *object) parseAny(line []byte) bool {
	var fields map[string]json.RawMessage
	if line[0] != '{' || json.Unmarshal(line, &fields) != nil {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		o.members = append(o.members, member{[]byte(name), decode(fields[name])})
	}
	return true
}

// decode reads a valid value.
func decode(raw json.RawMessage) value {
	var decoded string
	var elements []json.RawMessage
	switch {
	case raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0: // keeps what is not UTF-8, to be reported
		return value{kind: stringValue, text: raw[1 : len(raw)-1]}
	case raw[0] == '"' && json.Unmarshal(raw, &decoded) == nil:
		return value{kind: stringValue, text: []byte(decoded)}
	case raw[0] == '{' || raw[0] == 'n':
		return value{kind: otherValue, text: raw}
	case raw[0] != '[' || json.Unmarshal(raw, &elements) != nil:
		return value{kind: bareValue, text: raw}
	}
	list := value{kind: listValue, text: raw}
	for _, element := range elements {
		if element[0] == '[' || element[0] == '{' || element[0] == 'n' {
			return value{kind: otherValue, text: raw}
		}
		list.items = append(list.items, decode(element).text)
	}
	return list
}

// parseFlat gives up on anything but scalars and lists of them.
func (o *object) parseFlat(s []byte) bool {
	o.members, o.items, o.escapes = o.members[:0], o.items[:0], bytes.IndexByte(s, '\\') >= 0
	for separator := byte('{'); len(s) > 0 && s[0] == separator; separator = ',' {
		name, kind, rest := o.flatScalar(trimLeft(s[1:]))
		if kind != stringValue || len(rest) == 0 || rest[0] != ':' {
			return false
		}
		m := member{name: name}
		rest = trimLeft(rest[1:])
		if len(rest) > 0 && rest[0] == '[' {
			m.value, s = o.flatList(rest)
		} else {
			m.text, m.kind, s = o.flatScalar(rest)
		}
		if m.kind == missing {
			return false
		}
		o.members = append(o.members, m)
	}
	return len(o.members) > 0 && string(s) == "}"
}

func (o *object) flatList(list []byte) (v value, rest []byte) {
	first := len(o.items)
	for rest = trimLeft(list[1:]); len(rest) > 0 && (rest[0] != ']' || len(o.items) > first); rest = trimLeft(rest[1:]) {
		item, kind, after := o.flatScalar(o.plainStrings(rest))
		rest = after
		if kind == missing {
			return value{}, nil
		}
		o.items = append(o.items, item)
		if len(rest) == 0 || rest[0] != ',' {
			if len(rest) == 0 || rest[0] != ']' {
				return value{}, nil
			}
			break
		}
	}
	if len(rest) == 0 {
		return value{}, nil
	}
	return value{listValue, list[:len(list)-len(rest)+1], o.items[first:]}, trimLeft(rest[1:])
}

// plainStrings takes the bulk of a list: the strings without escapes that a comma follows.
func (o *object) plainStrings(s []byte) (rest []byte) {
	items, at := o.items, 0
	for at < len(s) && s[at] == '"' {
		end := at + 1 + bytes.IndexByte(s[at+1:], '"')
		if end+2 >= len(s) || s[end+1] != ',' || end == at || o.escapes && bytes.IndexByte(s[at:end], '\\') >= 0 {
			break
		}
		items = append(items, s[at+1:end])
		at = end + 2
		if s[at] == ' ' {
			at++
		}
	}
	o.items = items
	return trimLeft(s[at:])
}

// flatScalar cuts a string, a natural number or a Boolean, and the spaces after it, off s.
func (o *object) flatScalar(s []byte) (text []byte, kind valueKind, rest []byte) {
	if len(s) > 0 && s[0] == '"' {
		end := 1 + bytes.IndexByte(s[1:], '"')
		switch {
		case end == 0:
			return nil, missing, nil
		case o.escapes && bytes.IndexByte(s[:end], '\\') >= 0:
			return o.escapedString(s)
		}
		return s[1:end], stringValue, trimLeft(s[end+1:])
	}
	end := 0
	for end < len(s) && '0' <= s[end] && s[end] <= '9' {
		end++
	}
	switch {
	case bytes.HasPrefix(s, []byte("true")):
		end = len("true")
	case bytes.HasPrefix(s, []byte("false")):
		end = len("false")
	case end == 0 || end > 1 && s[0] == '0':
		return nil, missing, nil
	}
	return s[:end], bareValue, trimLeft(s[end:])
}

// escapedString is flatScalar for a string with an escape. Names recur, so each
// is decoded once.
func (o *object) escapedString(s []byte) (text []byte, kind valueKind, rest []byte) {
	const remembered, longestRemembered = 10_000, 256
	literal, rest := cutLiteral(s)
	text, known := o.unescaped[string(literal)]
	if !known {
		var decoded string
		if json.Unmarshal(literal, &decoded) != nil {
			return nil, missing, nil
		}
		if o.unescaped == nil {
			o.unescaped = map[string][]byte{}
		}
		text = []byte(decoded)
		if len(o.unescaped) < remembered && len(literal) <= longestRemembered {
			o.unescaped[string(literal)] = text
		}
	}
	return text, stringValue, trimLeft(rest)
}
