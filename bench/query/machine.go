package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func randomModel(rng *rand.Rand, states, inputs, outputs uint32) *dfav1.Model {
	m := &dfav1.Model{Machine: dfav1.Machine_MACHINE_MEALY, States: states}
	for output := range outputs {
		m.OutputAlphabet = append(m.OutputAlphabet, fmt.Sprint("o", output))
	}
	for input := range inputs {
		m.Alphabet = append(m.Alphabet, fmt.Sprint("i", input))
		for state := range states {
			m.Sources = append(m.Sources, state)
			m.Symbols = append(m.Symbols, input)
			m.Targets = append(m.Targets, rng.Uint32N(states))
			m.Outputs = append(m.Outputs, rng.Int32N(int32(outputs)))
		}
	}
	return m
}

// machine is a Mealy machine as a table.
type machine struct {
	states uint32
	inputs []string
	edges  map[string][]edge // by input and state
}

// edge is a transition. The zero value is a missing one.
type edge struct {
	exists bool
	target uint32
	output string
}

func newMachine(model *dfav1.Model) *machine {
	m := &machine{states: model.States, inputs: model.Alphabet, edges: map[string][]edge{}}
	for _, input := range m.inputs {
		m.edges[input] = make([]edge, m.states)
	}
	for i, source := range model.Sources {
		m.edges[m.inputs[model.Symbols[i]]][source] = edge{true, model.Targets[i], model.OutputAlphabet[model.Outputs[i]]}
	}
	return m
}

// redirect gives a random transition another target.
func (m *machine) redirect(rng *rand.Rand) {
	e := &m.edges[m.inputs[rng.IntN(len(m.inputs))]][rng.Uint32N(m.states)]
	e.target = (e.target + 1 + rng.Uint32N(max(m.states-1, 1))) % m.states
}

// equals reports whether another machine over the same inputs gives the same outputs.
func (m *machine) equals(other *machine) bool {
	queue := [][2]uint32{{0, 0}}
	seen := map[[2]uint32]bool{}
	for i := 0; i < len(queue); i++ {
		for _, input := range m.inputs {
			ours, theirs := m.edges[input][queue[i][0]], other.edges[input][queue[i][1]]
			if ours.exists != theirs.exists || ours.output != theirs.output {
				return false
			}
			if next := [2]uint32{ours.target, theirs.target}; !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return true
}

// system plays a machine.
type system struct {
	machine *machine
	rng     *rand.Rand
	state   uint32
}

func (s *system) Reset(context.Context) (string, error) {
	time.Sleep(*delay)
	s.state = 0
	return "", nil
}

func (s *system) Step(_ context.Context, input string) (string, error) {
	time.Sleep(*delay)
	e := s.machine.edges[input][s.state]
	if !e.exists {
		return "", fmt.Errorf("the machine has no transition from state %d", s.state)
	}
	s.state = e.target
	if s.rng.Float64() < *noise {
		return "TIMEOUT", nil
	}
	return e.output, nil
}
