// Package anneal improves a transition table by simulated annealing on its
// description length. It needs no vocabulary of patterns, and no short words.
package anneal

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

// MaxStates is the size of the largest table that can be annealed.
const MaxStates = 64

// Annealer anneals tables on one corpus, in one goroutine.
type Annealer struct {
	corpus *corpus.Corpus
	rng    *rand.Rand
	meter  *work.Meter
	runner runner
	fresh  *chain // the last run from one state
}

// New prepares a corpus for annealing.
func New(c *corpus.Corpus, seed uint64) *Annealer {
	return &Annealer{corpus: c, rng: rand.New(rand.NewPCG(seed, 2)), runner: newRunner(c)}
}

// scorer returns a table's description length, or infinity as soon as that seems
// to be above a limit. A table within the limit becomes the current one.
type scorer func(t *table.Table, limit float64) float64

// chain is one run, at a constant temperature. It can be stopped and continued.
type chain struct {
	score       scorer
	temperature float64 // in bits
	patience    int     // moves in a row without a better table that end the run
	advised     bool

	current, best *table.Table
	bits, least   float64
	moves         int
	stalled       int
	advice        []redirection
}

func (c *chain) start(t *table.Table) *chain {
	c.current = new(table.Table).Set(t)
	c.bits = c.score(c.current, math.Inf(1))
	c.best = new(table.Table).Set(c.current)
	c.least = c.bits
	return c
}

func (c *chain) ended() bool { return c.stalled >= c.patience }

// run continues a chain until it ends or the meter stops it, and returns its best table.
func (a *Annealer) run(c *chain) *table.Table {
	next := mover{Table: new(table.Table), rng: a.rng, corpus: a.corpus}
	for ; !c.ended() && a.meter.Spend(moveSteps(c.current)); c.stalled++ {
		c.moves++
		if c.advised && c.moves%adviceEvery == 0 {
			c.advice = a.advise(c.current)
		}
		next.Set(c.current)
		if len(c.advice) > 0 {
			next.follow(c.advice[0])
			c.advice = c.advice[1:]
		} else {
			next.moveRandomly()
		}
		next.tidy()
		if equal(next.Table, c.current) {
			continue
		}
		bits := c.score(next.Table, c.bits-c.temperature*math.Log(1-a.rng.Float64()))
		if math.IsInf(bits, 1) {
			continue
		}
		c.current, next.Table = next.Table, c.current
		c.bits = bits
		if bits < c.least-1e-6 {
			c.best.Set(c.current)
			c.least = bits
			c.stalled = 0
		}
	}
	return c.best.Minimal()
}

// moveSteps is the work of copying, changing and describing a table.
func moveSteps(t *table.Table) int { return 60 + 2*len(t.Class) + t.States()*len(t.Next) }

func equal(s, t *table.Table) bool {
	return slices.Equal(s.Labels, t.Labels) && slices.Equal(s.Class, t.Class) && slices.EqualFunc(s.Next, t.Next, slices.Equal)
}
