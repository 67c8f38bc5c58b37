package active

// A test is the best of several candidate walks, from where the system stands or
// after a reset. A candidate heads for a transition that needs testing, may
// wander a little, and goes on greedily. It counts up to the step at which gain / cost is greatest.

import "slices"

const (
	greedyProbes = 5
	// A greedy choice takes each gain less a random share of up to this.
	jitter = 0.5
)

// chooser keeps its slices from one choice to the next.
type chooser struct {
	*tester
	walk  walk
	gains []float32

	// Moves are Reset and inputs. Before the inputs of a separator comes its probe.
	moves, best []int32
	gain, cost  float32
	score       float32 // of best
}

// choose returns the moves of the best test after a walk. The slice is reused.
func (c *chooser) choose(from *walk, candidates int, mustReset bool) []int32 {
	w := &c.walk
	c.score = -1
	for i := range candidates {
		w.copy(from)
		c.moves = c.moves[:0]
		c.gain = 0
		c.cost = 0
		switch {
		case i%3 == 0 || mustReset:
			w.reset()
			c.moves = append(c.moves, Reset)
			c.cost = float32(c.resetCost)
			c.headFor(c.needy(), c.rng.IntN(2) == 0)
		case i%3 == 1:
			c.headFor(c.needy(), false)
		}
		if len(w.threads) > 0 && w.state != none && c.rng.IntN(2) == 0 {
			c.follow(c.separator(w.state, c.likelyRival()))
		}
		for n := 0; n < greedyProbes && w.state != none && c.rng.Float32() < c.weights.Wander; n++ {
			c.wander()
		}
		for n := 0; n < greedyProbes && w.state != none; n++ {
			c.takeBestProbe()
		}
		w.undo = rollBack(w.undo)
	}
	return c.best
}

// headFor takes a transition, after its state's access word or else a shortest path.
func (c *chooser) headFor(t transition, byAccess bool) {
	h, from := c.h, c.walk.state
	if byAccess {
		c.follow(c.basis.access[h.source(t)])
		c.follow([]symbol{h.input(t)})
		return
	}
	last := c.pathsFrom(from)
	if h.source(t) != from && last[h.source(t)] == none {
		return
	}
	word := make([]symbol, 0, 32) // on the stack
	for ; t != none; t = last[h.source(t)] {
		word = append(word, h.input(t))
	}
	slices.Reverse(word)
	c.follow(word)
}

// likelyRival returns the state of one of the walk's threads.
func (c *chooser) likelyRival() state {
	best, bestChance := state(0), float32(-1)
	for _, th := range c.walk.threads {
		if chance := th.rival.chance * c.rng.Float32(); chance > bestChance {
			best, bestChance = th.state, chance
		}
	}
	return best
}

// wander takes a random transition that leads to no sink. Greedy choices see only the next
// probe, and would leave what lies some moves behind a transition uncovered.
func (c *chooser) wander() {
	first := c.h.at(c.walk.state, 0)
	choice, seen := symbol(none), 0
	for a := range c.h.inputs {
		if !c.onward[first+a] {
			continue
		}
		seen++
		if c.rng.IntN(seen) == 0 {
			choice = a
		}
	}
	if choice != none {
		c.follow([]symbol{choice})
	}
}

func (c *chooser) takeBestProbe() {
	const tiny = 1e-12 // so that jitter breaks a tie at 0
	w := &c.walk
	c.gains = w.estimate(c.gains)
	best, bestGain := int32(0), float32(-1)
	for probe, gain := range c.gains {
		gain += tiny
		if gain > bestGain {
			gain *= 1 - jitter*c.rng.Float32()
		}
		if gain > bestGain {
			best, bestGain = int32(probe), gain
		}
	}
	if best < c.h.inputs {
		c.take(best)
		c.keepIfBest()
		return
	}
	word := c.lookAlikes.separators[w.state][best-c.h.inputs]
	if c.tree.find(w.node, word) == none {
		c.gain += c.weights.SeparatorVisibility * w.probe(best)
		c.moves = append(c.moves, best)
	}
	for _, a := range word {
		c.take(a)
	}
	c.keepIfBest()
}

func (c *chooser) follow(word []symbol) {
	for _, a := range word {
		c.take(a)
		c.keepIfBest()
	}
}

// take does nothing once the walk has passed an unknown transition.
func (c *chooser) take(a symbol) {
	if c.walk.state != none {
		c.moves = append(c.moves, a)
		c.gain += c.walk.step(a)
		c.cost++
	}
}

func (c *chooser) keepIfBest() {
	if c.gain > c.score*c.cost {
		c.score = c.gain / c.cost
		c.best = append(c.best[:0], c.moves...)
	}
}
