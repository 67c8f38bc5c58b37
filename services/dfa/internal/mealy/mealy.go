// Package mealy learns machines from traces that have an output at every step:
// random walks, or one long trace without resets. It guesses the transitions that
// no trace takes.
//
// It searches on a window of the steps, and adds those that the result has wrong
// until there are none. So only the checks take time in proportion to the sample.
package mealy

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// With more inputs or outputs, too few transitions are alike to predict one another.
	maxNames = 1024
	// The first window has about so many steps, and each round adds so many.
	windowSteps, addedSteps = 20_000, 1000
	// A round may take one part in so many of the work that is left.
	roundOneIn = 6
	// Traces with so many steps on average are cut.
	longTrace = 200
	// The first window has so many steps after each cut, or more if the cuts are few.
	pieceSteps = 12
	// At most so many contexts are cut at together. One is probed with so many steps after each cut.
	mostEntries, probeSteps = 3, 40
	// A machine that takes less than a bit for so many steps is taken to be right.
	stepsPerBit = 100
)

// Long reports whether a sample is a few long traces, from which state merging alone learns nothing.
func Long(examples *sample.Snapshot) bool {
	return examples.Kind() != automaton.Acceptor && examples.Prefixes() > longTrace*examples.Len()
}

// Learn returns a complete machine that agrees with a sample, or no automaton if the
// sample has steps without outputs or the meter stops it before there is one.
func Learn(m *work.Meter, examples *sample.Snapshot, seed uint64) score.Candidate {
	if max(len(examples.Alphabet()), len(examples.Outputs())) > maxNames {
		return score.Candidate{}
	}
	t, first := newTraces(examples)
	if t.steps() == 0 || !m.Spend(2*t.steps()) {
		return score.Candidate{}
	}
	l := &learner{examples: examples, traces: t, rng: rand.New(rand.NewPCG(seed, 3))}
	if !Long(examples) || !l.learnByCutting(m) && (len(t) >= fewestCuts || l.best.Automaton == nil) {
		l.learn(m, l.cut(nil))
	}
	if l.best.Automaton != nil && examples.Kind() == automaton.Moore {
		l.best.Automaton = moore(l.best.Automaton, first)
	}
	return l.best
}

type learner struct {
	examples *sample.Snapshot
	traces   traces
	rng      *rand.Rand
	best     score.Candidate
}

func (l *learner) cut(contexts [][]place) cuts {
	return newCuts(l.traces, contexts, len(l.examples.Alphabet()))
}

// learnByCutting reports whether it has found a machine that needs no rival. A
// context may only seem to be a reset, so it tries the most frequent ones, and then
// those whose pieces have the smallest machines.
func (l *learner) learnByCutting(m *work.Meter) bool {
	contexts := l.traces.contexts(m)
	if len(contexts) == 0 {
		return false
	}
	frequent := 1
	for frequent < min(len(contexts), mostEntries) && 2*len(contexts[frequent]) >= len(contexts[0]) {
		frequent++
	}
	return l.attempt(m, contexts[:frequent]) || l.attempt(m, l.simplest(m, contexts))
}

// attempt cuts at some contexts, and then once more without the cuts that the result speaks against.
func (l *learner) attempt(m *work.Meter, contexts [][]place) bool {
	for _, oneIn := range []int64{2, 4} {
		c := l.cut(contexts)
		part := m.Part(m.Left() / oneIn)
		rough, right := l.learn(part, c)
		m.Join(part)
		if rough == nil {
			return false
		}
		var dropped int
		contexts, dropped = c.purify(rough)
		if dropped == 0 {
			return right && l.best.Bits*stepsPerBit < float64(c.steps())
		}
	}
	return false
}

// simplest returns the contexts whose pieces take fewest states, for their number, in a brief search.
func (l *learner) simplest(m *work.Meter, contexts [][]place) (chosen [][]place) {
	steps := m.Left() / int64(4*len(contexts))
	sizes := make([]float64, len(contexts))
	for i := range contexts {
		sizes[i] = math.Inf(1)
		c := l.cut(contexts[i : i+1])
		if examples := c.pieces(probeSteps).first(windowSteps).snapshot(c.inputs + 1); examples != nil && m.Spend(20*examples.Prefixes()) {
			part := m.Part(steps)
			if a := search(part, steps, examples, nil, l.rng); a != nil {
				sizes[i] = float64(a.States()) / math.Sqrt(float64(examples.Len()))
			}
			m.Join(part)
		}
	}
	order := corpus.Indices(len(contexts))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(sizes[i], sizes[j]) })
	for _, i := range order[:min(len(order), mostEntries)] {
		chosen = append(chosen, contexts[i])
	}
	return chosen
}

// learn keeps its result if that is the best. It returns the complete machine that had
// fewest counterexamples, or nil, and whether it had none.
func (l *learner) learn(m *work.Meter, c cuts) (rough *automaton.Automaton, right bool) {
	length := c.steps()
	if Long(l.examples) {
		length = max(pieceSteps, min(windowSteps, length)/len(c.pieces(0)))
	}
	fewest := math.MaxInt
	var window traces
	var machine *automaton.Automaton
	added := c.pieces(length)
	l.rng.Shuffle(len(added), func(i, j int) { added[i], added[j] = added[j], added[i] })
	for steps := windowSteps; len(added) > 0; steps = addedSteps {
		window = append(window, added.first(steps)...)
		examples := window.snapshot(c.inputs + c.entries - 1)
		if examples == nil || !m.Spend(20*window.steps()+c.steps()) {
			return rough, false
		}
		searching := m.Left() / roundOneIn
		if len(added.first(steps)) == len(added) && length == c.steps() {
			searching = m.Left() / 10 * 9 // nothing is left to add
		}
		machine = search(m, searching, examples, machine, l.rng)
		if machine == nil {
			return rough, false
		}
		p, _ := describe(restore(machine, len(l.examples.Outputs())))
		complete := p.complete()
		m.Spend(p.steps)
		added = c.counterexamples(complete)
		if len(added) < fewest {
			rough = complete
			fewest = len(added)
		}
		slices.SortStableFunc(added, func(a, b []step) int { return len(a) - len(b) })
	}
	p, bits := describe(l.start(rough, c))
	if l.best.Automaton == nil || bits < l.best.Bits {
		l.best = score.Candidate{Automaton: p.complete().Minimise(), Bits: bits}
	}
	return rough, true
}

// start returns what the traces use of a complete machine that has them all right.
// The first steps of a long trace often fit several initial states. It then takes
// the one with most loops, for a system that has just started ignores most inputs.
func (l *learner) start(a *automaton.Automaton, c cuts) *automaton.Automaton {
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
