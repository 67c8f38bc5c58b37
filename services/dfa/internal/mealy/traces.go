package mealy

import (
	"slices"
	"strconv"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

type step struct {
	input  automaton.Symbol
	output automaton.Label
}

// traces are runs of a Mealy machine from one state.
type traces [][]step

// newTraces returns nil unless the sample has an output for every step. A Moore
// machine's step has the output of the state that it enters, and first is that of
// its initial state.
func newTraces(examples *sample.Snapshot) (t traces, first automaton.Label) {
	if examples.Kind() == automaton.Acceptor {
		return nil, unknown
	}
	first = unknown
	for example := range examples.All() {
		var trace []step
		for length, output := range example.Labels() {
			if length == 0 {
				first = output
			} else {
				trace = append(trace, step{example.Word[length-1], output})
			}
		}
		if len(trace) < len(example.Word) {
			return nil, unknown
		}
		t = append(t, trace)
	}
	return t, first
}

func (t traces) steps() (n int) {
	for _, trace := range t {
		n += len(trace)
	}
	return n
}

// first returns the first traces, with about so many steps.
func (t traces) first(steps int) traces {
	n := 0
	for ; n < len(t) && steps > 0; n++ {
		steps -= len(t[n])
	}
	return t[:n:n]
}

// snapshot returns the traces as a sample whose names are their numbers, or nil if
// they contradict each other. Its inputs keep their numbers; its outputs may not.
func (t traces) snapshot(inputs int) *sample.Snapshot {
	store := sample.Numbered(automaton.Mealy, inputs)
	for _, trace := range t {
		word := make([]automaton.Symbol, len(trace))
		outputs := make([]automaton.Label, len(trace))
		for i, s := range trace {
			word[i] = s.input
			outputs[i] = store.Output(strconv.Itoa(int(s.output)))
		}
		if store.AddTrace(word, outputs, 0) != nil {
			return nil
		}
	}
	return store.Snapshot()
}

// restore gives a machine that was learned from a snapshot the traces' outputs, of so many.
func restore(a *automaton.Automaton, outputs int) *automaton.Automaton {
	var names []string
	for output := range outputs {
		names = append(names, strconv.Itoa(output))
	}
	return a.Widen(a.Alphabet, names)
}

// used returns the part of a complete machine that the traces take from a state, or
// nil if it has one of their outputs wrong. It has the sample's names.
func (t traces) used(a *automaton.Automaton, initial automaton.State, examples *sample.Snapshot) *automaton.Automaton {
	taken := make([]bool, len(a.Edges))
	draft := automaton.Draft{Kind: automaton.Mealy, Alphabet: examples.Alphabet(), Outputs: examples.Outputs(), Initial: initial, Labels: a.Labels}
	for _, trace := range t {
		q := initial
		for _, s := range trace {
			i := a.Find(q, s.input)
			e := a.Edges[i]
			if e.Output != s.output {
				return nil
			}
			if !taken[i] {
				taken[i] = true
				draft.Transitions = append(draft.Transitions, automaton.Transition{From: q, Symbol: s.input, To: e.To, Output: e.Output})
			}
			q = e.To
		}
	}
	return draft.Build()
}

// moore returns the Moore machine whose states are a Mealy machine's, each with the
// output by which it was entered.
func moore(a *automaton.Automaton, first automaton.Label) *automaton.Automaton {
	draft := automaton.Draft{Kind: automaton.Moore, Alphabet: a.Alphabet, Outputs: a.Outputs}
	states := []cell{{first, 0}}
	for q := 0; q < len(states); q++ {
		draft.Labels = append(draft.Labels, states[q].output)
		for _, e := range a.Out(states[q].target) {
			to := slices.Index(states, cell{e.Output, e.To})
			if to < 0 {
				to = len(states)
				states = append(states, cell{e.Output, e.To})
			}
			draft.Transitions = append(draft.Transitions, automaton.Transition{From: int32(q), Symbol: e.Symbol, To: int32(to)})
		}
	}
	return draft.Build().Minimise()
}
