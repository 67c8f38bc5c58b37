package active

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// transition numbers a state and an input: state*inputs + input.
type transition = int32

// hypothesis is a machine whose states are those of the basis. A transition
// that no answer has taken yet has neither target nor output.
type hypothesis struct {
	inputs int32
	next   []state
	output []label
	labels []label // by state in a Moore machine; else all none
}

func newHypothesis(states int, inputs int32) *hypothesis {
	return &hypothesis{
		inputs: inputs,
		next:   slices.Repeat([]state{none}, states*int(inputs)),
		output: slices.Repeat([]label{none}, states*int(inputs)),
		labels: slices.Repeat([]label{none}, states),
	}
}

func (h *hypothesis) states() int                        { return len(h.labels) }
func (h *hypothesis) at(q state, a symbol) transition    { return q*h.inputs + a }
func (h *hypothesis) source(t transition) state          { return t / h.inputs }
func (h *hypothesis) input(t transition) symbol          { return t % h.inputs }
func (h *hypothesis) complete() bool                     { return !slices.Contains(h.next, none) }
func (h *hypothesis) row(table []int32, q state) []int32 { return table[q*h.inputs:][:h.inputs] }

// run returns the state that a word leads to, or none.
func (h *hypothesis) run(q state, word []symbol) state {
	for _, a := range word {
		if q == none {
			break
		}
		q = h.next[h.at(q, a)]
	}
	return q
}

// admits reports whether a transition with an output may lead to a state.
func (h *hypothesis) admits(output label, q state) bool {
	return h.labels[q] == none || h.labels[q] == output
}

// distance counts the inputs on which two states are known to give different outputs.
func (h *hypothesis) distance(p, q state) (differing int) {
	others := h.row(h.output, q)
	for a, output := range h.row(h.output, p) {
		if output != others[a] && output != none && others[a] != none {
			differing++
		}
	}
	return differing
}

// pair is an entry of a breadth-first search through two machines at once.
type pair struct {
	p, q   state
	parent int32
	input  symbol
}

// wordTo returns the word that leads to an entry of the search, and then one more input.
func wordTo(queue []pair, i int, last symbol) []symbol {
	word := []symbol{last}
	for ; i > 0; i = int(queue[i].parent) {
		word = append(word, queue[i].input)
	}
	slices.Reverse(word)
	return word
}

// separator returns a shortest word on which two states give different
// outputs, or nil. It is the same word in either order of the states.
func (h *hypothesis) separator(p, q state) []symbol {
	queue := []pair{{p: min(p, q), q: max(p, q)}}
	seen := map[[2]state]bool{}
	for i := 0; i < len(queue); i++ {
		first, second := h.at(queue[i].p, 0), h.at(queue[i].q, 0)
		for a := range h.inputs {
			if h.output[first+a] != h.output[second+a] && h.next[first+a] != none && h.next[second+a] != none {
				return wordTo(queue, i, a)
			}
		}
		for a := range h.inputs {
			p, q := h.next[first+a], h.next[second+a]
			if p != q && p != none && q != none && !seen[[2]state{p, q}] {
				seen[[2]state{p, q}] = true
				queue = append(queue, pair{p, q, int32(i), a})
			}
		}
	}
	return nil
}

// shortestPaths returns for each state the last transition of a shortest path to it, or none.
func (h *hypothesis) shortestPaths(from state) []transition {
	last := slices.Repeat([]transition{none}, h.states())
	queue := append(make([]state, 0, h.states()), from)
	for i := 0; i < len(queue); i++ {
		for a, q := range h.row(h.next, queue[i]) {
			if q != none && q != from && last[q] == none {
				last[q] = h.at(queue[i], symbol(a))
				queue = append(queue, q)
			}
		}
	}
	return last
}

// draft returns the machine without names.
func (h *hypothesis) draft() automaton.Draft {
	d := automaton.Draft{Labels: slices.Clone(h.labels)}
	for t, q := range h.next {
		if q != none {
			t := transition(t)
			d.Transitions = append(d.Transitions, automaton.Transition{From: h.source(t), Symbol: h.input(t), To: q, Output: h.output[t]})
		}
	}
	return d
}
