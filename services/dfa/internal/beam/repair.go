package beam

// A beam often finds most of the target despite a wrong merge or two, made early
// on little evidence, and then spends many states on the examples that those
// send astray. A repair rebuilds a random part of such an automaton and searches
// the rest again. An early merge that it leaves out is then decided last, with
// the evidence of everything else.

import (
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

// Each repair draws its own rates from these ranges.
const (
	leastKept, mostKept           = 0.2, 1.2  // share of the transitions that is visited, heaviest first
	leastDropped, mostDropped     = 0.04, 0.4 // share of the merges among those that is left out
	leastForgotten, mostForgotten = 0.02, 0.3 // share of the states that is left out
)

// Of the merges left out, this share is made a promotion. Two states that are nearly
// alike have such evidence for merging that no beam would part them.
const splitShare = 0.3

// repair improves an automaton until a number of tries, and of steps, have been in vain.
// It moves on to any result that costs no more than the least so far.
func (s *Search) repair(a *automaton.Automaton, tries int, effort int64) {
	least := s.clones[0].Cost(a)
	for stalled, since := 0, s.steps; (stalled < tries || s.steps-since < effort) && !s.meter.Done(); {
		stalled += batchSize
		for _, r := range s.repairBatch(a) {
			s.spend(r.steps, "repairing an automaton")
			if r.automaton == nil {
				continue
			}
			s.offer(r.automaton, r.cost)
			if r.cost < least {
				least = r.cost
				stalled = 0
				since = s.steps
			}
			if r.cost == least {
				a = r.automaton
			}
		}
	}
}

type repaired struct {
	automaton *automaton.Automaton // nil if the repair was given up
	cost      float64
	steps     int64
}

// repairBatch tries several repairs of one automaton, each on one core.
func (s *Search) repairBatch(a *automaton.Automaton) []repaired {
	results, seed := make([]repaired, batchSize), s.rng.Uint64()
	parallel.For(len(s.clones), batchSize, func(worker, i int) {
		e := s.clones[worker]
		r := &results[i]
		rng := rand.New(rand.NewPCG(seed, uint64(i)))
		narrow, prior := s.newBeam(repairWidth), s.prior(rng)
		narrow.spend = func(steps int64) bool {
			r.steps += steps
			return true
		}
		defer e.Undo(e.Mark())
		before := e.Steps()
		rebuild(e, a, rng, narrow.cancelled)
		r.steps = e.Steps() - before + int64(e.Hypothesis().Nodes())
		r.automaton = finish(narrow, []Evidence{e}, prior)
		if r.automaton != nil {
			r.cost = e.Cost(r.automaton)
		}
	})
	return results
}

// rebuild makes a random part of the decisions that lead from the prefix tree
// to a consistent automaton. It stops early when cancelled.
func rebuild(e Evidence, a *automaton.Automaton, rng *rand.Rand, cancelled func() bool) {
	const unseen, forgotten = -1, -2
	var (
		h        = e.Hypothesis()
		visits   = int(between(rng, leastKept, mostKept) * float64(len(a.Edges)))
		drop     = between(rng, leastDropped, mostDropped)
		forget   = between(rng, leastForgotten, mostForgotten)
		states   = []automaton.State{0} // by red node; None for one that a split made
		reds     = make([]merge.Red, a.States())
		leftOpen = map[int32]bool{}
	)
	for q := 1; q < len(reds); q++ {
		reds[q] = unseen
	}
	for ; visits > 0 && !cancelled(); visits-- {
		place, mass := heaviest(e, leftOpen)
		if mass == 0 {
			return
		}
		b := h.Blues()[place]
		q, kept := automaton.State(automaton.None), false
		if p := states[b.Parent]; p != automaton.None {
			q = a.Step(p, b.Symbol)
		}
		switch {
		case q == automaton.None || reds[q] == forgotten:
		case reds[q] != unseen:
			if rng.Float64() >= drop {
				_, kept = e.Merge(reds[q], b)
			} else if rng.Float64() < splitShare {
				h.Promote(b)
				states = append(states, automaton.None)
			}
		case h.Reds() > fewReds && rng.Float64() < forget:
			reds[q] = forgotten
		default:
			reds[q] = h.Promote(b)
			states = append(states, q)
			kept = true
		}
		if !kept {
			leftOpen[b.ID] = true
		}
	}
}
