package dot

// Reading the labels of the joined form, which package draw writes.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/internal/charclass"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw"
)

// step is a symbol on an edge, and its output if it has one.
type step struct {
	symbol    string
	output    string
	hasOutput bool
}

// parseLabel reads a label whose lines are joined by line feeds. Where an input
// is due, cutInputs cuts off one or more.
func parseLabel(label string, cutInputs func(string) (names []string, rest string)) (steps []step) {
	open := 0 // the first step that awaits an output
	isOutput := false
	for label != "" {
		if isOutput {
			var output string
			output, label = cutName(label)
			for ; open < len(steps); open++ {
				steps[open].output = output
				steps[open].hasOutput = true
			}
		} else {
			var names []string
			names, label = cutInputs(label)
			for _, name := range names {
				steps = append(steps, step{symbol: name})
			}
		}
		isOutput = strings.HasPrefix(label, "/")
		if label != "" {
			label = strings.TrimLeft(label[1:], " \n")
		}
	}
	return steps
}

// parseList reads the names in an attribute of the graph.
func parseList(list string) []step { return parseLabel(list, cutOneName) }

func cutOneName(s string) (names []string, rest string) {
	name, rest := cutName(s)
	return []string{name}, rest
}

// cutClassOrName unfolds a class, unless the alphabet has a symbol of that name.
func (b *builder) cutClassOrName(s string) (names []string, rest string) {
	const longestClass = 128
	class := s[:1+strings.IndexByte(s[:min(len(s), longestClass)], ']')]
	rest = strings.TrimLeft(s[len(class):], " ")
	_, isSymbol := b.symbols[class]
	if !isSymbol && isBoundary(rest) && strings.HasPrefix(class, "[") {
		names = charclass.Unfold(class)
	}
	if names == nil {
		return cutOneName(s)
	}
	return names, rest
}

// cutName cuts off a name, up to the separator after it.
func cutName(s string) (name, rest string) {
	if quoted, err := strconv.QuotedPrefix(s); err == nil && s[0] == '"' {
		name, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		rest = strings.TrimLeft(s[len(quoted):], " ")
		if isBoundary(rest) {
			return name, rest
		}
	}
	end := strings.IndexAny(s, separators)
	if end < 0 {
		end = len(s)
	}
	return strings.TrimSpace(s[:end]), s[end:]
}

const separators = ",/\n"

func isBoundary(rest string) bool { return rest == "" || strings.ContainsAny(rest[:1], separators) }

// isOther reports whether a step of the joined form stands for a state's other inputs.
func (b *builder) isOther(s step) bool {
	_, isSymbol := b.symbols[s.symbol]
	return b.form == joinedForm && (s.symbol == draw.Other || s.symbol == draw.All) && !isSymbol && !b.model.Machine.IsAcceptor()
}

// addOthers gives some states a transition for each symbol that they lack. It is
// a copy of the state's entry in others: for "other inputs", or into the sink.
func (b *builder) addOthers(others []transition) {
	symbols := len(b.model.Alphabet)
	taken := map[[2]uint32]bool{}
	for _, t := range b.transitions {
		taken[[2]uint32{t.from, t.symbol}] = true
	}
	b.transitions = slices.Grow(b.transitions, len(others)*symbols)
	for _, t := range others {
		for t.symbol = range uint32(symbols) {
			if !taken[[2]uint32{t.from, t.symbol}] {
				b.transitions = append(b.transitions, t)
			}
		}
	}
}
