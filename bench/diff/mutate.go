package main

import (
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/bench/machine"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// change is a transition that differs, by its source in the original machine.
type change struct {
	kind   dfav1.ChangeKind
	source int
	symbol string
}

// newState is the source of a transition that leaves an added state.
const newState = -1

// mutate changes some transitions. Each gets another output, gets another
// target, is removed, or leads to a new state: a copy of its target with one
// more output changed, as a regression would make it.
func mutate(rng *rand.Rand, model *dfav1.Model, n int) (*dfav1.Model, map[change]int) {
	m := proto.CloneOf(model)
	planted := map[change]int{}
	another := func(old, choices int) int { return (old + 1 + rng.IntN(choices-1)) % choices }
	var removed []int
	for _, t := range rng.Perm(len(model.Sources))[:n] {
		c := change{dfav1.ChangeKind_CHANGE_KIND_CHANGED, int(m.Sources[t]), m.Alphabet[m.Symbols[t]]}
		switch rng.IntN(4) {
		case 0:
			m.Outputs[t] = int32(another(int(m.Outputs[t]), len(m.OutputAlphabet)))
		case 1:
			m.Targets[t] = uint32(another(int(m.Targets[t]), int(model.States)))
		case 2:
			c.kind = dfav1.ChangeKind_CHANGE_KIND_REMOVED
			removed = append(removed, t)
		case 3:
			first := len(m.Sources)
			for u, source := range model.Sources {
				if source == model.Targets[t] {
					machine.Add(m, m.States, model.Symbols[u], model.Targets[u], model.Outputs[u])
					planted[change{dfav1.ChangeKind_CHANGE_KIND_ADDED, newState, m.Alphabet[m.Symbols[u]]}]++
				}
			}
			u := first + rng.IntN(len(m.Sources)-first)
			m.Outputs[u] = int32(another(int(m.Outputs[u]), len(m.OutputAlphabet)))
			m.Targets[t] = m.States
			m.States++
		}
		planted[c]++
	}
	slices.Sort(removed)
	for _, t := range slices.Backward(removed) {
		m.Sources = slices.Delete(m.Sources, t, t+1)
		m.Symbols = slices.Delete(m.Symbols, t, t+1)
		m.Targets = slices.Delete(m.Targets, t, t+1)
		m.Outputs = slices.Delete(m.Outputs, t, t+1)
	}
	return m, planted
}
