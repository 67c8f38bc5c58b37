package active

import (
	"math/rand/v2"
	"slices"
	"sort"
)

const (
	// A run ends at this length, and later if resets are dear: a long
	// counterexample costs more to analyse, and to ask again.
	longestRun = 60
	// wpShare of the tests are random, and fewer if resets are dear.
	wpShare = 0.03
	// The rivals of a transition that a walk follows.
	plannedRivals, candidateRivals = 64, 6
)

// tester plans the tests of a hypothesis. It counts them as passed at once, so
// that further tests, of any system, look elsewhere.
type tester struct {
	faults
	rng       *rand.Rand
	resetCost int
	planned   walk
	touched   []transition // by the planned walk
	chooser   chooser

	need []float32 // by transition, summed up
	// Made when first needed.
	paths      [][]transition
	separators map[[2]state][]symbol
}

func newTester(b *basis, config Config) *tester {
	t := &tester{faults: faults{tree: b.tree, basis: b, weights: config.Weights}, rng: rand.New(rand.NewPCG(config.Seed, 0)), resetCost: config.ResetCost}
	t.planned = walk{faults: &t.faults, followed: plannedRivals}
	t.chooser = chooser{tester: t, walk: walk{faults: &t.faults, followed: candidateRivals}}
	return t
}

// plan adds one test to a system's query, and more until it has so many steps.
func (t *tester) plan(h *hypothesis, p *prior, s *system, steps, candidates int) {
	if t.update(h, p) {
		t.paths = resized(t.paths, h.states())
		t.separators = map[[2]state][]symbol{}
	}
	t.sumNeeds()
	t.resume(s)
	w := &t.planned
	for len(s.query.Steps) == 0 || len(s.query.Steps) < steps && w.state != none {
		if t.rng.Float64() < wpShare*10/float64(9+t.resetCost) {
			t.add(s, t.randomWp())
		} else {
			t.add(s, t.chooser.choose(w, candidates, w.state == none || len(s.history) >= longestRun+4*t.resetCost))
		}
		for w.node != none && w.state != none { // a test must ask something new
			t.add(s, []int32{t.rng.Int32N(h.inputs)})
		}
	}
	w.undo = w.undo[:0]
	for _, u := range t.touched {
		t.rivals[u].normalise()
	}
}

// add puts moves into a system's query, up to the first unknown transition.
func (t *tester) add(s *system, moves []int32) {
	w := &t.planned
	for _, move := range moves {
		switch {
		case move == Reset:
			w.reset()
			s.add(Reset, none)
		case w.state == none:
		case move >= t.h.inputs:
			w.probe(move)
		default:
			u := t.h.at(w.state, move)
			s.add(move, t.h.output[u])
			t.uses[u]++
			t.touched = append(t.touched, u)
			w.step(move)
		}
	}
}

// resume puts the planned walk where a system stands, or nowhere if that is unknown.
func (t *tester) resume(s *system) {
	w := &t.planned
	w.reset()
	t.touched = t.touched[:0]
	if !s.started || t.h.run(0, s.history) == none {
		w.state = none
		return
	}
	older := max(len(s.history)-longestTrail, 0)
	w.state = t.h.run(0, s.history[:older])
	for _, a := range s.history[older:] {
		t.touched = append(t.touched, t.h.at(w.state, a))
		w.move(a)
	}
	w.node = t.tree.find(root, s.history)
}

// sumNeeds estimates what a test of each transition would gain.
func (t *tester) sumNeeds() {
	t.need = t.need[:0]
	sum := float32(0)
	for u, q := range t.h.next {
		if q == none {
			sum += t.novelty(transition(u))
		} else {
			sum += t.suspicion[u]*float32(t.h.inputs)/float32(1+t.uses[u]) + t.weights.RivalGain*(1-t.rivals[u].own)
		}
		t.need = append(t.need, sum)
	}
}

// needy draws a transition in proportion to its need.
func (t *tester) needy() transition {
	point := t.rng.Float32() * t.need[len(t.need)-1]
	return transition(sort.Search(len(t.need)-1, func(u int) bool { return t.need[u] > point }))
}

// randomWp returns a test of the random Wp method, which can find any fault.
func (t *tester) randomWp() []int32 {
	h := t.h
	word := slices.Clone(t.basis.access[t.rng.IntN(h.states())])
	word = append(word, t.rng.Int32N(h.inputs))
	for t.rng.IntN(4) > 0 {
		word = append(word, t.rng.Int32N(h.inputs))
	}
	if q := h.run(0, word); q != none {
		word = append(word, t.separator(q, state(t.rng.IntN(h.states())))...)
	}
	return slices.Insert(word, 0, Reset)
}

func (t *tester) separator(p, q state) []symbol {
	word, known := t.separators[[2]state{p, q}]
	if !known {
		word = t.h.separator(p, q)
		t.separators[[2]state{p, q}] = word
	}
	return word
}

func (t *tester) pathsFrom(q state) []transition {
	if t.paths[q] == nil {
		t.paths[q] = t.h.shortestPaths(q)
	}
	return t.paths[q]
}
