package mealy

// An iterated local search. Each pass keeps a random part of the current machine's
// merges, and makes the others anew; the machine with the shortest description wins.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	patience    = 100 // passes without gain that end the search
	temperature = 2.0 // in bits
	// A pass is given up at so many states more than the current machine has.
	spareStates = 8
	// Larger tables are left to plain state merging, for the prior reads a row and a column for each cell.
	maxStates, maxCells = 1000, 1 << 16
	// One pass in so many keeps nothing. The others drop at most these shares of the
	// states, least visited first, and of the transitions.
	freshOneIn         = 10
	droppedStates      = 0.9
	droppedTransitions = 0.8
	// A repair drops at most this share of the transitions, most blamed first.
	mostBlamed = 0.6
)

// search returns the best machine that it finds in so many steps. Its first pass
// may take all that the meter has left. The guide, which may be nil, is a machine that
// has a few of the examples wrong: some passes keep its transitions, but for those
// most to blame.
func search(m *work.Meter, steps int64, examples *sample.Snapshot, guide *automaton.Automaton, rng *rand.Rand) *automaton.Automaton {
	h, err := merge.New(m.Context(), examples, merge.Options{Weights: true, Edges: true})
	if err != nil {
		return nil
	}
	f := newFolder(h, rng)
	var blame []float64
	repair := func() {
		most := slices.Sorted(slices.Values(blame))[int(float64(len(blame)-1)*(1-rng.Float64()*rng.Float64()*mostBlamed))]
		f.follow(guide, func(edge int32) bool { return blame[edge] < most || blame[edge] == 0 })
	}
	if guide != nil {
		blame = blameEdges(guide, examples)
		repair()
	}
	best := f.finish(m, min(maxStates, maxCells/len(examples.Alphabet())))
	if best == nil {
		return nil
	}
	part := m.Part(steps)
	defer m.Join(part)
	p, least := describe(best)
	part.Spend(p.steps)
	current := best
	bits := least
	visits := countVisits(current, examples)
	for stalled := 0; stalled < patience && !part.Done(); stalled++ {
		if guide != nil && current.States() > guide.States() && rng.IntN(2) == 0 {
			repair()
		} else if rng.IntN(freshOneIn) > 0 {
			fewest := slices.Sorted(slices.Values(visits))[int(rng.Float64()*droppedStates*float64(len(visits)))]
			dropped := rng.Float64() * droppedTransitions
			f.follow(current, func(edge int32) bool { return visits[current.Edges[edge].To] >= fewest && rng.Float64() >= dropped })
		}
		next := f.finish(part, current.States()+spareStates)
		if next == nil || next.Equal(current) {
			continue
		}
		p, nextBits := describe(next)
		part.Spend(p.steps)
		if nextBits >= bits-temperature*math.Log(1-rng.Float64()) {
			continue
		}
		current = next
		bits = nextBits
		visits = countVisits(current, examples)
		part.Spend(2 * h.Nodes())
		if bits < least-1e-6 {
			best = current
			least = bits
			stalled = 0
		}
	}
	return best
}

// blameEdges returns, for each transition, the share of its uses after which the
// machine has an output wrong.
func blameEdges(a *automaton.Automaton, examples *sample.Snapshot) []float64 {
	outputs := automaton.Translate(examples.Outputs(), a.Outputs)
	blame := make([]float64, len(a.Edges))
	uses := make([]float64, len(a.Edges))
	var path []int32
	for example := range examples.All() {
		path = path[:0]
		q := automaton.State(0)
		for i, input := range example.Word {
			edge := a.Find(q, input)
			if edge == unknown {
				break
			}
			path = append(path, edge)
			uses[edge]++
			q = a.Edges[edge].To
			if a.Edges[edge].Output != outputs[example.Outputs[i]] {
				for _, edge := range path {
					blame[edge]++
				}
				break
			}
		}
	}
	for edge := range blame {
		blame[edge] /= uses[edge] + 1
	}
	return blame
}

func countVisits(a *automaton.Automaton, examples *sample.Snapshot) []int {
	visits := make([]int, a.States())
	for example := range examples.All() {
		q := automaton.State(0)
		for _, input := range example.Word {
			q = a.Step(q, input)
			visits[q]++
		}
	}
	return visits
}
