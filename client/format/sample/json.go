package sample

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// jsonReader reads JSON Lines. An object's fields are named as the columns of a
// table are, so the protobuf JSON of an Example is one. A bare list is a word.
type jsonReader struct {
	*reader
	roles  map[string]role // of the fields' names
	object object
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
	value
}

func (r *reader) newJSONReader() *jsonReader { return &jsonReader{reader: r, roles: map[string]role{}} }

func (r *jsonReader) line(line int, s []byte) error {
	s = trim(s)
	if isComment(s) {
		return nil
	}
	e := &entry{line: line}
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
	if s[0] == '[' {
		if !json.Valid(s) || trimLeft(s[1:])[0] == '{' {
			return errors.New("JSON Lines has an object on each line, not one list: convert it with jq -c '.[]'")
		}
		return parseWord(e, field{value: decode(s)})
	}
	if !r.object.parse(s) {
		return fmt.Errorf("%s is not a JSON object", text.Quote(s))
	}
	var fields [otherField + 1]field
	for _, m := range r.object.members {
		role := r.roleOf(m.name)
		if best := &fields[role.purpose]; best.kind == missing || role.rank <= best.rank {
			*best = field{role, m.value}
		}
	}
	if err := r.checkFields(&fields); err != nil {
		return err
	}
	if err := parseWord(e, fields[wordField]); err != nil {
		return err
	}
	return r.parseLabel(e, fields[labelField], fields[outputField])
}

// checkFields lets a word or a label be left out only if no other field could be it.
func (r *jsonReader) checkFields(fields *[otherField + 1]field) error {
	others := fields[otherField].kind != missing
	needsLabel := r.acceptor() && r.Labels == FromFile && fields[labelField].kind == missing
	switch {
	case fields[wordField].kind == missing && (others || r.Columns.Word != ""):
		return fmt.Errorf("cannot tell which field holds the word (%s): name it with --word-column", r.names())
	case needsLabel && fields[outputField].kind != missing:
		return errors.New("the example has outputs and no label: use --machine mealy or --machine moore")
	case needsLabel && (others || r.Columns.Label != ""):
		return fmt.Errorf("cannot tell which field holds the label (%s): "+
			"name it with --label-column, or give the file with --positive if there is none", r.names())
	}
	return nil
}

func (r *jsonReader) roleOf(name []byte) role {
	const remembered = 1000
	if role, known := r.roles[string(name)]; known {
		return role
	}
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
		r.roles[found.name] = found
	}
	return found
}

// names lists the fields of the present object, for a message.
func (r *jsonReader) names() string {
	var names []string
	for _, m := range r.object.members {
		names = append(names, text.Quote(m.name))
	}
	return "there are " + cmp.Or(strings.Join(names, ", "), "none")
}

func parseWord(e *entry, word field) error {
	switch word.kind {
	case listValue:
		e.symbols = word.items
	case stringValue:
		e.text, e.split = word.text, word.split
	case bareValue, otherValue:
		return fmt.Errorf("a word is a string or a list of symbols, not %s", text.Quote(word.text))
	case missing: // protobuf JSON leaves the empty word out
	}
	return nil
}

func (r *jsonReader) parseLabel(e *entry, label, output field) (err error) {
	var name []byte
	switch {
	case r.Labels == Ignored:
	case !r.acceptor() && output.kind == listValue:
		e.outputs = output.items
	case !r.acceptor() && output.kind != missing && e.symbols != nil && text.Key(output.name) != "outputs":
		name, err = output.scalar() // beside a list of symbols, several outputs would be a list too
		e.outputs = [][]byte{[]byte(nameInCell(string(name)))}
	case !r.acceptor() && output.kind != missing:
		name, err = output.scalar()
		e.outputCell, e.outputColumn = name, output.name
	case r.moore() && label.kind != missing:
		name, err = label.scalar()
		if len(name) > 0 {
			e.outputs = [][]byte{name}
		}
	case r.acceptor() && label.kind != missing:
		name, err = label.scalar()
		if err == nil {
			e.label, err = needLabel(name)
		}
	}
	return err
}
