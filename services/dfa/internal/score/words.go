package score

// An acceptor that agrees with a sample gives the labels for nothing, once the words are
// written down. But it can also help to write the words, if the labels come first:
//
//   - Each word is one of those that have its label and its length. That favours an
//     automaton whose rarer class is no larger than the sample shows.
//   - Or the positive words are walks on it. That favours one with few transitions,
//     and suits traces of software.

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// wordCodes holds what the codes for an acceptor's words need to know of the sample.
type wordCodes struct {
	symbols    int
	lengths    [2][]int // by label and length
	labelBits  float64
	lengthBits float64
	plain      float64 // all words, symbol by symbol
	negatives  float64 // the negative ones alone, likewise
	bigrams    float64 // as walks, on the automaton that remembers the last symbol
	// fresh is the share of what a code saves that counts. It is below 1 if most words
	// add one symbol to another, as the prefixes of a trace do, and so repeat its steps.
	fresh float64
}

func newWordCodes(examples *sample.Snapshot) *wordCodes {
	const boundary = automaton.None // stands before and after each word
	w := &wordCodes{symbols: len(examples.Alphabet())}
	var (
		symbols                      = [2][]int{make([]int, w.symbols), make([]int, w.symbols)}
		labels                       = make([]int, 2)
		bigrams                      = newPredictor()
		steps                        int
		pairBits                     float64
		extensions, previous, length int
	)
	for example := range examples.All() {
		if example.Shared == previous && len(example.Word) == previous+1 {
			extensions++
		}
		previous = len(example.Word)
		length += len(example.Word)
		for len(w.lengths[0]) <= len(example.Word) {
			w.lengths = [2][]int{append(w.lengths[0], 0), append(w.lengths[1], 0)}
		}
		w.lengths[example.Label][len(example.Word)]++
		counts, last := symbols[example.Label], automaton.Symbol(boundary)
		for _, symbol := range example.Word {
			if example.Label == automaton.Accept {
				pairBits += bigrams.bits(last, symbol, estimate(counts[symbol], steps, w.symbols+1))
				last = symbol
				steps++
			}
			counts[symbol]++
		}
		if example.Label == automaton.Accept {
			pairBits += bigrams.bits(last, boundary, estimate(labels[automaton.Accept], steps, w.symbols+1))
			steps++
		}
		labels[example.Label]++
	}
	w.fresh = 1
	if 2*extensions > examples.Len() {
		w.fresh = float64(examples.Prefixes()-1) / float64(length)
	}
	w.labelBits = adaptive(labels)
	w.lengthBits = adaptive(sum(w.lengths))
	w.plain = w.lengthBits + symbolBits(sum(symbols))
	w.negatives = adaptive(w.lengths[automaton.Reject]) + symbolBits(symbols[automaton.Reject])
	w.bigrams = w.labelBits + pairBits + w.negatives
	return w
}

func sum(byLabel [2][]int) []int {
	total := slices.Clone(byLabel[0])
	for i, count := range byLabel[1] {
		total[i] += count
	}
	return total
}

// symbolBits returns the cost of symbols by their frequencies, or as all equally likely.
func symbolBits(counts []int) float64 {
	total := 0
	for _, count := range counts {
		total += count
	}
	return min(adaptive(counts), float64(total)*math.Log2(float64(max(len(counts), 1))))
}

// spell returns the cost of a word of a known length, with no help.
func (w *wordCodes) spell(length int) float64 {
	return float64(length) * math.Log2(float64(max(w.symbols, 1)))
}

// withinLabels returns the cost of the labels, and then of each word as one of those
// with its label and length. It is infinite if that would take long to work out.
func (w *wordCodes) withinLabels(u *usage, c classes) float64 {
	const mostSteps = 1 << 24
	a, sizes := u.counted, c.sizes()
	if len(w.lengths[0])*len(a.Edges) > mostSteps {
		return math.Inf(1)
	}
	lengths := [2][]int{slices.Clone(w.lengths[0]), slices.Clone(w.lengths[1])}
	bits := w.labelBits + w.lengthBits
	for _, e := range u.wrong {
		lengths[e.label][e.length]--
		bits += w.spell(e.length)
	}
	// The shares of all words of the present length that lead to each state, and to none.
	shares := make([]float64, a.States())
	next := make([]float64, a.States())
	shares[0] = 1
	var outside float64
	for length := range lengths[0] {
		const least = 1e-280 // a smaller share is not worth the risk of underflow
		byLabel := [2]float64{least + outside, least}
		for q, share := range shares {
			if share < least {
				continue
			}
			byLabel[a.Labels[q]] += share
			out := a.Out(automaton.State(q))
			outside += share * float64(w.symbols-len(out)) / float64(max(w.symbols, 1))
			for _, e := range out {
				if class := c.of[e.Symbol]; c.first[class] == e.Symbol {
					next[e.To] += share * float64(sizes[class]) / float64(w.symbols)
				}
			}
		}
		for label, share := range byLabel {
			bits += float64(lengths[label][length]) * (w.spell(length) + math.Log2(share))
		}
		shares, next = next, shares
		clear(next)
	}
	return bits
}

// asWalks returns the cost of the labels, the negative words, and the positive ones as
// walks. A walk chooses a class in each state, and then a symbol of that class.
func (w *wordCodes) asWalks(u *usage, c classes) float64 {
	a := *u.counted
	a.Edges = slices.Clone(a.Edges)
	a.EdgeCounts = make([]uint64, len(a.Edges))
	symbols := make([]int, w.symbols)
	for i, cell := range c.cells(u.counted) {
		a.EdgeCounts[cell] += u.counted.EdgeCounts[i]
		symbols[a.Edges[i].Symbol] += int(u.counted.EdgeCounts[i])
		a.Edges[i].Symbol = c.of[a.Edges[i].Symbol]
	}
	bits := w.labelBits + w.negatives + UniformWalks(len(c.first)).Bits(&a)
	members := make([][]int, len(c.first))
	for symbol, class := range c.of {
		members[class] = append(members[class], symbols[symbol])
	}
	for _, counts := range members {
		bits += symbolBits(counts)
	}
	for _, e := range u.wrong {
		if e.label == automaton.Accept {
			bits += w.spell(e.length)
		}
	}
	return bits
}
