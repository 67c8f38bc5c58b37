package sample

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// The marks of a word without a label.
const (
	signsUnlabelled     = "?"
	abbadingoUnlabelled = "-1"
)

const anyLength = -1

const commentMark = "#"

func isComment(line []byte) bool { return len(line) == 0 || line[0] == commentMark[0] }

// mayEndInComment reports whether a bare # comes before a name of several characters.
// Among single characters it is a common separator.
func mayEndInComment(line []byte) bool {
	if bytes.IndexByte(line, commentMark[0]) < 0 {
		return false
	}
	for marked := false; len(line) > 0; {
		name, rest := nextToken(line)
		if marked && isLong(name) {
			return true
		}
		marked = marked || string(name) == commentMark && line[0] != '"'
		line = rest
	}
	return false
}

// readSigns reads StaMinA's form: a label, then the symbols.
func (r *reader) readSigns() error {
	r.cut.split = cmp.Or(r.Split, SplitSpaces)
	if r.Split == "" && r.Model == nil && r.acceptor() && looksLikeText(r.source.Head()) {
		return r.source.Errorf(0, "every word is a single symbol: use --split chars if each character is one, or else --split spaces")
	}
	return r.source.Lines(func(line int, s []byte) error {
		s = trim(plainSpaces(s))
		if isComment(s) {
			return nil
		}
		if r.Split == "" && mayEndInComment(s) && !r.modelHas(commentMark) {
			return r.source.Errorf(line, "it is not clear whether # starts a comment: "+
				"put it on a line of its own if so, or else use --split spaces")
		}
		if r.mealy() && !startsWithLabel(s) {
			return r.labelled(line, []byte("+"), s, anyLength, false)
		}
		first, word := nextToken(s)
		if string(first) == signsUnlabelled && s[0] != '"' {
			first = nil
		}
		return r.labelled(line, first, word, anyLength, false)
	})
}

// looksLikeText recognises signs such as "+ abba": no word has two symbols, and
// the symbols outnumber the characters that they are made of.
func looksLikeText(head []byte) bool {
	names, characters := map[string]bool{}, map[rune]bool{}
	for line := range bytes.Lines(head) {
		if isComment(trim(line)) {
			continue
		}
		for i, name := range cutAt(line, SplitSpaces)[1:] {
			if i > 0 {
				return false
			}
			names[string(name)] = true
			for _, c := range string(name) {
				characters[c] = true
			}
		}
	}
	return len(names) > len(characters)
}

func startsWithLabel(s []byte) bool {
	first, _ := nextToken(s)
	return isSign(first) || parseLabel(first) != unlabelled && bytes.Count(s, []byte("/")) == len(cutAt(s, SplitSpaces))-1
}

// labelled adds a word with a label or class, which is nil if it is marked as unknown.
func (r *reader) labelled(line int, first, word []byte, length int, attributes bool) error {
	if first == nil && r.skips(line) {
		return nil
	}
	l, err := r.firstToken(first)
	if err == nil {
		err = r.word(word, r.cut.split, attributes)
	}
	if err == nil && length != anyLength && r.length != length {
		err = fmt.Errorf("%d symbols announced, %d given", length, r.length)
	}
	if err != nil {
		return r.at(line, err)
	}
	return r.end(line, l)
}

func (r *reader) firstToken(first []byte) (label, error) {
	switch {
	case first == nil || r.Labels == Ignored:
		return unlabelled, nil
	case r.moore():
		return unlabelled, r.output(first)
	case r.mealy() && string(first) == "-":
		return unlabelled, fmt.Errorf("a Mealy machine has no negative examples")
	case r.mealy():
		return unlabelled, nil
	}
	return needLabel(first)
}

// abbadingoHeader is "examples symbols", where FlexFringe may add ":attributes" to either.
type abbadingoHeader struct {
	examples   int
	attributes bool // whether symbols carry any
}

func parseAbbadingoHeader(line []byte) (h abbadingoHeader, ok bool) {
	first, rest := nextToken(line)
	second, rest := nextToken(rest)
	alphabet, attributes, _ := bytes.Cut(second, []byte(":"))
	h.attributes = len(attributes) > 0 && string(attributes) != "0"
	h.examples, ok = parseCount(first)
	_, isCount := parseCount(alphabet)
	return h, ok && isCount && len(rest) == 0
}

// parseCount reads a natural number, which attributes may follow.
func parseCount(token []byte) (n int, ok bool) {
	const maxDigits = 15
	for i, c := range token {
		if c == ':' {
			return n, i > 0
		}
		if c < '0' || c > '9' || i == maxDigits {
			return 0, false
		}
		n = 10*n + int(c-'0')
	}
	return n, len(token) > 0
}

func (r *reader) readAbbadingo(flexFringe bool) error {
	r.cut.split = cmp.Or(r.Split, SplitSpaces)
	var header abbadingoHeader
	headerLine, given := 0, 0
	err := r.source.Lines(func(line int, s []byte) error {
		s = trim(plainSpaces(s))
		if isComment(s) {
			return nil
		}
		if headerLine == 0 {
			var ok bool
			header, ok = parseAbbadingoHeader(s)
			if !ok {
				return r.source.Errorf(line, "%s is not Abbadingo's header: the number of examples, then of symbols", text.Quote(s))
			}
			headerLine = line
			return nil
		}
		given++
		if given > header.examples {
			return r.source.Errorf(line, "more examples than the %d announced on line %d", header.examples, headerLine)
		}
		return r.abbadingoRow(line, s, header.attributes || flexFringe)
	})
	if err == nil && given < header.examples {
		return r.source.Errorf(headerLine, "%d examples announced, %d given: is the file cut off?", header.examples, given)
	}
	return err
}

func (r *reader) abbadingoRow(line int, s []byte, attributes bool) error {
	first, rest := nextToken(s)
	count, word := nextToken(rest)
	announced, ok := parseCount(count)
	if !ok {
		return r.source.Errorf(line, "expected a label and the word's length, found %s", text.Quote(s))
	}
	if len(first) > 1 && s[0] != '"' {
		first, _, _ = bytes.Cut(first, []byte(":"))
		if string(first) == abbadingoUnlabelled {
			first = nil
		}
	}
	return r.labelled(line, first, word, announced, attributes)
}

// readLines reads a word from each line. A blank line is the empty word, but
// those that end a sample are more likely an editor's than an observation.
func (r *reader) readLines() error {
	blank, last := 0, 0
	err := r.source.Lines(func(line int, s []byte) error {
		last = line
		if len(trim(s)) == 0 && r.Labels != Ignored && r.Split != SplitChars {
			blank++
			return nil
		}
		for ; blank > 0; blank-- {
			if err := r.addText(line-blank, nil, unlabelled); err != nil {
				return err
			}
		}
		return r.addText(line, s, unlabelled)
	})
	switch {
	case err != nil || blank == 0:
		return err
	case blank == last:
		return r.addText(1, nil, unlabelled)
	}
	r.notef("blank lines at the end are left out; for the empty word, put one before line %d", last-blank)
	return nil
}

func isSign(token []byte) bool {
	return len(token) == 1 && (token[0] == '+' || token[0] == '-' || token[0] == signsUnlabelled[0])
}
