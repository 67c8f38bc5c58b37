package anneal

import (
	"math"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

const (
	wordPatience = 15_000
	// So many words that refuted recent tables are tried before anything else.
	refuters = 48
)

// Shrink anneals on the bits of the table and of the words given their labels. That
// narrows a rare class to what was seen of it.
func (a *Annealer) Shrink(m *work.Meter, start *table.Table, shares *table.Shares) *table.Table {
	a.meter = m
	c := chain{score: a.wordScorer(shares), temperature: 1 + 2*a.rng.Float64(), patience: wordPatience}
	return a.run(c.start(start))
}

// wordScorer moves a word that a table has wrong toward the front of the corpus, so
// that most tables are dropped after a few words.
func (a *Annealer) wordScorer(shares *table.Shares) scorer {
	c := a.corpus
	order := corpus.Indices(len(c.Words))
	errors := len(order) // of the current table
	return func(t *table.Table, limit float64) float64 {
		a.runner.load(t)
		wrong := 0
		for _, i := range order[:min(refuters, len(order))] {
			a.meter.Spend(1 + len(c.Words[i])/4)
			if t.Labels[a.runner.run(c.Words[i])] != c.Labels[i] {
				wrong++
			}
			if wrong > errors+1 {
				return math.Inf(1)
			}
		}
		bits := t.Bits(&c.Alphabet) + shares.Measure(t)
		a.meter.Spend(shares.Steps(t))
		wrong = 0
		for place := 0; place < len(order) && bits <= limit; place++ {
			i := order[place]
			a.meter.Spend(1 + len(c.Words[i])/4)
			if given := t.Labels[a.runner.run(c.Words[i])]; given != c.Labels[i] {
				wrong++
				bits += c.ExceptionBits() + shares.Wrong(len(c.Words[i]), c.Labels[i], given)
				order[place], order[place/8] = order[place/8], i
			}
		}
		if bits > limit {
			return math.Inf(1)
		}
		errors = wrong
		return bits
	}
}
