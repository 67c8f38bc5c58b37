package dfa

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/charclass"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// The largest automaton that is printed.
const (
	printedStates      = 40
	printedTransitions = 160
)

const tooLargeToPrint = "The automaton is too large to print: save it with -o model.json."

// isPrintable reports whether a model is small enough to read in a terminal.
func isPrintable(m *dfav1.Model) bool {
	return m.States <= printedStates && len(withClasses(m).Sources) <= printedTransitions
}

// withClasses returns a model for printing, in which characters that every
// state treats alike are one symbol, such as [0-9].
func withClasses(m *dfav1.Model) *dfav1.Model {
	columns := make([][]string, len(m.Alphabet))
	for t, symbol := range m.Symbols {
		if charclass.Fits(m.Alphabet[symbol]) {
			columns[symbol] = append(columns[symbol], fmt.Sprint(m.Sources[t], m.Targets[t], outputOf(m, dfav1.Machine_MACHINE_MEALY, t)))
		}
	}
	keys := make([]string, len(m.Alphabet))
	alike := map[string][]string{}
	for symbol, name := range m.Alphabet {
		if charclass.Fits(name) {
			slices.Sort(columns[symbol])
			keys[symbol] = fmt.Sprintf("%q", columns[symbol])
			alike[keys[symbol]] = append(alike[keys[symbol]], name)
		}
	}
	folded := &dfav1.Model{Machine: m.Machine, States: m.States, Accepting: m.Accepting, OutputAlphabet: m.OutputAlphabet}
	numbers := map[uint32]uint32{} // of the symbols that stay; the first of a class stands for it
	for symbol, name := range m.Alphabet {
		members := alike[keys[symbol]]
		if class, ok := charclass.Fold(members); ok {
			if name != members[0] {
				continue
			}
			name = class
		}
		numbers[uint32(symbol)] = uint32(len(folded.Alphabet))
		folded.Alphabet = append(folded.Alphabet, name)
	}
	for t, symbol := range m.Symbols {
		number, stays := numbers[symbol]
		if !stays {
			continue
		}
		folded.Sources = append(folded.Sources, m.Sources[t])
		folded.Symbols = append(folded.Symbols, number)
		folded.Targets = append(folded.Targets, m.Targets[t])
		if m.Machine == dfav1.Machine_MACHINE_MEALY {
			folded.Outputs = append(folded.Outputs, m.Outputs[t])
		}
	}
	if m.Machine == dfav1.Machine_MACHINE_MOORE {
		folded.Outputs = m.Outputs
	}
	return folded
}

// printAutomaton prints the transitions of a printable model from the service.
func printAutomaton(a *app.App, m *dfav1.Model) {
	m = withClasses(m)
	table := transitionTable(m)
	if len(m.Alphabet) > printedTransitions || slices.ContainsFunc(strings.Split(table, "\n"), func(row string) bool { return len(row) > app.TableWidth }) {
		table = transitionList(m)
	}
	a.Printf("%s", table)
}

func transitionTable(m *dfav1.Model) string {
	alphabet := m.Alphabet[:min(len(m.Alphabet), printedTransitions)]
	rows := [][]string{{"state"}}
	for _, name := range alphabet {
		rows[0] = append(rows[0], safe.Symbol(name))
	}
	for q := range m.States {
		rows = append(rows, append([]string{stateName(m, q)}, slices.Repeat([]string{"."}, len(alphabet))...))
	}
	for t, from := range m.Sources {
		if symbol := int(m.Symbols[t]); symbol < len(alphabet) {
			cell := &rows[1+from][1+symbol]
			*cell = strings.TrimPrefix(*cell+",", ".,") + fmt.Sprint(m.Targets[t]) + outputOf(m, dfav1.Machine_MACHINE_MEALY, t)
		}
	}
	return app.Aligned(rows)
}

func transitionList(m *dfav1.Model) string {
	rows := [][]string{{"state", "symbol", "next"}}
	if m.Machine == dfav1.Machine_MACHINE_MEALY {
		rows[0][1] = "input/output"
	}
	for q := range m.States {
		name := stateName(m, q)
		for t, from := range m.Sources {
			if from == q {
				step := safe.Symbol(m.Alphabet[m.Symbols[t]]) + outputOf(m, dfav1.Machine_MACHINE_MEALY, t)
				rows = append(rows, []string{name, step, fmt.Sprint(m.Targets[t])})
				name = ""
			}
		}
		if name != "" {
			rows = append(rows, []string{name})
		}
	}
	return app.Aligned(rows)
}

func stateName(m *dfav1.Model, q uint32) string {
	name := fmt.Sprint(q) + outputOf(m, dfav1.Machine_MACHINE_MOORE, int(q))
	if q == 0 {
		name += " start"
	}
	if slices.Contains(m.Accepting, q) {
		name += " accept"
	}
	return name
}

// outputOf returns "/output" for a state or a transition, if the model is of the kind that has one there.
func outputOf(m *dfav1.Model, kind dfav1.Machine, i int) string {
	if m.Machine != kind {
		return ""
	}
	return "/" + outputName(m, m.Outputs[i])
}

// unknownOutput stands for an output that no example has shown.
const unknownOutput = "?"

func outputName(m *dfav1.Model, output int32) string {
	switch {
	case output < 0:
		return unknownOutput
	case m.OutputAlphabet[output] == unknownOutput:
		return strconv.Quote(unknownOutput)
	}
	return safe.Symbol(m.OutputAlphabet[output])
}
