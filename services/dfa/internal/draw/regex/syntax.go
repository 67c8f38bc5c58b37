package regex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/conjecture-lab/conjecture/internal/charclass"
)

// maxRepeat is the highest count, as in [0-9]{4}, that POSIX guarantees.
const maxRepeat = 255

// factor is a printed piece of an expression, with its quantifier.
type factor struct {
	text       string
	atom       bool     // a quantifier may follow the text without parentheses
	quantifier string   // "", "?", "*" or "+"
	repeats    sequence // what a star repeats
	characters string   // what the text matches, if that is one of some characters that fit a class
	depth      int      // of nested parentheses
}

// sequence is a concatenation. The empty one matches the empty word.
type sequence []factor

func (f factor) equal(g factor) bool { return f.text == g.text && f.quantifier == g.quantifier }

func (s sequence) size() (n int) {
	for _, f := range s {
		n += len(f.text) + len(f.quantifier)
	}
	return n
}

func (s sequence) String() string {
	var text strings.Builder
	for len(s) > 0 {
		f, n := s[0], 1
		for len(f.characters) > 1 && f.quantifier == "" && n < min(len(s), maxRepeat) && s[n].equal(f) {
			n++
		}
		text.WriteString(f.text + f.quantifier)
		if n > 1 {
			fmt.Fprintf(&text, "{%d}", n)
		}
		s = s[n:]
	}
	return text.String()
}

func (s sequence) depth() (deepest int) {
	for _, f := range s {
		deepest = max(deepest, f.depth)
	}
	return deepest
}

// literal matches a name and nothing else, and prints without control characters.
func literal(name string) sequence {
	if name == "" {
		return nil
	}
	var text strings.Builder
	for _, r := range name {
		switch {
		case unicode.IsPrint(r):
			text.WriteString(regexp.QuoteMeta(string(r)))
		case r <= unicode.MaxLatin1:
			fmt.Fprintf(&text, `\x%02X`, r)
		default:
			fmt.Fprintf(&text, `\x{%X}`, r)
		}
	}
	// A tool that reads bytes would repeat only the last one of a longer character.
	f := factor{text: text.String(), atom: len(name) == 1}
	if charclass.Fits(name) {
		f.characters = name
	}
	return sequence{f}
}

func quantify(s sequence, quantifier string) sequence {
	if len(s) == 0 {
		return nil
	}
	f := factor{text: "(" + s.String() + ")", atom: true, quantifier: quantifier, repeats: s, depth: 1 + s.depth()}
	if only := s[0]; len(s) == 1 && only.atom {
		f.text = only.text
		f.depth = only.depth
		if only.quantifier != "" && only.quantifier != quantifier {
			f.quantifier = "*"
			f.repeats = only.repeats
		}
	}
	return sequence{f}
}

// concatenate joins two sequences, and turns x x* and x* x at the seam into x+.
func concatenate(left, right sequence) sequence {
	if len(left) > 0 && len(right) > 0 {
		last, first := left[len(left)-1], right[0]
		if n := len(first.repeats); first.quantifier == "*" && shared(left, first.repeats, fromEnd) == n {
			first.quantifier = "+"
			return slices.Concat(left[:len(left)-n], sequence{first}, right[1:])
		}
		if n := len(last.repeats); last.quantifier == "*" && shared(right, last.repeats, fromStart) == n {
			last.quantifier = "+"
			return slices.Concat(left[:len(left)-1], sequence{last}, right[n:])
		}
	}
	return slices.Concat(left, right)
}

func fromStart(s sequence, i int) factor { return s[i] }
func fromEnd(s sequence, i int) factor   { return s[len(s)-1-i] }

// shared counts the factors that two sequences have in common at one end.
func shared(s, t sequence, at func(sequence, int) factor) (n int) {
	for n < min(len(s), len(t)) && at(s, n).equal(at(t, n)) {
		n++
	}
	return n
}

// alternate matches any of the sequences. It writes their common ends once.
func alternate(options []sequence) sequence {
	if len(options) == 0 {
		return nil
	}
	first := options[0]
	head, tail := len(first), len(first)
	for _, s := range options {
		head = min(head, shared(first, s, fromStart))
	}
	for _, s := range options {
		tail = min(tail, shared(first[head:], s[head:], fromEnd))
	}
	middles := make([]sequence, 0, len(options))
	for _, s := range options {
		if middle := s[head : len(s)-tail]; len(middle) > 0 {
			middles = append(middles, middle)
		}
	}
	middle := union(middles)
	if len(middles) < len(options) {
		middle = quantify(middle, "?")
	}
	return concatenate(concatenate(first[:head], middle), first[len(first)-tail:])
}

// union matches any of some non-empty sequences. Single characters share a class.
func union(options []sequence) sequence {
	switch len(options) {
	case 0:
		return nil
	case 1:
		return options[0]
	}
	var class factor
	var texts []string
	depth := 0
	for _, s := range options {
		switch {
		case len(s) > 1 || s[0].characters == "":
			texts = append(texts, s.String())
			depth = max(depth, s.depth())
		case class.characters == "":
			class = s[0]
		case !strings.Contains(class.characters, s[0].characters):
			class.characters += s[0].characters
			class.text = charclass.Format(class.characters)
		}
	}
	if len(texts) == 0 {
		return sequence{class}
	}
	if class.characters != "" {
		texts = slices.Insert(texts, 0, class.text)
	}
	return sequence{{text: "(" + strings.Join(texts, "|") + ")", atom: true, depth: 1 + depth}}
}
