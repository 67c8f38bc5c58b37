package inclusion

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// automaton is the non-deterministic automaton of a union: for each pattern, a
// chain with one state for each symbol of a shortest match, and a final one.
type automaton struct {
	states  []state
	initial []int32
}

type state struct {
	symbol string // leads to the next state; "" stands for any
	loops  bool   // on any symbol
	final  bool
	first  int32 // of the chain
}

func newAutomaton(patterns []pattern.Pattern) *automaton {
	a := &automaton{}
	for _, p := range patterns {
		first, loops := int32(len(a.states)), false
		add := func(symbol string, final bool) {
			a.states = append(a.states, state{symbol, loops, final, first})
			loops = false
		}
		for i := range p.Gaps() + 1 {
			for symbol := range p.Unit().Symbols(p.Constant(i)) {
				add(symbol, false)
			}
			if i < p.Gaps() {
				for range p.Gap(i) {
					add("", false)
				}
				loops = true
			}
		}
		add("", true)
		a.initial = append(a.initial, first)
	}
	return a
}

// step returns the successors of a sorted set of states. A state that loops
// accepts all that the earlier ones of its chain do, so those are left out.
func (a *automaton) step(states []int32, symbol string) []int32 {
	var next []int32
	add := func(i int32) {
		for a.states[i].loops && len(next) > 0 && next[len(next)-1] >= a.states[i].first {
			next = next[:len(next)-1]
		}
		next = append(next, i)
	}
	for _, i := range states {
		s := a.states[i]
		if s.loops {
			add(i)
		}
		if !s.final && (s.symbol == "" || s.symbol == symbol) {
			add(i + 1)
		}
	}
	return next
}

func (a *automaton) accepts(states []int32) bool {
	return slices.ContainsFunc(states, func(i int32) bool { return a.states[i].final })
}
