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
	wordsPerDegree = 700
)

// Fit anneals on the bits of the table, and of the labels given the states in which
// the words end. It returns the best table and those bits. Without a start it
// begins with one state, at a random temperature.
func (a *Annealer) Fit(m *work.Meter, start *table.Table) (*table.Table, float64) {
	a.meter = m
	temperature := 1.5
	if start == nil {
		start = table.Constant(a.corpus.Symbols(), 0)
		temperature = 1 + a.rng.Float64()*float64(len(a.corpus.Words))/wordsPerDegree
	}
	return a.anneal(start, a.labelScorer(), temperature, labelPatience)
}

// labelScorer also gives each state the label of most of its words. It reads the
// corpus in growing parts, and compares with the current table after each.
func (a *Annealer) labelScorer() scorer {
	parts := a.runner.parts
	current := make([]float64, len(parts))
	partial := make([]float64, len(parts))
	outputs := a.corpus.Outputs
	return func(t *table.Table, limit float64) float64 {
		own := t.Bits(&a.corpus.Alphabet)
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
