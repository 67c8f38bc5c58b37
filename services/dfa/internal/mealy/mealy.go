// Package mealy learns machines from traces that have an output at every step:
// random walks, or one long trace without resets. It guesses the transitions that
// no trace takes.
//
// It searches on a window of the steps, and adds those that the result has wrong
// until there are none. So only the checks take time in proportion to the sample.
package mealy

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// The first window has about so many steps, and each round adds so many.
	windowSteps, addedSteps = 20_000, 1000
	// A round may take one part in so many of the work that is left.
	roundOneIn = 6
	// Traces with so many steps on average are cut.
	longTrace = 200
	// The first window has so many steps after each cut, or more if the cuts are few.
	pieceSteps = 12
	// A machine that takes less than a bit for so many steps is taken to be right.
	stepsPerBit = 20
)

// Long reports whether a sample is a few long traces, from which state merging alone learns nothing.
func Long(examples *sample.Snapshot) bool {
	return examples.Kind() != automaton.Acceptor && examples.Prefixes() > longTrace*examples.Len()
}

// Learn returns a complete machine that agrees with a sample, or no automaton if the
// sample has steps without outputs or the meter stops it before there is one.
func Learn(m *work.Meter, examples *sample.Snapshot, seed uint64) (best score.Candidate) {
	t, first := newTraces(examples)
	if t.steps() == 0 || !m.Spend(2*t.steps()) {
		return best
	}
	l := learner{examples: examples, rng: rand.New(rand.NewPCG(seed, 3))}
	choices := [][][]place{nil}
	if Long(examples) {
		choices = choose(t.contexts(m), len(t))
	}
	for i, contexts := range choices {
		share := m.Left()
		if i+1 < len(choices) {
			share = share / 4 * 3
		}
		part := m.Part(share)
		c, settled := l.learn(part, newCuts(t, contexts, len(examples.Alphabet())))
		m.Join(part)
		if c.Automaton != nil && (best.Automaton == nil || c.Bits < best.Bits) {
			best = c
		}
		if settled {
			break
		}
	}
	if best.Automaton != nil && examples.Kind() == automaton.Moore {
		best.Automaton = moore(best.Automaton, first)
	}
	return best
}

// choose returns the sets of contexts to cut at, in the order to try them: the most
// frequent ones together, then each alone in case one only seems to be a reset.
func choose(contexts [][]place, traces int) (choices [][][]place) {
	frequent := 0
	for frequent < len(contexts) && 2*len(contexts[frequent]) >= len(contexts[0]) {
		frequent++
	}
	if frequent > 1 {
		choices = append(choices, contexts[:frequent])
	}
	if len(contexts) == 0 || traces >= fewestCuts {
		choices = append(choices, nil)
	}
	for i := range contexts {
		choices = append(choices, contexts[i:i+1])
	}
	return choices
}

type learner struct {
	examples *sample.Snapshot
	rng      *rand.Rand
}

// learn also reports whether the machine is short enough to end the search.
func (l learner) learn(m *work.Meter, c cuts) (_ score.Candidate, settled bool) {
	length := c.steps()
	if Long(l.examples) {
		length = max(pieceSteps, min(windowSteps, length)/len(c.pieces(0)))
	}
	var window traces
	var machine *automaton.Automaton
	added := c.pieces(length)
	l.rng.Shuffle(len(added), func(i, j int) { added[i], added[j] = added[j], added[i] })
	for steps := windowSteps; len(added) > 0; steps = addedSteps {
		window = append(window, added.first(steps)...)
		examples := window.snapshot(c.inputs + c.entries - 1)
		if examples == nil || !m.Spend(20*window.steps()+c.steps()) {
			return score.Candidate{}, false
		}
		searching := m.Left() / roundOneIn
		if len(added.first(steps)) == len(added) && length == c.steps() {
			searching = m.Left() / 10 * 9 // nothing is left to add
		}
		machine = search(m, searching, examples, machine, l.rng)
		if machine == nil {
			return score.Candidate{}, false
		}
		p, _ := describe(restore(machine, len(l.examples.Outputs())))
		added = c.counterexamples(p.complete())
		slices.SortStableFunc(added, func(a, b []step) int { return len(a) - len(b) })
		if len(added) == 0 {
			machine = p.complete()
		}
	}
	p, bits := describe(l.start(machine, c))
	return score.Candidate{Automaton: p.complete().Minimise(), Bits: bits}, bits*stepsPerBit < float64(c.steps())
}

// start returns what the traces use of a complete machine that has them all right.
// The first steps of a long trace often fit several initial states. It then takes
// the one with most loops, for a system that has just started ignores most inputs.
func (l learner) start(a *automaton.Automaton, c cuts) *automaton.Automaton {
	if c.entries == 1 {
		return c.used(a, 0, l.examples)
	}
	loops := make([]int, a.States())
	for q := range loops {
		for _, e := range a.Out(int32(q)) {
			if int(e.To) == q && int(e.Symbol) < c.inputs {
				loops[q]++
			}
		}
	}
	states := corpus.Indices(a.States())
	slices.SortStableFunc(states, func(q, r int) int { return cmp.Compare(loops[r], loops[q]) })
	for _, q := range states {
		if used := c.used(a, int32(q), l.examples); used != nil {
			return used
		}
	}
	panic("the entry of the starts has the traces right")
}
