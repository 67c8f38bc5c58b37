package automaton

import "slices"

// Default returns the label of a word that leaves the machine: Reject for an
// acceptor, else None.
func (a *Automaton) Default() Label {
	if a.Kind == Acceptor {
		return Reject
	}
	return None
}

// Deterministic reports whether no state has two transitions on one symbol.
func (a *Automaton) Deterministic() bool {
	for q := range State(a.States()) {
		for i := a.First[q] + 1; i < a.First[q+1]; i++ {
			if a.Edges[i].Symbol == a.Edges[i-1].Symbol {
				return false
			}
		}
	}
	return true
}

// Run returns what the machine says of a word; a Mealy machine says the output
// of the word's last symbol. A symbol may be None, which has no transition.
func (a *Automaton) Run(word []Symbol) Label {
	q, output := State(0), Label(None)
	for i, s := range word {
		e := a.Find(q, s)
		if e == None {
			return a.Default()
		}
		if e+1 < a.First[q+1] && a.Edges[e+1].Symbol == s {
			return a.runAllPaths(q, word[i:])
		}
		q, output = a.Edges[e].To, a.Edges[e].Output
	}
	if a.Kind == Mealy {
		return output
	}
	return a.Labels[q]
}

// runAllPaths runs a non-deterministic acceptor from q.
func (a *Automaton) runAllPaths(q State, word []Symbol) Label {
	current, next := []State{q}, []State(nil)
	inNext := make([]uint64, a.States()/64+1)
	for _, s := range word {
		next = next[:0]
		for _, p := range current {
			for e := a.Find(p, s); e != None && e < a.First[p+1] && a.Edges[e].Symbol == s; e++ {
				if to := a.Edges[e].To; inNext[to/64]&(1<<(to%64)) == 0 {
					inNext[to/64] |= 1 << (to % 64)
					next = append(next, to)
				}
			}
		}
		for _, p := range next {
			inNext[p/64] = 0
		}
		current, next = next, current
	}
	return a.labelOfSet(current)
}

func (a *Automaton) labelOfSet(states []State) Label {
	if slices.ContainsFunc(states, func(q State) bool { return a.Labels[q] == Accept }) {
		return Accept
	}
	return Reject
}

// Transduce appends a Mealy machine's output for each symbol of a word, which
// is None from the first missing transition on.
func (a *Automaton) Transduce(outputs []Label, word []Symbol) []Label {
	q := State(0)
	for i, s := range word {
		e := a.Find(q, s)
		if e == None {
			return append(outputs, filled(len(word)-i, None)...)
		}
		q = a.Edges[e].To
		outputs = append(outputs, a.Edges[e].Output)
	}
	return outputs
}

// RunPrefixes appends what a deterministic machine says of each prefix of a
// word, the empty one first.
func (a *Automaton) RunPrefixes(labels []Label, word []Symbol) []Label {
	labels = append(labels, a.Labels[0])
	if a.Kind == Mealy {
		return a.Transduce(labels, word)
	}
	q := State(0)
	for i, s := range word {
		q = a.Step(q, s)
		if q == None {
			return append(labels, filled(len(word)-i, a.Default())...)
		}
		labels = append(labels, a.Labels[q])
	}
	return labels
}

// Names spells a word with an alphabet's names.
func Names(alphabet []string, word []Symbol) []string {
	names := make([]string, len(word))
	for i, s := range word {
		names[i] = alphabet[s]
	}
	return names
}
