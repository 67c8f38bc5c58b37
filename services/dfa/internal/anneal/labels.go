package anneal

import (
	"math"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

const (
	labelPatience = 12_000
	// A table is dropped once it is behind by this many bits times the root of the words read.
	margin = 0.12
	// The hottest runs have a bit of temperature for so many words.
	wordsPerDegree = 1500
	// A state may pay only once others are there, so a run discounts the table's bits, down to this.
	leastWeight = 0.35
)

// Explore anneals a table of one state, at a random temperature, on the bits of the
// table and of the labels given the states in which the words end. If the meter
// stopped its last run, it continues that instead.
func (a *Annealer) Explore(m *work.Meter) *table.Table {
	a.meter = m
	if a.fresh == nil || a.fresh.ended() {
		temperature := 1 + a.rng.Float64()*float64(len(a.corpus.Words))/wordsPerDegree
		a.fresh = a.labelChain(temperature, leastWeight+(1-leastWeight)*a.rng.Float64()).start(table.Constant(a.corpus.Symbols(), 0))
	}
	return a.run(a.fresh)
}

// Polish anneals a table on the same bits as Explore, at a low temperature.
func (a *Annealer) Polish(m *work.Meter, start *table.Table) *table.Table {
	a.meter = m
	return a.run(a.labelChain(1.5, 1).start(start))
}

func (a *Annealer) labelChain(temperature, weight float64) *chain {
	return &chain{score: a.labelScorer(weight), temperature: temperature, patience: labelPatience, advised: true}
}

// labelScorer also gives each state the label of most of its words. It reads the
// corpus in growing parts, and compares with the current table after each.
func (a *Annealer) labelScorer(weight float64) scorer {
	parts := a.runner.parts
	current := make([]float64, len(parts))
	partial := make([]float64, len(parts))
	outputs := a.corpus.Outputs
	return func(t *table.Table, limit float64) float64 {
		own := weight * t.Bits(&a.corpus.Alphabet)
		if own > limit {
			return math.Inf(1)
		}
		a.runner.load(t)
		counts := a.runner.counts[:t.States()]
		clear(counts)
		slack := limit - current[len(parts)-1]
		read := 0
		for i, part := range parts {
			a.meter.Spend(a.runner.count(part))
			read += part.words
			share := float64(read) / float64(len(a.corpus.Words))
			partial[i] = own * share
			for q := range counts {
				partial[i] += table.StateBits(counts[q][:outputs])
			}
			if partial[i]-current[i] > slack*share+(1-share)*margin*math.Sqrt(float64(read)) {
				return math.Inf(1)
			}
		}
		copy(current, partial)
		for q := range counts {
			t.Labels[q] = corpus.Commonest(counts[q][:outputs])
		}
		return current[len(parts)-1]
	}
}
