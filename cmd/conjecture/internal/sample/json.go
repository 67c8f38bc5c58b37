package sample

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/text"
)

// jsonReader reads JSON Lines. An object's fields are named as the columns of a
// table are, so the protobuf JSON of an Example is one. A bare list is a word.
type jsonReader struct {
	*reader
	fields map[string]json.RawMessage
	keys   map[string]string // text.Key of the field names seen
	// The first line with a label, and the first without.
	labelled, bare int
}

func (r *reader) newJSONReader() *jsonReader {
	return &jsonReader{reader: r, fields: map[string]json.RawMessage{}, keys: map[string]string{}}
}

func (r *jsonReader) line(line int, s []byte) error {
	if s = trim(s); isComment(s) {
		return nil
	}
	e := entry{line: line}
	if err := r.parse(&e, s); err != nil {
		return r.at(line, err)
	}
	if r.acceptor() && r.Labels == FromFile {
		first := &r.labelled
		if e.label == unlabelled {
			first = &r.bare
		}
		if *first == 0 {
			*first = line
		}
		if r.labelled > 0 && r.bare > 0 {
			return r.source.Errorf(r.bare, "the label is missing, though line %d has one", r.labelled)
		}
	}
	return r.add(&e)
}

func (r *jsonReader) parse(e *entry, s []byte) error {
	if s[0] == '[' && !bytes.HasPrefix(trimLeft(s[1:]), []byte("{")) && json.Valid(s) {
		return r.parseWord(e, "", s)
	}
	clear(r.fields)
	if err := json.Unmarshal(s, &r.fields); s[0] != '{' || err != nil {
		if s[0] == '[' {
			return errors.New("JSON Lines has an object on each line, not one list: convert it with jq -c '.[]'")
		}
		return fmt.Errorf("%s is not a JSON object", text.Quote(s))
	}
	wordName, word := r.take(r.Columns.Word, wordNames)
	_, label := r.take(r.Columns.Label, labelNames)
	outputName, output := r.take(r.Columns.Output, outputNames)
	switch {
	case word == nil && (len(r.fields) > 0 || r.Columns.Word != ""):
		return fmt.Errorf("cannot tell which field holds the word (%s): name it with --word-column", r.others())
	case r.acceptor() && r.Labels == FromFile && label == nil && output != nil:
		return errors.New("the example has outputs and no label: use --machine mealy or --machine moore")
	case r.acceptor() && r.Labels == FromFile && label == nil && (len(r.fields) > 0 || r.Columns.Label != ""):
		return fmt.Errorf("cannot tell which field holds the label (%s): "+
			"name it with --label-column, or give the file with --positive if there is none", r.others())
	}
	if word != nil {
		if err := r.parseWord(e, wordName, word); err != nil {
			return fmt.Errorf("%s: %w", text.Quote(wordName), err)
		}
	}
	return r.parseLabel(e, label, outputName, output)
}

// take removes the field that a flag names, or else the first of the usual ones.
func (r *jsonReader) take(flag string, usual []string) (name string, value json.RawMessage) {
	if flag != "" {
		usual = []string{text.Key(flag)}
	}
	best := len(usual)
	for field := range r.fields {
		if i := slices.Index(usual, r.key(field)); i >= 0 && (i < best || i == best && field < name) {
			best, name = i, field
		}
	}
	if best == len(usual) {
		return "", nil
	}
	value = r.fields[name]
	delete(r.fields, name)
	return name, value
}

func (r *jsonReader) key(field string) string {
	const remembered = 1000
	key, known := r.keys[field]
	if !known {
		if key = text.Key(field); len(r.keys) < remembered {
			r.keys[field] = key
		}
	}
	return key
}

func (r *jsonReader) others() string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(r.fields)) {
		names = append(names, text.Quote(name))
	}
	if len(names) == 0 {
		return "there is no other"
	}
	return "the others are " + strings.Join(names, ", ")
}

func (r *jsonReader) parseWord(e *entry, name string, value json.RawMessage) (err error) {
	switch value[0] {
	case '[':
		e.symbols, err = scalars(value)
	case '"':
		word, err := scalar(value)
		if split := splitOfName(name); split != "" && r.Split == "" {
			e.symbols = cutAt(word, split)
		} else {
			e.text = []byte(word)
		}
		return err
	default:
		err = fmt.Errorf("a word is a string or a list, not %s", text.Quote([]byte(value)))
	}
	return err
}

func (r *jsonReader) parseLabel(e *entry, label json.RawMessage, outputName string, output json.RawMessage) (err error) {
	var name string
	switch {
	case r.Labels == Ignored:
	case !r.acceptor() && output != nil && output[0] == '[':
		e.outputs, err = scalars(output)
	case !r.acceptor() && output != nil:
		e.outputColumn = outputName
		e.outputCell, err = scalar(output)
	case r.moore() && label != nil:
		name, err = scalar(label)
		e.outputs = []string{name}
	case r.acceptor() && label != nil:
		if name, err = scalar(label); err == nil {
			e.label, err = needLabel(name)
		}
	}
	return err
}

// scalar returns a string's text, or a number or Boolean as it is written.
func scalar(value json.RawMessage) (name string, err error) {
	switch {
	case value[0] == '"' && bytes.IndexByte(value, '\\') < 0:
		return string(value[1 : len(value)-1]), nil
	case value[0] == '"':
		err = json.Unmarshal(value, &name)
		return name, err
	case value[0] == '[' || value[0] == '{' || value[0] == 'n':
		return "", fmt.Errorf("expected a string, a number or a Boolean, found %s", text.Quote([]byte(value)))
	}
	return string(value), nil
}

func scalars(list json.RawMessage) ([]string, error) {
	var values []json.RawMessage
	err := json.Unmarshal(list, &values)
	names := make([]string, len(values))
	for i := 0; err == nil && i < len(values); i++ {
		names[i], err = scalar(values[i])
	}
	return names, err
}
