package gibbs

// A chain draws machines from the posterior, for a target whose transitions and labels
// are uniformly random. Labels are summed out: a machine that agrees with the sample
// has a likelihood of one half for each state in which some example ends. Each step
// draws one transition again, given all the others.

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// A transition that more examples take is as good as certain, and is left alone.
const busy = 40

type chain struct {
	*machine
	examples *traffic
	labels   []automaton.Label // by example
	ended    [][2]int32        // by state and label: the examples that end there
	rng      *rand.Rand

	weights []float64 // by state: of the targets up to it
	claimed []claim
}

type claim struct {
	state automaton.State
	label automaton.Label
}

func newChain(m *machine, words []word, labels []automaton.Label, rng *rand.Rand) *chain {
	states := len(m.next) / int(m.symbols)
	c := &chain{
		machine: m, examples: newTraffic(m, words), labels: labels, rng: rng,
		ended: make([][2]int32, states), weights: make([]float64, states),
	}
	for i, q := range c.examples.ends {
		c.ended[q][labels[i]]++
	}
	return c
}

// sweep draws each transition again, unless the context ends.
func (c *chain) sweep(ctx context.Context) {
	for transition := range int32(len(c.next)) {
		switch count := c.examples.counts[transition]; {
		case count == 0:
			c.next[transition] = c.rng.Int32N(int32(len(c.ended)))
		case count <= busy && work.Yield(ctx) == nil:
			c.draw(transition)
		}
	}
	c.steps += uint64(len(c.next))
}

func (c *chain) draw(transition int32) {
	visits, old := c.examples.through(transition), c.next[transition]
	count := func(by int32) {
		for _, v := range visits {
			c.ended[c.examples.ends[v.word]][c.labels[v.word]] += by
		}
	}
	count(-1)
	total := 0.0
	for to := range automaton.State(len(c.weights)) {
		c.next[transition] = to
		total += c.likelihood(to, visits)
		c.weights[to] = total
	}
	c.next[transition] = old
	// The first state whose weight reaches a number above zero has a weight of its own.
	to, _ := slices.BinarySearch(c.weights, (1-c.rng.Float64())*total)
	c.redirect(transition, automaton.State(to), c.examples)
	count(1)
}

// likelihood returns that of the labels of some visits if they go on from a state, given all other labels.
func (c *chain) likelihood(from automaton.State, visits []visit) float64 {
	p := 1.0
	c.claimed = c.claimed[:0]
	for _, v := range visits {
		q, label := c.run(from, v.rest), c.labels[v.word]
		if c.ended[q][1-label] > 0 {
			p = 0
			break
		}
		if c.ended[q][label] == 0 {
			c.ended[q][label] = 1
			c.claimed = append(c.claimed, claim{q, label})
			p /= 2
		}
	}
	for _, claim := range c.claimed {
		c.ended[claim.state][claim.label] = 0
	}
	return p
}

// vote adds one for each word that the machine accepts, and takes one for each that it
// rejects. It abstains on a word that ends where no example does.
func (c *chain) vote(words []word, votes []int32) {
	for i, w := range words {
		ended := c.ended[c.run(0, w)]
		votes[i] += min(ended[automaton.Accept], 1) - min(ended[automaton.Reject], 1)
	}
}
