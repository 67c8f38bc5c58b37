// Package dot reads and writes machines in Graphviz's language.
//
// It reads acceptors, Moore and Mealy machines as AALpy and LearnLib write
// them. What it writes is meant for the eye, with parallel edges joined and the
// sink hidden, and yet reads back as the same model: a few attributes that
// Graphviz ignores keep the rest.
package dot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// none stands for no state, and for an unknown output.
const none = -1

// Diagram is what a picture of a machine shows. Names in it are quoted where
// they would be unclear otherwise.
type Diagram struct {
	States []State // the first is initial
	Edges  []Edge
	// Sink is the rejecting state that is left out, or -1.
	Sink int
}

// State is a state with its number in the model.
type State struct {
	Number    int
	Accepting bool
	Output    string // a Moore machine's, if it is known
}

// Edge joins the transitions between two states, which are given by their numbers.
type Edge struct {
	From, To    int
	Transitions []int    // indexes into the model's lists
	Label       []string // lines
}

// lineWidth is where a label's list goes on in the next line, in bytes.
const lineWidth = 24

// Draw returns the diagram of a valid model.
func Draw(m *dfav1.Model) Diagram { return draw(m, true) }

func draw(m *dfav1.Model, tidy bool) Diagram {
	d := Diagram{Sink: none}
	accepting := make([]bool, m.States)
	for _, q := range m.Accepting {
		accepting[q] = true
	}
	if tidy {
		d.Sink = findSink(m, accepting)
	}
	for q := range int(m.States) {
		state := State{Number: q, Accepting: accepting[q]}
		if m.Machine == dfav1.Machine_MACHINE_MOORE && m.Outputs[q] != none {
			state.Output = quote(m.OutputAlphabet[m.Outputs[q]])
		}
		if q != d.Sink {
			d.States = append(d.States, state)
		}
	}
	edges := map[[2]int]int{}
	for t := range m.Sources {
		from, to := int(m.Sources[t]), int(m.Targets[t])
		if to == d.Sink {
			continue
		}
		i, known := edges[[2]int{from, to}]
		if !known || !tidy {
			i = len(d.Edges)
			edges[[2]int{from, to}] = i
			d.Edges = append(d.Edges, Edge{From: from, To: to})
		}
		d.Edges[i].Transitions = append(d.Edges[i].Transitions, t)
	}
	for i := range d.Edges {
		d.Edges[i].label(m, tidy)
	}
	return d
}

// findSink returns a state of a complete deterministic acceptor that rejects
// every word and is not initial. Missing transitions can then stand for it.
func findSink(m *dfav1.Model, accepting []bool) int {
	if !isAcceptor(m.Machine) || len(m.TransitionCounts) > 0 || len(m.Sources) != int(m.States)*len(m.Alphabet) {
		return none
	}
	taken := make([]bool, len(m.Sources))
	live := slices.Clone(accepting)
	for t, from := range m.Sources {
		cell := int(from)*len(m.Alphabet) + int(m.Symbols[t])
		if taken[cell] {
			return none
		}
		taken[cell], live[from] = true, live[from] || m.Targets[t] != from
	}
	live[0] = true
	return slices.Index(live, false)
}

func isAcceptor(machine dfav1.Machine) bool {
	return machine != dfav1.Machine_MACHINE_MOORE && machine != dfav1.Machine_MACHINE_MEALY
}

// label lists the edge's symbols. Those of a Mealy machine are grouped by
// output, as "a, b / x", and Transitions is put into the same order.
func (e *Edge) label(m *dfav1.Model, tidy bool) {
	output := func(t int) int32 {
		if m.Machine == dfav1.Machine_MACHINE_MEALY {
			return m.Outputs[t]
		}
		return none
	}
	// As unsigned numbers, unknown outputs come last.
	slices.SortStableFunc(e.Transitions, func(s, t int) int { return cmp.Compare(uint32(output(s)), uint32(output(t))) })
	line := ""
	for i, t := range e.Transitions {
		line += quote(m.Alphabet[m.Symbols[t]])
		last := i+1 == len(e.Transitions) || output(e.Transitions[i+1]) != output(t)
		switch {
		case last && output(t) != none && tidy && len(line)+len(m.OutputAlphabet[output(t)]) > 2*lineWidth:
			e.Label, line = append(e.Label, line+" /"), quote(m.OutputAlphabet[output(t)])
		case last && output(t) != none && tidy:
			line += " / " + quote(m.OutputAlphabet[output(t)])
		case last && output(t) != none:
			line += "/" + quote(m.OutputAlphabet[output(t)])
		case !last:
			line += ","
		}
		if last || len(line)+len(m.Alphabet[m.Symbols[e.Transitions[i+1]]]) >= lineWidth {
			e.Label, line = append(e.Label, line), ""
		} else {
			line += " "
		}
	}
}

// quote writes a name as a Go string if it holds a separator or anything unprintable.
func quote(name string) string {
	odd := func(r rune) bool { return strings.ContainsRune(`",/`, r) || r == utf8.RuneError || !unicode.IsPrint(r) }
	if name != "" && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, odd) {
		return name
	}
	return strings.ReplaceAll(strconv.Quote(name), string(utf8.RuneError), `\ufffd`)
}

// step is a symbol on an edge, and its output if it has one.
type step struct {
	symbol    string
	output    string
	hasOutput bool
}

// parseLabel is the inverse of Edge.label, with the lines joined by line feeds.
func parseLabel(label string) (steps []step) {
	open := 0 // the first step that awaits an output
	for isOutput := false; label != ""; {
		var name string
		name, label = cutName(label)
		if isOutput {
			for ; open < len(steps); open++ {
				steps[open].output, steps[open].hasOutput = name, true
			}
		} else {
			steps = append(steps, step{symbol: name})
		}
		isOutput = strings.HasPrefix(label, "/")
		if label != "" {
			label = strings.TrimLeft(label[1:], " \n")
		}
	}
	return steps
}

// cutName cuts off a name, up to the separator after it.
func cutName(s string) (name, rest string) {
	if quoted, err := strconv.QuotedPrefix(s); err == nil && s[0] == '"' {
		name, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		rest = strings.TrimLeft(s[len(quoted):], " ")
		if rest == "" || strings.ContainsAny(rest[:1], ",/\n") {
			return name, rest
		}
	}
	end := strings.IndexAny(s, ",/\n")
	if end < 0 {
		end = len(s)
	}
	return strings.TrimSpace(s[:end]), s[end:]
}
