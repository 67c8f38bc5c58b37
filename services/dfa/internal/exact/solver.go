package exact

// The solver branches on the blue node with the fewest choices, so a dead end or
// a forced decision is seen first. Further merges only add labels, so a merge that
// fails is not tried again below that point of the search.
//
// An acceptor's blue node with no positive example beneath it needs no decision:
// its transition can be left out, which rejects all that lies beyond. That is
// ruled out if the automaton is to be complete.

import (
	"cmp"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

// tryCost is what trying a merge costs in steps, besides the nodes that it folds.
const tryCost = 8

type solver struct {
	h        *merge.Hypothesis
	complete bool
	limit    int // on the red nodes
	spend    func(steps int64) (goOn bool)
	stopped  bool

	steps, spent int64 // beside the hypothesis's work; and of both together

	failed [][]bool // by blue ID and red number: the merge is known to fail
	trail  []failure

	blues   []merge.Blue
	pending []merge.Node
}

type failure struct {
	blue int32
	red  merge.Red
}

// solve returns a consistent automaton with at most limit states, or nil if there
// is none or the solver has stopped. After nil it may be asked for a higher limit.
func (s *solver) solve(limit int) *automaton.Automaton {
	s.limit = limit
	// A node that fits no red one is a new state under any limit.
	for s.h.Reds() < limit && !s.stopped {
		b, merges, open := s.hardest()
		if !open || merges > 0 {
			break
		}
		s.h.Promote(b)
	}
	if !s.search() {
		return nil
	}
	if s.complete {
		return withLoops(s.h.Automaton()).Minimise()
	}
	return s.h.Automaton().Minimise()
}

// withLoops fills in the transitions that no example takes, without a new state.
func withLoops(a *automaton.Automaton) *automaton.Automaton {
	d := a.Draft()
	for q := range automaton.State(a.States()) {
		for symbol := range automaton.Symbol(len(a.Alphabet)) {
			if a.Find(q, symbol) == automaton.None {
				d.Transitions = append(d.Transitions, automaton.Transition{From: q, Symbol: symbol, To: q, Output: automaton.None})
			}
		}
	}
	return d.Build()
}

// search finishes the hypothesis, or leaves it as it was.
func (s *solver) search() bool {
	defer s.forget(len(s.trail))
	b, _, open := s.hardest()
	if s.stopped || !open {
		return !s.stopped
	}
	mark := s.h.Mark()
	for r := range merge.Red(s.h.Reds()) {
		if s.failed[b.ID][r] {
			continue
		}
		s.h.Merge(r, b)
		if s.search() {
			return true
		}
		s.h.Undo(mark)
	}
	if s.h.Reds() < s.limit {
		s.h.Promote(b)
		if s.search() {
			return true
		}
		s.h.Undo(mark)
	}
	return false
}

// hardest returns the blue node that merges with the fewest red ones, and of those
// the one with most labels beneath it. Open is false if none needs a decision.
func (s *solver) hardest() (hardest merge.Blue, merges int, open bool) {
	s.blues = append(s.blues[:0], s.h.Blues()...)
	slices.SortFunc(s.blues, func(a, b merge.Blue) int {
		return cmp.Or(cmp.Compare(s.h.Weight(b.Node), s.h.Weight(a.Node)), cmp.Compare(a.ID, b.ID))
	})
	s.steps += tryCost * int64(len(s.blues))
	forced := 0 // a node with so few merges leaves no choice
	if s.h.Reds() == s.limit {
		forced = 1
	}
	merges = s.h.Reds() + 1
	for _, b := range s.blues {
		if merges <= forced || !s.goOn() {
			break
		}
		if !s.needed(b.Node) {
			continue
		}
		if n := s.countMerges(b, merges); n < merges {
			hardest = b
			merges = n
			open = true
		}
	}
	return hardest, merges, open
}

// countMerges counts the red nodes that a blue one merges with, up to a bound.
func (s *solver) countMerges(b merge.Blue, bound int) (n int) {
	for int(b.ID) >= len(s.failed) {
		s.failed = append(s.failed, nil)
	}
	failed := append(s.failed[b.ID], make([]bool, max(0, s.h.Reds()-len(s.failed[b.ID])))...)
	s.failed[b.ID] = failed
	for r := merge.Red(0); int(r) < s.h.Reds() && n < bound; r++ {
		if failed[r] {
			continue
		}
		s.steps += tryCost
		if _, ok := s.h.Try(r, b); ok {
			n++
		} else {
			failed[r] = true
			s.trail = append(s.trail, failure{b.ID, r})
		}
	}
	return n
}

// forget drops the failures found since the trail had a length.
func (s *solver) forget(length int) {
	for _, f := range s.trail[length:] {
		s.failed[f.blue][f.red] = false
	}
	s.trail = s.trail[:length]
}

// needed reports whether an example would go wrong without the transition to a blue node.
func (s *solver) needed(blue merge.Node) bool {
	if s.complete || s.h.Sample().Kind() != automaton.Acceptor {
		return true
	}
	s.pending = append(s.pending[:0], blue)
	for ; len(s.pending) > 0; s.steps++ {
		n := s.pending[len(s.pending)-1]
		if s.h.Label(n) == automaton.Accept {
			return true
		}
		s.pending = s.pending[:len(s.pending)-1]
		for child := range s.h.Children(n) {
			s.pending = append(s.pending, child.Node)
		}
	}
	return false
}

// goOn pays for the work done, a unit at a time, and reports whether any budget is left.
func (s *solver) goOn() bool {
	if due := s.steps + s.h.Work() - s.spent; due >= work.StepsPerUnit && !s.stopped {
		s.spent += due
		s.stopped = !s.spend(due)
	}
	return !s.stopped
}
