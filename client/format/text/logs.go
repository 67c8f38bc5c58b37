// Logs whose records are not plain lines: those that run over several lines, and JSON.

package text

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// header matches the start of a record: a level, or a time that at most one word
// and a few fields which are no words come before.
var header = sync.OnceValue(func() *regexp.Regexp {
	const (
		level = `[\[(]?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL)\b|[VDIWEF]/[^(]+\( *\d+\): `
		field = `(?:[^\sa-z]+|\S*\d\S*|[A-Z][a-z][a-z],?)[ \t]+`
		time  = `\S*?(?:\d:\d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d)|\d{6} \d{6}|1\d{9}\b|\[ *\d+\.\d+\]`
	)
	return regexp.MustCompile(`^(?:\x1b\[[\d;]*m)*(?:` + level + `|(?:[\w.-]+ +)?(?:` + field + `){0,5}(?:` + time + `))`)
})

func hasHeader(line []byte) bool {
	const reach = 160
	return !isIndented(line) && header().Match(line[:min(len(line), reach)])
}

// isFrame reports whether a line is part of a Java stack trace, though logcat or syslog has put a header before it.
func isFrame(line []byte) bool {
	_, frame, _ := bytes.Cut(line, []byte(": \t"))
	return bytes.HasPrefix(frame, []byte("at ")) || bytes.HasPrefix(frame, []byte("... "))
}

func isIndented(line []byte) bool { return len(line) > 0 && (line[0] == ' ' || line[0] == '\t') }

// Records passes on each line with those that continue it, joined by LF. A line
// without a header continues a record that has one, and an indented line any
// record. So a record is passed on only when the next begins, or the input ends.
func (s *Source) Records(each Each) error {
	var (
		record []byte
		first  int // the line on which it starts
		headed bool
	)
	finish := func() error {
		if first == 0 {
			return nil
		}
		return each(first, bytes.TrimRight(record, "\n"))
	}
	err := s.Lines(func(line int, text []byte) error {
		// Logcat's long form has a line of its own for the header.
		lacksMessage := bytes.HasPrefix(record, []byte("[ ")) && bytes.HasSuffix(record, []byte(" ]"))
		starts := hasHeader(text) && !isFrame(text) && (!lacksMessage || text[0] == '[')
		if first > 0 && !starts && (headed || isIndented(text)) {
			record = append(append(record, '\n'), text...)
			if len(record) > MaxLineBytes {
				return s.Errorf(first, "%w", errTooLong)
			}
			return nil
		}
		err := finish()
		record = append(record[:0], text...)
		first = line
		headed = starts
		return err
	})
	if err != nil {
		return err
	}
	return finish()
}

// firstContinuation returns the number of the first indented line that a header comes before, or 0.
func firstContinuation(head []byte) int {
	var unindented [][]byte // those not looked at yet, since most logs have no indented line
	number := 0
	for line := range bytes.Lines(head) {
		number++
		if !isIndented(line) {
			unindented = append(unindented, line)
			continue
		}
		for _, earlier := range unindented {
			if hasHeader(earlier) {
				return number
			}
		}
		unindented = nil
	}
	return 0
}

func isJSON(head []byte) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.HasPrefix(first, []byte("{")) && json.Valid(first)
}

// JSON passes on each line's object with its keys in order or, given a key, that
// member's value. Dots lead into nested objects. An object without the member
// is passed on whole, and a line that is no object as it is.
func (s *Source) JSON(key string, each Each) error {
	objects, found := 0, 0
	err := s.Lines(func(line int, text []byte) error {
		object := objectOf(text)
		if object == nil {
			return each(line, text)
		}
		objects++
		value := member(object, key)
		if value == nil {
			return each(line, sorted(object))
		}
		found++
		var unquoted string
		if value[0] == '"' && json.Unmarshal(value, &unquoted) == nil {
			return each(line, []byte(strings.TrimRight(unquoted, "\r\n")))
		}
		return each(line, value)
	})
	if err == nil && key != "" && objects > 0 && found == 0 {
		return s.Errorf(0, "no object has the key %q (--column)", key)
	}
	return err
}

// objectOf returns the members of a JSON object, or nil for any other text.
func objectOf(text []byte) (object map[string]json.RawMessage) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) || json.Unmarshal(text, &object) != nil {
		return nil
	}
	return object
}

func member(object map[string]json.RawMessage, key string) json.RawMessage {
	if value := object[key]; value != nil && key != "" {
		return value
	}
	if outer, inner, isNested := strings.Cut(key, "."); isNested {
		return member(objectOf(object[outer]), inner)
	}
	return nil
}

// sorted writes an object with its keys in order, and those of the objects that
// are its members too. Values keep their spelling.
func sorted(object map[string]json.RawMessage) []byte { return sortedTo(object, 8) }

// sortedTo goes so many objects deep. Each level reads its members again, so that must be bounded.
func sortedTo(object map[string]json.RawMessage, depth int) []byte {
	for key, value := range object {
		if inner := objectOf(value); inner != nil && depth > 0 {
			object[key] = sortedTo(inner, depth-1)
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // what was just decoded always encodes
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
