package score

import (
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// WithExceptions returns the minimal automaton that gives some examples their own labels,
// and says of every other word what a deterministic automaton does. Each prefix of
// those examples gets its own copy of the state to which it leads.
func WithExceptions(a *automaton.Automaton, examples *sample.Snapshot, indices []int) *automaton.Automaton {
	d := a.Draft()
	d.StopCounts = nil
	type cell struct {
		from   automaton.State
		symbol automaton.Symbol
	}
	cells := map[cell]int{} // the transitions of the copies
	clone := func(q automaton.State) automaton.State {
		twin := automaton.State(len(d.Labels))
		d.Labels = append(d.Labels, a.Default())
		if q == automaton.None {
			return twin
		}
		d.Labels[twin] = a.Labels[q]
		for _, e := range a.Out(q) {
			cells[cell{twin, e.Symbol}] = len(d.Transitions)
			d.Transitions = append(d.Transitions, automaton.Transition{From: twin, Symbol: e.Symbol, To: e.To, Output: e.Output})
		}
		return twin
	}
	d.Initial = clone(0)
	for _, index := range indices {
		example := examples.At(index)
		states, transitions := []automaton.State{d.Initial}, []int{automaton.None} // by length
		for i, symbol := range example.Word {
			t, ok := cells[cell{states[i], symbol}]
			if !ok {
				t = len(d.Transitions)
				cells[cell{states[i], symbol}] = t
				d.Transitions = append(d.Transitions, automaton.Transition{From: states[i], Symbol: symbol, To: automaton.None, Output: automaton.None})
			}
			if to := d.Transitions[t].To; int(to) < a.States() {
				twin := clone(to)
				d.Transitions[t].To = twin
			}
			states = append(states, d.Transitions[t].To)
			transitions = append(transitions, t)
		}
		for length, label := range example.Labels() {
			if a.Kind == automaton.Mealy {
				d.Transitions[transitions[length]].Output = label
			} else {
				d.Labels[states[length]] = label
			}
		}
	}
	return d.Build().Minimise()
}
