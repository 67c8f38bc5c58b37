package patterns

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/internal/charclass"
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
	if first := p.elements[0]; first.gap && p.open && !p.counts() && len(p.elements) > 2 &&
		!slices.ContainsFunc(p.elements, func(e element) bool { return e != first }) {
		p.times = len(p.elements) // c…c…c is at least three c
		p.elements = p.elements[:1]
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
	case p.exactly && holds:
		return "exactly " + number(p.times)
	case p.exactly:
		return "not exactly " + number(p.times)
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

// elements writes a pattern's elements, with an ellipsis for each inner gap. It
// puts quotes around one that could be taken for a part of the sentence.
func (w writer) elements(p pattern) string {
	var parts []string
	plain := true
	for i, e := range p.elements {
		if e.gap && i > 0 {
			parts = append(parts, "…")
		}
		parts = append(parts, w.set(e.set))
		plain = plain && (e.set.Size() > 1 || isWord(parts[len(parts)-1]))
	}
	text := strings.Join(parts, w.separator)
	if plain && w.separator == "" || len(parts) == 1 && (plain || w.separator != "") {
		return text
	}
	return "‘" + text + "’"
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
		return w.symbol(in[0])
	}
	listed := w.list(in)
	if others := "^" + w.list(out); len(out) > 0 && len(others) < len(listed) {
		listed = others
	}
	return "[" + listed + "]"
}

// list writes the inside of a class.
func (w writer) list(names []string) string {
	var fitting string
	var parts []string
	for _, name := range names {
		if w.separator == "" && charclass.Fits(name) {
			fitting += name
		} else {
			parts = append(parts, w.symbol(name))
		}
	}
	class := charclass.Format(fitting)
	return strings.Join(parts, w.separator) + class[1:len(class)-1]
}

// symbol writes a name. A character with a meaning here gets a backslash, and a
// longer name that is not one word gets quotes.
func (w writer) symbol(name string) string {
	quoted := strconv.Quote(name)
	switch {
	case isWord(name):
		return name
	case w.separator != "":
		return quoted
	case strings.Contains("[]^…‘’", name):
		return `\` + name
	}
	return quoted[1 : len(quoted)-1]
}

func isWord(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}
