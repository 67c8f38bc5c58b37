package patterns

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
)

// Describe says in words what the tree accepts: "no abba, and at least three c".
// For a Moore machine, whose outputs it takes, it says when each is given.
func (t *Tree) Describe(alphabet *corpus.Alphabet, outputs []string) string {
	w := writer{alphabet: alphabet}
	if slices.ContainsFunc(alphabet.Names, func(name string) bool { return utf8.RuneCountInString(name) != 1 }) {
		w.separator = " "
	}
	if len(outputs) == 0 {
		return w.condition(t.rule.only(1)).text
	}
	var parts []string
	for label, output := range outputs {
		if r := t.rule.only(uint8(label)); !r.isLeaf() || r.label == 1 {
			parts = append(parts, output+": "+w.condition(r).text)
		}
	}
	return strings.Join(parts, "; ")
}

// only returns the rule that gives 1 where r gives a label, and else 0.
func (r *rule) only(label uint8) *rule {
	if !r.isLeaf() {
		return branch(r.pattern, r.no.only(label), r.yes.only(label))
	}
	if r.label == label {
		return &rule{label: 1}
	}
	return &rule{}
}

// phrase is a condition, and the word that joins its parts if it has any.
type phrase struct{ text, conjunction string }

func join(conjunction string, parts ...phrase) phrase {
	var texts []string
	for _, part := range parts {
		if part.conjunction != "" && part.conjunction != conjunction {
			part.text = "(" + part.text + ")"
		}
		texts = append(texts, part.text)
	}
	return phrase{strings.Join(texts, ", "+conjunction+" "), conjunction}
}

type writer struct {
	alphabet  *corpus.Alphabet
	separator string // between symbols
}

// condition says when a rule of two labels gives 1.
func (w writer) condition(r *rule) phrase {
	if r.isLeaf() {
		return phrase{text: [...]string{"no word", "any word"}[r.label]}
	}
	sides := [2]*rule{r.no, r.yes}
	tests := [2]phrase{{text: w.test(r.pattern, false)}, {text: w.test(r.pattern, true)}}
	if r.no.isLeaf() && r.yes.isLeaf() {
		return tests[r.yes.label]
	}
	for i, side := range sides {
		switch {
		case side.isLeaf() && side.label == 0:
			return join("and", tests[1-i], w.condition(sides[1-i]))
		case side.isLeaf():
			return join("or", tests[i], w.condition(sides[1-i]))
		}
	}
	return join("or", join("and", tests[1], w.condition(r.yes)), join("and", tests[0], w.condition(r.no)))
}

// test says that a pattern holds, or that it does not.
func (w writer) test(p pattern, holds bool) string {
	either := func(yes, no string) string {
		if holds {
			return yes
		}
		return no
	}
	body := w.elements(p)
	var text string
	switch anchored := !p.elements[0].gap; {
	case p.counts() && anchored:
		body += " from the start"
		fallthrough
	case p.counts():
		text = count(p, holds) + " " + body
	case anchored && p.open:
		text = either("starts with ", "does not start with ") + body
	case anchored:
		text = either("is ", "is not ") + body
	case p.open:
		text = either("contains ", "no ") + body
	default:
		text = either("ends with ", "does not end with ") + body
	}
	if p.skip == (corpus.Set{}) {
		return text
	}
	if kept := corpus.Below(w.alphabet.Symbols()).Without(p.skip); kept.Size() < p.skip.Size() {
		return text + " among " + w.set(kept)
	}
	return text + " ignoring " + w.set(p.skip)
}

func count(p pattern, holds bool) string {
	switch {
	case p.modulus == 0 && holds:
		return "at least " + number(p.times)
	case p.modulus == 0:
		return "at most " + number(p.times-1)
	case p.modulus == 2 && holds == (p.times == 0):
		return "an even number of"
	case p.modulus == 2:
		return "an odd number of"
	}
	text := "a multiple of " + number(p.modulus)
	if p.times > 0 {
		text = fmt.Sprintf("%s more than %s", number(p.times), text)
	}
	if !holds {
		text = "not " + text
	}
	return text
}

func number(n int) string {
	if names := strings.Fields("zero one two three four five six seven eight nine"); n < len(names) {
		return names[n]
	}
	return strconv.Itoa(n)
}

func (w writer) elements(p pattern) string {
	text := w.set(p.elements[0].set)
	for _, e := range p.elements[1:] {
		text += w.separator
		if e.gap {
			text += "…" + w.separator
		}
		text += w.set(e.set)
	}
	return text
}

// set writes a symbol, or a set as a regular expression's class.
func (w writer) set(s corpus.Set) string {
	var in, out []string
	for symbol, name := range w.alphabet.Names {
		if s.Has(int(w.alphabet.Byte[symbol])) {
			in = append(in, name)
		} else {
			out = append(out, name)
		}
	}
	if len(in) == 1 {
		return quote(in[0])
	}
	listed := w.list(in)
	if others := "^" + w.list(out); len(out) > 0 && len(others) < len(listed) {
		listed = others
	}
	return "[" + listed + "]"
}

// list writes names, with three or more consecutive letters or digits as a range.
func (w writer) list(names []string) string {
	var parts []string
	for len(names) > 0 {
		first, _ := utf8.DecodeRuneInString(names[0])
		run := 0
		for run < len(names) && names[run] == string(first+rune(run)) && isAlphanumeric(first+rune(run)) {
			run++
		}
		if run < 3 {
			run = 1
			parts = append(parts, quote(names[0]))
		} else {
			parts = append(parts, names[0]+"-"+names[run-1])
		}
		names = names[run:]
	}
	return strings.Join(parts, w.separator)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// quote puts quotes around a name that could be taken for a part of the sentence.
func quote(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '_' }) {
		return strconv.Quote(name)
	}
	return name
}
