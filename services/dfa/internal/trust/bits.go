package trust

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Information returns the bits in a sequence of labels, given how often each occurs.
func Information(counts []int) float64 {
	total, bits := 0.0, 0.0
	for _, count := range counts {
		if n := float64(count); n > 0 {
			total, bits = total+n, bits-n*math.Log2(n)
		}
	}
	return bits + total*math.Log2(max(total, 1))
}

// Describe returns the bits that it takes to write an automaton down: which
// transitions it has, where they lead, and its labels. The numbering of the
// states carries no information.
func Describe(a *automaton.Automaton) float64 {
	states, edges := a.States(), len(a.Edges)
	bits := Information([]int{edges, max(states*len(a.Alphabet)-edges, 0)})
	labels := make([]int, max(len(a.Outputs), 2)+1)
	if a.Kind == automaton.Mealy {
		for _, edge := range a.Edges {
			labels[edge.Output+1]++
		}
	} else {
		for _, label := range a.Labels {
			labels[label+1]++
		}
	}
	numberings, _ := math.Lgamma(float64(states))
	return bits + float64(edges)*math.Log2(float64(states)) - numberings/math.Ln2 + Information(labels)
}
