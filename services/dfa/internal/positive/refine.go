package positive

// The minimal automaton of a language forgets all that only changes how probable
// a word is: for a Markov chain in which every word is possible, it has one state.
// So its states are divided again, where that makes the sample far more probable.

import (
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// More states must raise the log posterior by so much in all, and for each word.
const (
	leastGain        = 10
	leastGainPerWord = 0.01
)

// paysToRefine reports whether an automaton as it was found is far more probable than any minimal one.
func (t *tree) paysToRefine(c candidate) bool {
	words := float64(t.words[t.len()].weightBefore)
	return c.foundPosterior > c.logPosterior+leastGain+leastGainPerWord*words
}

// product accepts the language, and has the pairs of states that the sample reaches.
// Where the sample never takes a transition of the language from a pair, it leads to where
// that transition most often does.
func (t *tree) product(meter *work.Meter, language, fine *automaton.Automaton) *automaton.Automaton {
	type pair struct{ language, fine automaton.State }
	type move struct {
		from   automaton.State
		symbol automaton.Symbol
	}
	pairs := []pair{{}}
	states := map[pair]automaton.State{{}: 0}
	edges := map[move]int32{}
	d := automaton.Draft{Alphabet: t.alphabet}
	step := func(q automaton.State, symbol automaton.Symbol) (int32, automaton.State) {
		edge, known := edges[move{q, symbol}]
		if !known {
			next := pair{language.Step(pairs[q].language, symbol), fine.Step(pairs[q].fine, symbol)}
			if _, known := states[next]; !known {
				states[next] = automaton.State(len(pairs))
				pairs = append(pairs, next)
			}
			edge = int32(len(d.Transitions))
			edges[move{q, symbol}] = edge
			d.Transitions = append(d.Transitions, automaton.Transition{From: q, Symbol: symbol, To: states[next]})
		}
		return edge, d.Transitions[edge].To
	}
	take := func(edge int32, n int64) { d.Transitions[edge].Count += uint64(n) }
	if !t.run(meter, byWeight, step, take, func(int32, int64) {}) {
		return nil
	}
	usual := make([]automaton.Transition, len(language.Edges))
	for _, e := range d.Transitions {
		if u := &usual[language.Find(pairs[e.From].language, e.Symbol)]; e.Count > u.Count {
			*u = e
		}
	}
	for q, p := range pairs {
		d.Labels = append(d.Labels, language.Labels[p.language])
		for _, u := range usual[language.First[p.language]:language.First[p.language+1]] {
			if _, taken := edges[move{automaton.State(q), u.Symbol}]; !taken {
				d.Transitions = append(d.Transitions, automaton.Transition{From: automaton.State(q), Symbol: u.Symbol, To: u.To})
			}
		}
	}
	return d.Build()
}
