package machine

import (
	"math/rand/v2"
	"slices"
)

// Walk is a run of a Mealy machine, as a line of JSON has it.
type Walk struct {
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
}

// Walks returns n runs of a complete Mealy machine, on between least and most uniform inputs.
func (t Table) Walks(rng *rand.Rand, n, least, most int) []Walk {
	inputs := slices.Sorted(slices.Values(t.Alphabet))
	return t.WalksBy(rng, n, least, most, func(uint32) []string { return inputs })
}

// WalksBy is Walks with each input drawn from those that choices gives for the state.
func (t Table) WalksBy(rng *rand.Rand, n, least, most int, choices func(state uint32) []string) []Walk {
	walks := make([]Walk, n)
	for i := range walks {
		var q uint32
		for range least + rng.IntN(most-least+1) {
			inputs := choices(q)
			input := inputs[rng.IntN(len(inputs))]
			next, output, _ := t.Step(q, input)
			walks[i].Inputs = append(walks[i].Inputs, input)
			walks[i].Outputs = append(walks[i].Outputs, output)
			q = next
		}
	}
	return walks
}

// Follows reports whether a Mealy machine has every output of a walk right.
func (t Table) Follows(walk Walk) bool {
	var q uint32
	for step, input := range walk.Inputs {
		next, output, known := t.Step(q, input)
		if !known || output != walk.Outputs[step] {
			return false
		}
		q = next
	}
	return true
}
