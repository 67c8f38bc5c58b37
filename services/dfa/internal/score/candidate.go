// Package score measures automata by description length: the bits that it takes
// to write down an automaton, and then the sample with its help. The shortest
// description wins, and the bits that it saves say how far to trust it.
package score

import "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"

// Candidate is an automaton that a source proposes for a sample.
type Candidate struct {
	// Automaton is deterministic, and has the sample's kind, alphabet and outputs.
	// It may disagree with some examples, each of which then adds to its cost.
	Automaton *automaton.Automaton
	// Bits is the length of the source's own description of it, such as a formula,
	// or 0 if there is none. It is charged that or its table, whichever is shorter.
	Bits float64
	// Description says in words what it accepts, or is empty.
	Description string
}
