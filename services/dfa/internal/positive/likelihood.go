package positive

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Scorer gives words their likelihood under a deterministic acceptor's frequencies.
//
// At each state a word takes a symbol of the alphabet, takes some other symbol, or
// stops. One imagined visit is spread evenly over these steps, so that no word is
// impossible. After a missing transition all steps are equally likely. The
// likelihoods of all words add up to 1, if other symbols count as one.
type Scorer struct {
	model            *automaton.Automaton
	edge             []float64 // log probabilities by edge,
	stop, unseen     []float64 // by state,
	outsideAutomaton float64   // and of any step after a missing transition
}

// NewScorer prepares the logarithms, in time proportional to the automaton's size.
func NewScorer(a *automaton.Automaton) *Scorer {
	share := 1 / float64(len(a.Alphabet)+2)
	s := &Scorer{model: a, outsideAutomaton: math.Log(share)}
	for q, stops := range a.StopCounts {
		counts := a.EdgeCounts[a.First[q]:a.First[q+1]]
		visits := 1 + float64(stops)
		for _, count := range counts {
			visits += float64(count)
		}
		smooth := func(count uint64) float64 { return math.Log((float64(count) + share) / visits) }
		for _, count := range counts {
			s.edge = append(s.edge, smooth(count))
		}
		s.stop = append(s.stop, smooth(stops))
		s.unseen = append(s.unseen, smooth(0))
	}
	return s
}

// LogLikelihood returns the natural logarithm of a word's likelihood. A symbol may be None.
func (s *Scorer) LogLikelihood(word []automaton.Symbol) (sum float64) {
	q := automaton.State(0)
	for i, symbol := range word {
		e := s.model.Find(q, symbol)
		if e == automaton.None {
			return sum + s.unseen[q] + float64(len(word)-i)*s.outsideAutomaton
		}
		sum, q = sum+s.edge[e], s.model.Edges[e].To
	}
	return sum + s.stop[q]
}
