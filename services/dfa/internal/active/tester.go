package active

// The tester makes several candidate walks, from where the system stands or
// after a reset, and takes the one with the most gain for its cost. A candidate
// heads for a transition that needs testing, and goes on greedily.

import (
	"math/rand/v2"
	"slices"
	"sort"
)

var (
	candidates, tailLength, longestRun = 16.0, 6.0, 60.0
	followedRivals                     = 6.0
	jitter                             = 0.5
	wpShare                            = 0.03
	overhead                           = 0.2
	needPower                          = 1.0
	accessShare                        = 0.5
)

type tester struct {
	faults
	rng       *rand.Rand
	resetCost float32

	need  []float32             // by transition, summed up
	paths [][]transition        // by state, when first needed
	words map[[2]state][]symbol // separators, likewise

	planned, trial walk
	route, best    []int32 // probes, and inputs
	gains          []float32
}

func newTester(b *basis, config Config) *tester {
	t := &tester{
		faults:    faults{tree: b.tree, basis: b},
		rng:       rand.New(rand.NewPCG(config.Seed, 0)),
		resetCost: float32(config.ResetCost),
		gains:     make([]float32, config.Inputs+separators),
	}
	t.planned = walk{faults: &t.faults, followed: 64}
	t.trial = walk{faults: &t.faults, followed: int(followedRivals)}
	return t
}

func (t *tester) update(h *hypothesis, p *prior) {
	if t.faults.update(h, p) {
		t.paths = make([][]transition, h.states())
		t.words = map[[2]state][]symbol{}
	}
}

// plan adds one test to a system's query, and more until it has so many steps.
func (t *tester) plan(s *system, steps int) {
	t.sumNeeds()
	w := &t.planned
	t.resume(s)
	var touched []transition
	for len(s.query.Steps) == 0 || len(s.query.Steps) < steps && w.state != none {
		if t.rng.Float64() < wpShare*10/float64(9+t.resetCost) {
			t.randomWp()
		} else {
			t.choose(len(s.history))
		}
		take := func(a symbol) {
			u := t.h.at(w.state, a)
			s.add(a, t.h.output[u])
			t.uses[u]++
			touched = append(touched, u)
			w.step(a)
		}
		for _, move := range t.best {
			switch {
			case move == Reset:
				w.reset()
				s.add(Reset, none)
			case w.state == none:
			case move >= t.h.inputs:
				w.probe(move)
			default:
				take(move)
			}
		}
		for w.node != none && w.state != none { // a test must ask something new
			take(t.rng.Int32N(t.h.inputs))
		}
	}
	for _, th := range w.threads {
		touched = append(touched, th.transition)
	}
	lost := map[*float32]float32{}
	for _, c := range w.undo {
		if *c.place == 0 {
			lost[c.place] = c.old
		}
	}
	w.undo = w.undo[:0]
	if len(lost) > 0 {
		for u := range t.rivals {
			sum := float32(0)
			for i := range t.rivals[u] {
				if r := &t.rivals[u][i]; r.chance == 0 {
					sum += lost[&r.chance]
				}
			}
			if sum > 0 {
				t.dropRefuted(transition(u), sum)
			}
		}
	}
}

// resume puts the planned walk where a system stands, or nowhere if that is unknown.
func (t *tester) resume(s *system) {
	w := &t.planned
	w.reset()
	older := max(len(s.history)-int(longestTrail), 0)
	w.state = t.h.run(0, s.history[:older])
	for _, a := range s.history[older:] {
		if w.state == none || t.h.next[t.h.at(w.state, a)] == none {
			w.state = none
			break
		}
		w.move(t.h.at(w.state, a))
	}
	w.node = t.tree.find(root, s.history)
	if !s.started {
		w.state = none
	}
}

func (t *tester) sumNeeds() {
	t.need = t.need[:0]
	sum := float32(0)
	for u, q := range t.h.next {
		if q == none {
			sum += t.novelty(transition(u))
		} else {
			sum += t.suspicion[u] * float32(needPower) * float32(t.h.inputs) / float32(1+t.uses[u])
		}
		for _, r := range t.rivals[u] {
			sum += float32(rivalWeight) * r.chance
		}
		t.need = append(t.need, sum)
	}
}

// randomWp plans a test of the random Wp method, which can find any fault.
func (t *tester) randomWp() {
	h := t.h
	q := state(t.rng.IntN(h.states()))
	middle := []symbol{t.rng.Int32N(h.inputs)}
	for t.rng.IntN(4) > 0 {
		middle = append(middle, t.rng.Int32N(h.inputs))
	}
	t.best = append(append(append(t.best[:0], Reset), t.basis.access[q]...), middle...)
	if q = h.run(q, middle); q != none {
		t.best = append(t.best, t.separator(q, state(t.rng.IntN(h.states())))...)
	}
}

func (t *tester) separator(p, q state) []symbol {
	word, known := t.words[[2]state{p, q}]
	if !known {
		word = t.h.separator(p, q)
		t.words[[2]state{p, q}] = word
	}
	return word
}

// candidate is a walk being tried. Its best prefix counts.
type candidate struct {
	*tester
	gain, cost float32
	score      float32 // of the best candidate so far
}

// choose leaves the best candidate's moves in best.
func (t *tester) choose(runLength int) {
	c := candidate{tester: t, score: -1}
	w := &t.trial
	for i := range int(candidates) {
		w.copy(&t.planned)
		t.route = t.route[:0]
		c.gain, c.cost = 0, float32(overhead)
		reset := i%3 == 0 || w.state == none || runLength >= int(longestRun)+4*int(t.resetCost)
		if reset {
			w.reset()
			t.route = append(t.route, Reset)
			c.cost += t.resetCost
		}
		if reset || i%3 == 1 {
			c.headFor(t.needy(), reset)
		}
		if len(w.threads) > 0 && w.state != none && t.rng.IntN(2) == 0 {
			c.follow(t.separator(w.state, t.pickThread()))
		}
		for range int(tailLength) {
			if w.state != none {
				c.greedy()
			}
		}
		w.undo = rollBack(w.undo)
	}
}

func (t *tester) pickThread() state {
	best, bestChance := state(0), float32(-1)
	for _, th := range t.trial.threads {
		if chance := th.rival.chance * t.rng.Float32(); chance > bestChance {
			best, bestChance = th.state, chance
		}
	}
	return best
}

// needy draws a transition in proportion to its need.
func (t *tester) needy() transition {
	point := t.rng.Float32() * t.need[len(t.need)-1]
	return transition(sort.Search(len(t.need)-1, func(u int) bool { return t.need[u] > point }))
}

func (c *candidate) headFor(u transition, reset bool) {
	h, from := c.h, c.trial.state
	if reset && c.rng.Float64() < accessShare {
		c.follow(c.basis.access[h.source(u)])
		c.take(h.input(u))
		return
	}
	if c.paths[from] == nil {
		c.paths[from] = h.shortestPaths(from)
	}
	last := c.paths[from]
	if h.source(u) != from && last[h.source(u)] == none {
		return
	}
	var buffer [32]symbol
	word := buffer[:0]
	for ; u != none; u = last[h.source(u)] {
		word = append(word, h.input(u))
	}
	slices.Reverse(word)
	c.follow(word)
}

func (c *candidate) greedy() {
	w := &c.trial
	words := c.separators[w.state]
	gains := c.gains[:int(c.h.inputs)+len(words)]
	w.estimate(gains)
	best, bestGain := int32(0), float32(-1)
	for probe, gain := range gains {
		if gain > bestGain {
			gain = (gain + 1e-12) * (1 - float32(jitter)*c.rng.Float32())
			if gain > bestGain {
				best, bestGain = int32(probe), gain
			}
		}
	}
	if best < c.h.inputs {
		c.take(best)
		return
	}
	word := words[best-c.h.inputs]
	known := c.tree.find(w.node, word) != none
	gain := float32(separatorVisibility) * w.probe(best)
	c.route = append(c.route, best)
	score := c.score
	c.score = 1e30
	c.follow(word[:len(word)-1])
	c.score = score
	if !known {
		c.gain += gain
	}
	c.follow(word[len(word)-1:])
}

func (c *candidate) follow(word []symbol) {
	for _, a := range word {
		if c.trial.state != none {
			c.take(a)
		}
	}
}

func (c *candidate) take(a symbol) {
	c.route = append(c.route, a)
	c.gain += c.trial.step(a)
	c.cost++
	if c.gain > c.score*c.cost {
		c.score = c.gain / c.cost
		c.best = append(c.best[:0], c.route...)
	}
}
