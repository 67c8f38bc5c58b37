package classes

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// concentration is the weight of all symbols' contexts in the prior on one cluster's.
	concentration = 4
	// kindOdds is the log odds, in nats, in favour of joining letters, or digits.
	kindOdds = 4
)

// histogram counts contexts. Where there are more, several share a count.
type histogram [128]int

// group is a cluster of symbols.
type group struct {
	contexts [2]histogram
	kind     corpus.Kind // Other if mixed
	evidence float64     // the log marginal likelihood of the contexts
}

// prior is a Dirichlet distribution on the contexts of each side.
type prior [2][]float64

func newPrior(contexts [][2]histogram) (p prior) {
	for side := range p {
		var sum histogram
		total := 0
		for symbol := range contexts {
			for i, n := range contexts[symbol][side] {
				sum[i] += n
				total += n
			}
		}
		for _, n := range sum {
			if n > 0 {
				p[side] = append(p[side], concentration*float64(n)/float64(total))
			}
		}
	}
	return p
}

func (p prior) evidence(contexts *[2]histogram) (nats float64) {
	for side, weights := range p {
		total := 0
		for i, weight := range weights {
			if n := contexts[side][i]; n > 0 {
				nats += math.Ln2 * score.Log2Rising(weight, int64(n))
				total += n
			}
		}
		nats -= math.Ln2 * score.Log2Rising(concentration, int64(total))
	}
	return nats
}

func (p prior) join(a, b *group) group {
	joined := *a
	for side, weights := range p {
		for i := range weights {
			joined.contexts[side][i] += b.contexts[side][i]
		}
	}
	if a.kind != b.kind {
		joined.kind = corpus.Other
	}
	joined.evidence = p.evidence(&joined.contexts)
	return joined
}

// gain is the log odds that two clusters are one.
func (p prior) gain(a, b *group) float64 {
	joined := p.join(a, b)
	gain := joined.evidence - a.evidence - b.evidence
	if joined.kind != corpus.Other {
		gain += kindOdds
	}
	return gain
}

// cluster joins the likeliest two clusters until none can be joined. A level names
// each symbol's cluster by its first symbol. It returns all levels, from single
// symbols on, and the index of the likeliest.
func cluster(m *work.Meter, t *text, alphabet *corpus.Alphabet, neighbours []uint8) (levels [][]uint8, likeliest int) {
	contexts := t.contexts(neighbours)
	m.Spend(8 * t.length)
	p := newPrior(contexts)
	groups := make([]group, len(contexts))
	level := make([]uint8, len(groups))
	for symbol := range groups {
		groups[symbol] = group{contexts[symbol], alphabet.Kinds[symbol], p.evidence(&contexts[symbol])}
		level[symbol] = uint8(symbol)
	}
	// gains[b][a], for a < b, is minus infinity if they cannot be joined.
	gains := make([][]float64, len(groups))
	gain := func(a, b int) float64 {
		if !m.Spend(20 + 5*(len(p[0])+len(p[1]))) {
			return math.Inf(-1)
		}
		return p.gain(&groups[a], &groups[b])
	}
	for b := range groups {
		for a := range b {
			gains[b] = append(gains[b], gain(a, b))
		}
	}
	between := func(a, b int) *float64 { return &gains[max(a, b)][min(a, b)] }
	levels = append(levels, level)
	var total, most float64
	for {
		a, b, best := bestPair(gains)
		if math.IsInf(best, -1) || !m.Spend(len(groups)*len(groups)/16) {
			return levels, likeliest
		}
		gains[b][a] = math.Inf(-1)
		joined := slices.Clone(level)
		for symbol, first := range joined {
			if int(first) == b {
				joined[symbol] = uint8(a)
			}
		}
		if t.contradicts(m, joined) {
			continue
		}
		level = joined
		levels = append(levels, level)
		total += best
		if total > most {
			most = total
			likeliest = len(levels) - 1
		}
		groups[a] = p.join(&groups[a], &groups[b])
		for other := range groups {
			if other == a || other == b {
				continue
			}
			if math.IsInf(*between(a, other)+*between(b, other), -1) {
				*between(a, other) = math.Inf(-1)
			} else {
				*between(a, other) = gain(a, other)
			}
			*between(b, other) = math.Inf(-1)
		}
	}
}

func bestPair(gains [][]float64) (a, b int, best float64) {
	best = math.Inf(-1)
	for i, row := range gains {
		for j, gain := range row {
			if gain > best {
				a = j
				b = i
				best = gain
			}
		}
	}
	return a, b, best
}
