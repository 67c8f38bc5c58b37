package monitor

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// steps numbers all that a trace can do next: first the model's edges, and then
// for each state the end of the trace.
type steps struct {
	model  *automaton.Automaton
	from   []automaton.State // by step
	counts []int64           // by step
	visits []int64           // by state
	// classes says that the model has edges which no trace took, beside others to the
	// same state, as when it takes any digit where it has seen some.
	classes bool
}

// newSteps takes each step of a model without counts to have been seen once.
func newSteps(model *automaton.Automaton) *steps {
	size := len(model.Edges) + model.States()
	s := &steps{model: model, from: make([]automaton.State, size), counts: make([]int64, size), visits: make([]int64, model.States())}
	counts := slices.Concat(model.EdgeCounts, model.StopCounts)
	for q := range automaton.State(model.States()) {
		for _, step := range s.out(q) {
			s.from[step] = q
			if model.StopCounts != nil {
				s.counts[step] = int64(min(counts[step], 1<<40)) // so that no sum overflows
			} else if s.symbol(step) != End || model.Labels[q] == automaton.Accept {
				s.counts[step] = 1
			}
			s.visits[q] += s.counts[step]
		}
	}
	for edge := range int32(len(model.Edges)) {
		s.classes = s.classes || s.counts[edge] == 0 && s.parallelTaken(edge)
	}
	return s
}

// possible reports whether a trace took a step, or one of its class.
func (s *steps) possible(step int32) bool {
	return s.counts[step] > 0 || s.classes && s.symbol(step) != End && s.parallelTaken(step)
}

// parallelTaken reports whether a trace took any edge between the two states of an edge.
func (s *steps) parallelTaken(edge int32) bool {
	q := s.from[edge]
	for other := s.model.First[q]; other < s.model.First[q+1]; other++ {
		if s.counts[other] > 0 && s.model.Edges[other].To == s.model.Edges[edge].To {
			return true
		}
	}
	return false
}

func (s *steps) end(q automaton.State) int32 { return int32(len(s.model.Edges)) + q }

// out lists a state's steps, with the end last.
func (s *steps) out(q automaton.State) (steps []int32) {
	for edge := s.model.First[q]; edge < s.model.First[q+1]; edge++ {
		steps = append(steps, edge)
	}
	return append(steps, s.end(q))
}

func (s *steps) symbol(step int32) automaton.Symbol {
	if int(step) >= len(s.model.Edges) {
		return End
	}
	return s.model.Edges[step].Symbol
}

// path appends the steps of a word that the model accepts.
func (s *steps) path(path []int32, word []automaton.Symbol) []int32 {
	q := automaton.State(0)
	for _, symbol := range word {
		edge := s.model.Find(q, symbol)
		path = append(path, edge)
		q = s.model.Edges[edge].To
	}
	return append(path, s.end(q))
}

func (s *steps) add(path []int32, times int64) {
	for _, step := range path {
		s.counts[step] += times
		s.visits[s.from[step]] += times
	}
}

// excessBits is what a step with some count costs in a state, less what it would
// cost if all symbols and the end were equally likely.
func (s *steps) excessBits(count int64, q automaton.State) float64 {
	probability := (float64(count) + 0.5) / float64(s.visits[q]+1)
	return -math.Log2(probability * float64(len(s.model.Alphabet)+1))
}

// orderWithout scores a trace of the sample with its own steps taken out of the
// counts. It is rejected if one of them is then impossible.
func (s *steps) orderWithout(path []int32) (score float32, rejected bool) {
	s.add(path, -1)
	defer s.add(path, 1)
	sum := 0.0
	for _, step := range path {
		sum = max(0, sum+s.excessBits(s.counts[step], s.from[step]))
		score = max(score, float32(sum))
		if !s.possible(step) {
			return score, true
		}
	}
	return score, false
}
