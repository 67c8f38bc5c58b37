package diff

// Two samples of one system differ in their rare paths. A change's word is
// accepted by one machine, and fails at some step in the other. Say that the
// first sample is n times at that place and takes the step c times, while the
// second is there m times and never does. If both come from one system, the
// chance that all c fall into the first sample is at most
//
//	p = (n / (n + m)) ^ c.
//
// A place is a pair of states, but a machine counts by its own states, and a
// learner may have joined in one of them what the other machine keeps apart.
// So each sample's visits are divided among the pairs, by running its machine as
// a Markov chain beside the other. A step's count is then taken cautiously:
//
//	c = the step's count − the state's visits that belong to other pairs.
//
// The least such c from the change to the failure counts. Any state or transition
// could have differed by chance, so p is multiplied by their number before it is
// compared with the significance (Bonferroni).

import (
	"context"
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const significance = 0.05

// minimal is Minimal, but it adds up the counts of the states that it joins.
func minimal(ctx context.Context, a *automaton.Automaton, limit int) (*automaton.Automaton, error) {
	if a.StopCounts == nil {
		return a.Minimal(ctx, limit)
	}
	a = a.Trim() // a machine with counts is deterministic
	m := *a.Minimise()
	m.StopCounts = make([]uint64, m.States())
	m.EdgeCounts = make([]uint64, len(m.Edges))
	image := make([]automaton.State, a.States()) // known in time, as states are numbered breadth first
	for q := range automaton.State(a.States()) {
		m.StopCounts[image[q]] += a.StopCounts[q]
		for i := a.First[q]; i < a.First[q+1]; i++ {
			edge := m.Find(image[q], a.Edges[i].Symbol)
			m.EdgeCounts[edge] += a.EdgeCounts[i]
			image[a.Edges[i].To] = m.Edges[edge].To
		}
	}
	return &m, nil
}

// Visits returns how often the sample of a machine with counts is in a state.
func Visits(a *automaton.Automaton, q automaton.State) uint64 {
	visits := a.StopCounts[q]
	for _, count := range a.EdgeCounts[a.First[q]:a.First[q+1]] {
		visits += count
	}
	return visits
}

// chain is a machine with counts, beside another. Its pairs have its own state on the left.
type chain struct {
	own, other *automaton.Automaton
	visits     []float64        // by own state
	pairVisits map[Pair]float64 // the same, divided among pairs
}

// newChain lets a unit of probability flow from the initial states. Where the
// other machine fails, it goes on from the partner of the own state.
func newChain(own, other *automaton.Automaton, partners []automaton.State) *chain {
	const (
		negligible = 1e-9
		maxSteps   = 1 << 20 // by then the shares have settled, even if words are very long
	)
	c := &chain{own: own, other: other, visits: make([]float64, own.States()), pairVisits: map[Pair]float64{}}
	for q := range c.visits {
		c.visits[q] = float64(Visits(own, automaton.State(q)))
	}
	totals := make([]float64, own.States())
	pending := map[Pair]float64{{0, 0}: 1}
	queue := []Pair{{0, 0}}
	for steps := 0; len(queue) > 0 && steps < maxSteps; queue = queue[1:] {
		pair := queue[0]
		mass := pending[pair]
		delete(pending, pair)
		c.pairVisits[pair] += mass
		totals[pair.Left] += mass
		for i := own.First[pair.Left]; i < own.First[pair.Left+1] && mass > negligible; i++ {
			next := Pair{own.Edges[i].To, step(other, pair.Right, own.Edges[i].Symbol)}
			if next.Right == none {
				next.Right = partners[next.Left]
			}
			if _, queued := pending[next]; !queued {
				queue = append(queue, next)
			}
			pending[next] += mass * float64(own.EdgeCounts[i]) / max(c.visits[pair.Left], 1)
			steps++
		}
	}
	for pair, mass := range c.pairVisits {
		if mass > 0 {
			c.pairVisits[pair] = c.visits[pair.Left] * mass / totals[pair.Left]
		}
	}
	return c
}

// evidence judges the changes between two machines with counts.
type evidence struct {
	left, right *chain
	places      int
}

func newEvidence(r *Result) *evidence {
	toLeft := make([]automaton.State, r.Right.States())
	for _, pair := range r.States {
		if pair.Right != none {
			toLeft[pair.Right] = pair.Left
		}
	}
	return &evidence{
		left:   newChain(r.Left, r.Right, r.toRight),
		right:  newChain(r.Right, r.Left, toLeft),
		places: r.Left.States() + len(r.Left.Edges) + r.Right.States() + len(r.Right.Edges),
	}
}

// weigh judges a change by a word on which the machines differ, in which the
// change comes after changeAt symbols. Without counts, e is nil.
func (e *evidence) weigh(c *Change, word []automaton.Symbol, changeAt int) {
	switch {
	case e == nil:
		return
	case e.left.own.Run(word) == automaton.Accept:
		c.PValue = pValue(e.left, e.right, word, changeAt)
	default:
		c.PValue = pValue(e.right, e.left, word, changeAt)
	}
	c.FewExamples = c.PValue*float64(e.places) > significance
}

func pValue(accepts, rejects *chain, word []automaton.Symbol, changeAt int) float64 {
	a := accepts.own
	var pair Pair
	var n, m, c float64
	for i := 0; i <= len(word) && pair.Right != none; i++ {
		p := pair.Left
		n = accepts.pairVisits[pair]
		m = rejects.pairVisits[Pair{pair.Right, p}]
		count := a.StopCounts[p]
		if i < len(word) {
			edge := a.Find(p, word[i])
			if edge == none {
				return 1
			}
			count = a.EdgeCounts[edge]
			pair = Pair{a.Edges[edge].To, accepts.other.Step(pair.Right, word[i])}
		}
		cautious := float64(count) - (accepts.visits[p] - n)
		if i <= changeAt || cautious < c {
			c = cautious
		}
	}
	if c <= 0 {
		return 1
	}
	return math.Pow(n/(n+m), c)
}
