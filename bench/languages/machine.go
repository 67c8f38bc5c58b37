package main

import (
	"slices"

	"github.com/conjecture-lab/conjecture/bench/languages/target"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// machine runs a learned model without the product's help.
type machine struct {
	*dfav1.Model
	transitions map[arrow]int
}

type arrow struct {
	from   uint32
	symbol string
}

func newMachine(model *dfav1.Model) machine {
	m := machine{model, map[arrow]int{}}
	for i, from := range model.Sources {
		m.transitions[arrow{from, model.Alphabet[model.Symbols[i]]}] = i
	}
	return m
}

// labels reports whether an acceptor has a word's label right.
func (m machine) labels(example target.Example) bool {
	var q uint32
	for _, symbol := range example.Text {
		i, known := m.transitions[arrow{q, string(symbol)}]
		if !known {
			return example.Label == 0
		}
		q = m.Targets[i]
	}
	return slices.Contains(m.Accepting, q) == (example.Label == 1)
}

// follows reports whether a Mealy machine has every output of a walk right.
func (m machine) follows(walk target.Walk) bool {
	var q uint32
	for step, input := range walk.Inputs {
		i, known := m.transitions[arrow{q, input}]
		if !known || m.Outputs[i] < 0 || m.OutputAlphabet[m.Outputs[i]] != walk.Outputs[step] {
			return false
		}
		q = m.Targets[i]
	}
	return true
}
