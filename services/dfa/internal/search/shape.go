package search

// Two cheap tests of a sample, each one pass over it, decide whether walk
// evidence gets a hearing.

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// probeSymbols is about how many symbols the test for walks reads.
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

// looksLikeWalks reports whether a sample has both labels, and words that vary
// widely in length or in which a symbol depends on those before it.
func looksLikeWalks(examples *sample.Snapshot) bool {
	symbols, positives := len(examples.Alphabet()), examples.Labelled(automaton.Accept)
	if examples.Kind() != automaton.Acceptor || symbols < 2 || examples.Len() < fewestWalks ||
		positives == 0 || positives == examples.Len() {
		return false
	}
	contexts := symbols
	for contexts*symbols <= probeContexts {
		contexts *= symbols
	}
	// Both codes adapt as they go. The one with contexts falls back on the other.
	var (
		stride          = examples.Prefixes()/probeSymbols + 1
		plain, visits   = make([]float64, symbols), make([]float64, contexts)
		pairs           = map[[2]int]float64{}
		lengths         []float64
		rank, read      int
		saved, fallBack = 0.0, float64(min(symbols, probeContexts))
	)
	for example := range examples.All() {
		rank++
		if (rank-1)%stride != 0 {
			continue
		}
		lengths = append(lengths, float64(len(example.Word)))
		context := 0
		for _, symbol := range example.Word[:min(len(example.Word), probeSymbols)] {
			pair := [2]int{context, int(symbol)}
			p := (plain[symbol] + 1) / float64(read+symbols)
			saved += math.Log2((pairs[pair] + fallBack*p) / (visits[context] + fallBack) / p)
			plain[symbol]++
			pairs[pair]++
			visits[context]++
			read++
			context = (context*symbols + int(symbol)) % contexts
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
		sum, squares = sum+v, squares+v*v
	}
	return math.Sqrt(max(squares*float64(len(values))-sum*sum, 0)) / sum
}

// coversKernel reports whether each state of an acceptor is reached by a word
// of the sample whose every extension by one symbol is in the sample too. That
// holds of every characteristic sample for RPNI, under any order.
func coversKernel(examples *sample.Snapshot, a *automaton.Automaton) bool {
	type prefix struct {
		state   automaton.State
		missing int // extensions not yet seen; negative if the prefix is no example
	}
	covered := make([]bool, a.States())
	path := []prefix{{0, -1}}
	for example := range examples.All() {
		path = path[:example.Shared+1]
		for _, symbol := range example.Word[example.Shared:] {
			q := path[len(path)-1].state
			if q != automaton.None {
				q = a.Step(q, symbol)
			}
			path = append(path, prefix{q, -1})
		}
		last := len(path) - 1
		path[last].missing = len(a.Alphabet)
		if last > 0 {
			parent := &path[last-1]
			parent.missing--
			if parent.missing == 0 && parent.state != automaton.None {
				covered[parent.state] = true
			}
		}
	}
	return !slices.Contains(covered, false)
}
