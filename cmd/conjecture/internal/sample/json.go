package sample

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/text"
)

// jsonReader reads JSON Lines. An object's fields are named as the columns of a
// table are, so the protobuf JSON of an Example is one. A bare list is a word.
//
// Package json checks each line and decodes escapes. Cutting a valid line into
// its parts is done here, since decoding into maps takes many times as long.
type jsonReader struct {
	*reader
	roles map[string]role // of the fields' names, as they are written
	parts [][]byte
	entry entry
	// The first line with a label, and the first without.
	labelled, bare int
}

// The purposes of a field.
const (
	wordField = iota
	labelField
	outputField
	otherField
)

// role is what a field's name says. Of two with one purpose, the lower rank wins.
type role struct {
	purpose, rank int
	name, split   string
}

type field struct {
	role
	value []byte
}

func (r *reader) newJSONReader() *jsonReader { return &jsonReader{reader: r, roles: map[string]role{}} }

func (r *jsonReader) line(line int, s []byte) error {
	if s = trim(s); isComment(s) {
		return nil
	}
	e := &r.entry
	*e = entry{line: line, symbols: e.symbols[:0], outputs: e.outputs[:0]}
	if err := r.parse(e, s); err != nil {
		return r.at(line, err)
	}
	if r.acceptor() && r.Labels == FromFile {
		if e.label == unlabelled {
			r.bare = cmp.Or(r.bare, line)
		} else {
			r.labelled = cmp.Or(r.labelled, line)
		}
		if r.labelled > 0 && r.bare > 0 {
			return r.source.Errorf(r.bare, "the label is missing, though line %d has one", r.labelled)
		}
	}
	return r.add(e)
}

func (r *jsonReader) parse(e *entry, s []byte) error {
	switch valid := json.Valid(s); {
	case s[0] == '[' && (!valid || trimLeft(s[1:])[0] == '{'):
		return errors.New("JSON Lines has an object on each line, not one list: convert it with jq -c '.[]'")
	case s[0] == '[':
		return r.parseWord(e, field{value: s})
	case s[0] != '{' || !valid:
		return fmt.Errorf("%s is not a JSON object", text.Quote(s))
	}
	var fields [otherField + 1]field
	r.parts = appendParts(r.parts[:0], s)
	for i := 0; i < len(r.parts); i += 2 {
		role := r.roleOf(r.parts[i])
		if best := &fields[role.purpose]; best.value == nil || role.rank < best.rank {
			*best = field{role, r.parts[i+1]}
		}
	}
	if err := r.checkFields(&fields); err != nil {
		return err
	}
	if word := fields[wordField]; word.value != nil {
		if err := r.parseWord(e, word); err != nil {
			return fmt.Errorf("%s: %w", text.Quote(word.name), err)
		}
	}
	return r.parseLabel(e, fields[labelField], fields[outputField])
}

// checkFields lets a word or a label be left out only if no other field could be it.
func (r *jsonReader) checkFields(fields *[otherField + 1]field) error {
	others := fields[otherField].value != nil
	needsLabel := r.acceptor() && r.Labels == FromFile && fields[labelField].value == nil
	switch {
	case fields[wordField].value == nil && (others || r.Columns.Word != ""):
		return fmt.Errorf("cannot tell which field holds the word (%s): name it with --word-column", r.names())
	case needsLabel && fields[outputField].value != nil:
		return errors.New("the example has outputs and no label: use --machine mealy or --machine moore")
	case needsLabel && (others || r.Columns.Label != ""):
		return fmt.Errorf("cannot tell which field holds the label (%s): "+
			"name it with --label-column, or give the file with --positive if there is none", r.names())
	}
	return nil
}

func (r *jsonReader) roleOf(quoted []byte) role {
	const remembered = 1000
	if role, known := r.roles[string(quoted)]; known {
		return role
	}
	name, _ := scalar(quoted) // a string is one
	found := role{purpose: otherField, name: string(name)}
	if r.Split == "" {
		found.split = splitOfName(found.name)
	}
	flags := []string{wordField: r.Columns.Word, labelField: r.Columns.Label, outputField: r.Columns.Output}
	for purpose, usual := range [][]string{wordField: wordNames, labelField: labelNames, outputField: outputNames} {
		if rank := slices.Index(usual, text.Key(found.name)); rank >= 0 && flags[purpose] == "" {
			found.purpose, found.rank = purpose, rank
		}
	}
	if purpose := slices.IndexFunc(flags, func(flag string) bool { return flag != "" && text.SameName(flag, found.name) }); purpose >= 0 {
		found.purpose = purpose
	}
	if len(r.roles) < remembered {
		r.roles[string(quoted)] = found
	}
	return found
}

// names lists the fields of the present object, for a message.
func (r *jsonReader) names() string {
	var names []string
	for i := 0; i < len(r.parts); i += 2 {
		names = append(names, text.Quote(r.roleOf(r.parts[i]).name))
	}
	return "there are " + cmp.Or(strings.Join(names, ", "), "none")
}

func (r *jsonReader) parseWord(e *entry, word field) (err error) {
	switch word.value[0] {
	case '[':
		e.symbols, err = appendScalars(e.symbols, word.value)
	case '"':
		e.text, err = scalar(word.value)
		e.split = word.split
	default:
		err = fmt.Errorf("a word is a string or a list, not %s", text.Quote(word.value))
	}
	return err
}

func (r *jsonReader) parseLabel(e *entry, label, output field) (err error) {
	var name []byte
	switch {
	case r.Labels == Ignored:
	case !r.acceptor() && output.value != nil && output.value[0] == '[':
		e.outputs, err = appendScalars(e.outputs, output.value)
	case !r.acceptor() && output.value != nil:
		name, err = scalar(output.value)
		e.outputCell, e.outputColumn = string(name), output.name
	case r.moore() && label.value != nil:
		name, err = scalar(label.value)
		e.outputs = append(e.outputs, name)
	case r.acceptor() && label.value != nil:
		if name, err = scalar(label.value); err == nil {
			e.label, err = needLabel(name)
		}
	}
	return err
}

// appendParts appends the elements of a valid list, or the names and values of a valid object.
func appendParts(parts [][]byte, s []byte) [][]byte {
	start, depth := 1, 0
	for i := 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			for i++; s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == ':' || i == len(s)-1):
			if part := trim(s[start:i]); len(part) > 0 {
				parts = append(parts, part)
			}
			start = i + 1
		}
	}
	return parts
}

// scalar returns a string's text, or a number or Boolean as it is written.
func scalar(value []byte) ([]byte, error) {
	switch {
	case value[0] == '"' && bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	case value[0] == '"':
		var decoded string
		err := json.Unmarshal(value, &decoded)
		return []byte(decoded), err
	case value[0] == '[' || value[0] == '{' || value[0] == 'n':
		return nil, fmt.Errorf("expected a string, a number or a Boolean, found %s", text.Quote(value))
	}
	return value, nil
}

func appendScalars(empty [][]byte, list []byte) (names [][]byte, err error) {
	names = appendParts(empty, list)
	for i := 0; err == nil && i < len(names); i++ {
		names[i], err = scalar(names[i])
	}
	return names, err
}
