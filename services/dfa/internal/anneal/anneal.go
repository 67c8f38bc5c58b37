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
}

// New prepares a corpus for annealing.
func New(c *corpus.Corpus, seed uint64) *Annealer {
	return &Annealer{corpus: c, rng: rand.New(rand.NewPCG(seed, 2)), runner: newRunner(c)}
}

// scorer returns a table's description length, or infinity as soon as that seems
// to be above a limit. A table within the limit becomes the current one.
type scorer func(t *table.Table, limit float64) float64

// anneal makes random moves at a constant temperature, in bits, until so many in a
// row have not led to a better table. It returns the best, and its score.
func (a *Annealer) anneal(start *table.Table, score scorer, temperature float64, patience int) (*table.Table, float64) {
	current := new(table.Table).Set(start)
	bits := score(current, math.Inf(1))
	best := new(table.Table).Set(current)
	least := bits
	next := mover{Table: new(table.Table), rng: a.rng, corpus: a.corpus}
	for stalled := 0; stalled < patience && a.meter.Spend(moveSteps(current)); stalled++ {
		next.Set(current)
		next.move()
		for a.rng.IntN(4) == 0 {
			next.move()
		}
		next.JoinClasses()
		if next.dropUnreachable() {
			next.JoinClasses()
		}
		if equal(next.Table, current) {
			continue
		}
		nextBits := score(next.Table, bits-temperature*math.Log(1-a.rng.Float64()))
		if math.IsInf(nextBits, 1) {
			continue
		}
		current, next.Table = next.Table, current
		bits = nextBits
		if bits < least-1e-6 {
			best.Set(current)
			least = bits
			stalled = 0
		}
	}
	return best.Minimal(), least
}

// moveSteps is the work of copying, changing and describing a table.
func moveSteps(t *table.Table) int { return 60 + 2*len(t.Class) + t.States()*len(t.Next) }

func equal(s, t *table.Table) bool {
	return slices.Equal(s.Labels, t.Labels) && slices.Equal(s.Class, t.Class) && slices.EqualFunc(s.Next, t.Next, slices.Equal)
}
