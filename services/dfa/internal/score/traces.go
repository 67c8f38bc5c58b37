package score

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// probeSymbols is about how many symbols the test for traces reads.
	probeSymbols = 1 << 15
	// A symbol's context is as many symbols before it as give this many contexts.
	probeContexts = 32
	// The contexts must save significantBits, so that chance cannot do it, and
	// leastSaving for each symbol.
	significantBits, leastSaving = 50, 0.01
	// Lengths of random walks vary by more than this share of their mean. Those
	// of words drawn uniformly vary far less, for most words are long.
	walkSpread = 0.3
	fewSymbols = 4
	// Fewer words than this say too little of how they arose.
	fewestWalks = 30
)

// LooksLikeTraces reports whether an acceptor's words may be traces of software: a
// symbol depends on those before it, or the words vary widely in length. The answer
// says where a search is worth its work, and never which candidate wins.
func LooksLikeTraces(examples *sample.Snapshot) bool {
	symbols := len(examples.Alphabet())
	if examples.Kind() != automaton.Acceptor || symbols < 2 || examples.Len() < fewestWalks {
		return false
	}
	contexts := int32(symbols)
	for int(contexts)*symbols <= probeContexts {
		contexts *= int32(symbols)
	}
	var (
		stride     = examples.Prefixes()/probeSymbols + 1
		counts     = make([]int, symbols)
		inContext  = newPredictor()
		lengths    []float64
		rank, read int
		saved      float64
	)
	inContext.priorWeight = float64(min(symbols, probeContexts))
	for example := range examples.All() {
		rank++
		if (rank-1)%stride != 0 {
			continue
		}
		lengths = append(lengths, float64(len(example.Word)))
		var context int32
		for _, symbol := range example.Word[:min(len(example.Word), probeSymbols)] {
			p := estimate(counts[symbol], read, symbols)
			saved += -math.Log2(p) - inContext.bits(context, symbol, p)
			counts[symbol]++
			read++
			context = int32((int(context)*symbols + int(symbol)) % int(contexts))
		}
	}
	if saved > significantBits+leastSaving*float64(read) {
		return true
	}
	// Contexts can miss the structure of few words, or of words over few symbols.
	return (stride == 1 || symbols <= fewSymbols) && spread(lengths) > walkSpread
}

// spread returns the standard deviation of some numbers, as a share of their mean.
func spread(values []float64) float64 {
	var sum, squares float64
	for _, v := range values {
		sum += v
		squares += v * v
	}
	return math.Sqrt(max(squares*float64(len(values))-sum*sum, 0)) / sum
}
