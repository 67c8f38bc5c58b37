package draw

// A label lists symbols, as "a, b", and for a Mealy machine groups them by
// output, as "a, b / x". Characters may be folded into a class, as "[0-9]", and
// a state's largest group may be called "other inputs".

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/internal/charclass"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

const (
	// Other stands for the inputs that no other label of a state has.
	Other = "other inputs"
	// All is what Other is called if there are none else.
	All = "all inputs"
	// minOther is the fewest inputs that Other stands for.
	minOther = 3
	// edgeWidth is where an edge's label goes on in the next line, in characters.
	edgeWidth = 24
)

// change says how a transition differs between two models.
type change struct {
	Mark Mark
	Note string // shown after it
}

// term is a symbol, a class or Other, with the transitions that it stands for.
type term struct {
	text        string
	transitions []int
}

// group is the transitions of an edge that differ in their symbols alone.
type group struct {
	terms  []term
	suffix string // the output, if there is one
	change
}

// groupKey is what the transitions of a group have in common.
type groupKey struct {
	from, to uint32
	output   int32
	change
}

type labeller struct {
	model   *dfav1.Model
	changes []change // by transition, or nil
	symbols map[string]bool
	other   map[groupKey]bool
}

func newLabeller(m *dfav1.Model, changes []change) *labeller {
	l := &labeller{model: m, changes: changes, symbols: map[string]bool{}, other: map[groupKey]bool{}}
	for _, name := range m.Alphabet {
		l.symbols[name] = true
	}
	if !m.Machine.IsAcceptor() && !l.symbols[Other] && !l.symbols[All] {
		l.chooseOther()
	}
	return l
}

func (l *labeller) change(t int) change {
	if l.changes == nil {
		return change{}
	}
	return l.changes[t]
}

func (l *labeller) count(t int) uint64 {
	if len(l.model.TransitionCounts) == 0 {
		return 0
	}
	return l.model.TransitionCounts[t]
}

func (l *labeller) symbol(t int) string { return l.model.Alphabet[l.model.Symbols[t]] }

func (l *labeller) key(t int) groupKey {
	k := groupKey{from: l.model.Sources[t], to: l.model.Targets[t], output: None, change: l.change(t)}
	if l.model.Machine == dfav1.Machine_MACHINE_MEALY {
		k.output = l.model.Outputs[t]
	}
	return k
}

// chooseOther picks the largest group of each state that has every input.
func (l *labeller) chooseOther() {
	m := l.model
	sizes := map[groupKey]int{}
	largest := make([]groupKey, m.States)
	inputs := make([]int, m.States)
	seen := map[[2]uint32]bool{}
	for t, from := range m.Sources {
		if cell := [2]uint32{from, m.Symbols[t]}; !seen[cell] {
			seen[cell] = true
			inputs[from]++
		}
		if k := l.key(t); k.Mark == Same {
			sizes[k]++
			if largest[from].from != from || sizes[k] > sizes[largest[from]] {
				largest[from] = k
			}
		}
	}
	for q, k := range largest {
		if int(k.from) == q && inputs[q] == len(m.Alphabet) && sizes[k] >= minOther {
			l.other[k] = true
		}
	}
}

// groups sorts an edge's transitions into groups. Those without an output come
// last, so that no output seems to belong to them.
func (l *labeller) groups(transitions []int) (groups []group) {
	order := func(s, t int) int {
		a, b := l.key(s), l.key(t)
		return cmp.Or(cmp.Compare(a.Mark, b.Mark), cmp.Compare(a.Note, b.Note), cmp.Compare(l.rank(a), l.rank(b)), cmp.Compare(a.output, b.output))
	}
	rest := slices.SortedStableFunc(slices.Values(transitions), order)
	for len(rest) > 0 {
		k, n := l.key(rest[0]), 1
		for n < len(rest) && l.key(rest[n]) == k {
			n++
		}
		g := group{terms: l.terms(rest[:n], l.other[k]), change: k.change}
		if k.output != None {
			g.suffix = Quote(l.model.OutputAlphabet[k.output])
		}
		groups = append(groups, g)
		rest = rest[n:]
	}
	return groups
}

func (l *labeller) rank(k groupKey) int {
	switch {
	case k.output == None:
		return 2
	case l.other[k]:
		return 1
	}
	return 0
}

func (l *labeller) terms(transitions []int, other bool) (terms []term) {
	names := make([]string, len(transitions))
	byName := make(map[string]int, len(transitions))
	for i, t := range transitions {
		names[i] = l.symbol(t)
		byName[names[i]] = t
	}
	class, folded := charclass.Fold(names)
	folded = folded && !l.symbols[class]
	if folded {
		terms = []term{{text: class}}
		for _, name := range charclass.Unfold(class) {
			terms[0].transitions = append(terms[0].transitions, byName[name])
		}
	}
	for i, name := range names {
		if !folded || !charclass.Fits(name) {
			terms = append(terms, term{Quote(name), transitions[i : i+1]})
		}
	}
	switch {
	case !other || len(terms) == 1:
		return terms
	case len(transitions) == len(l.model.Alphabet):
		return []term{{All, transitions}}
	}
	return []term{{Other, transitions}}
}

// lines writes a group in lines of about the given width. A name is broken at
// its spaces only if breakNames is set, since it then no longer reads back.
func (g group) lines(width int, breakNames bool) []Line {
	var words []string
	for i, term := range g.terms {
		text := term.text
		if i+1 < len(g.terms) {
			text += ","
		}
		if breakNames && utf8.RuneCountInString(text) > width {
			words = append(words, strings.Split(text, " ")...)
		} else {
			words = append(words, text)
		}
	}
	texts := wrap(words, width)
	if g.suffix != "" {
		last := len(texts) - 1
		texts = append(texts[:last], wrap([]string{texts[last] + " /", g.suffix}, 2*edgeWidth)...)
	}
	if g.Note != "" {
		texts = append(texts, g.Note)
	}
	texts[0] = g.Mark.Sign() + texts[0]
	lines := make([]Line, len(texts))
	for i, text := range texts {
		lines[i] = Line{text, g.Mark}
	}
	return lines
}

// Sign is what precedes a marked text, so that the mark shows without colour.
func (m Mark) Sign() string {
	return [...]string{Same: "", Removed: "− ", Added: "+ ", Changed: "± "}[m]
}

// wrap joins words with spaces, into lines that pass the width only if one word does.
func wrap(words []string, width int) (lines []string) {
	for _, word := range words {
		last := len(lines) - 1
		if last >= 0 && utf8.RuneCountInString(lines[last])+1+utf8.RuneCountInString(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Quote writes a name as a Go string if it holds a separator or anything unprintable.
func Quote(name string) string {
	odd := func(r rune) bool { return strings.ContainsRune(`",/`, r) || r == utf8.RuneError || !unicode.IsPrint(r) }
	if name != "" && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, odd) {
		return name
	}
	return strings.ReplaceAll(strconv.Quote(name), string(utf8.RuneError), `\ufffd`)
}
