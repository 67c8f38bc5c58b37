// Package machine plays and judges models for the benchmarks. It shares no code
// with the learners.
package machine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

// Read returns the model in a DOT file.
func Read(ctx context.Context, path string) (*dfav1.Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c, err := embedded.Start(embedded.Options{})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	model, err := c.DFA().ReadDot(ctx, &dfav1.ReadDotRequest{Dot: data})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// Empty returns a Mealy machine without transitions, whose inputs are i0, i1 and so on.
func Empty(states, inputs int, outputs ...string) *dfav1.Model {
	m := &dfav1.Model{Machine: dfav1.Machine_MACHINE_MEALY, States: uint32(states), OutputAlphabet: outputs}
	for input := range inputs {
		m.Alphabet = append(m.Alphabet, fmt.Sprint("i", input))
	}
	return m
}

// Add gives a Mealy machine a transition.
func Add(m *dfav1.Model, source, input, target uint32, output int32) {
	m.Sources = append(m.Sources, source)
	m.Symbols = append(m.Symbols, input)
	m.Targets = append(m.Targets, target)
	m.Outputs = append(m.Outputs, output)
}

// Random returns a complete Mealy machine with uniform targets and outputs.
func Random(rng *rand.Rand, states, inputs, outputs int) *dfav1.Model {
	m := Empty(states, inputs)
	for output := range outputs {
		m.OutputAlphabet = append(m.OutputAlphabet, fmt.Sprint("o", output))
	}
	for input := range uint32(inputs) {
		for q := range m.States {
			Add(m, q, input, rng.Uint32N(m.States), rng.Int32N(int32(outputs)))
		}
	}
	return m
}

// Table is a deterministic model, with an index of its transitions.
type Table struct {
	*dfav1.Model
	transitions map[arrow]int
}

type arrow struct {
	from   uint32
	symbol string
}

// New indexes a model.
func New(model *dfav1.Model) Table {
	t := Table{model, map[arrow]int{}}
	for i, from := range model.Sources {
		t.transitions[arrow{from, model.Alphabet[model.Symbols[i]]}] = i
	}
	return t
}

// Accepts runs an acceptor on the characters of a word.
func (t Table) Accepts(word string) bool {
	var q uint32
	for _, symbol := range word {
		i, known := t.transitions[arrow{q, string(symbol)}]
		if !known {
			return false
		}
		q = t.Targets[i]
	}
	return slices.Contains(t.Accepting, q)
}

// Step takes a Mealy machine's transition, and reports whether it has one with a known output.
func (t Table) Step(from uint32, input string) (to uint32, output string, known bool) {
	i, known := t.transitions[arrow{from, input}]
	if !known || t.Outputs[i] < 0 {
		return 0, "", false
	}
	return t.Targets[i], t.OutputAlphabet[t.Outputs[i]], true
}

// Equals reports whether another Mealy machine gives the same outputs on this one's inputs.
func (t Table) Equals(other Table) bool {
	queue := [][2]uint32{{0, 0}}
	seen := map[[2]uint32]bool{}
	for i := 0; i < len(queue); i++ {
		for _, input := range t.Alphabet {
			p, ours, weKnow := t.Step(queue[i][0], input)
			q, theirs, theyKnow := other.Step(queue[i][1], input)
			if weKnow != theyKnow || ours != theirs {
				return false
			}
			if next := [2]uint32{p, q}; !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return true
}
