// Package sampletest draws samples from machines, for tests.
package sampletest

import (
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Word is a word over a machine's alphabet.
type Word = []automaton.Symbol

// Label returns a store of words, each with what the target says of it. The store
// has the target's whole alphabet.
func Label(target *automaton.Automaton, words []Word) *sample.Store {
	store := sample.New(target.Kind, false)
	for _, name := range target.Alphabet {
		store.Declare(name)
	}
	for position, word := range words {
		switch label := target.Run(word); {
		case target.Kind == automaton.Acceptor:
			store.Add(word, label, uint64(position))
		case label != automaton.None:
			store.AddTrace(word, []automaton.Label{store.Output(target.Outputs[label])}, uint64(position))
		}
	}
	return store
}

// Uniform draws words evenly from all those of at most about the given length.
func Uniform(rng *rand.Rand, symbols, maxLength, n int) []Word {
	words := make([]Word, n)
	for i := range words {
		length := maxLength
		for length > 0 && rng.IntN(max(symbols, 2)) == 0 {
			length--
		}
		for range length {
			words[i] = append(words[i], rng.Int32N(int32(symbols)))
		}
	}
	return words
}

// Software draws an acceptor in which each state allows two or three symbols, and
// from each state an accepting one can be reached.
func Software(rng *rand.Rand, states int, alphabet []string) *automaton.Automaton {
	a := &automaton.Automaton{Alphabet: alphabet, First: []int32{0}}
	for q := range states {
		symbols := rng.Perm(len(alphabet))[:2+rng.IntN(2)]
		onward := symbols[0]
		slices.Sort(symbols)
		for _, symbol := range symbols {
			to := rng.IntN(states)
			if symbol == onward {
				to = (q + 1) % states
			}
			a.Edges = append(a.Edges, automaton.Edge{Symbol: automaton.Symbol(symbol), To: automaton.State(to)})
		}
		a.Labels = append(a.Labels, automaton.Label(q%2))
		a.First = append(a.First, int32(len(a.Edges)))
	}
	return a
}

// Traces draws random walks on a machine from Software, and changes one symbol in
// every other one.
func Traces(rng *rand.Rand, target *automaton.Automaton, n int) []Word {
	const stopOneIn = 5
	words := make([]Word, n)
	for i := range words {
		for q := automaton.State(0); target.Labels[q] != automaton.Accept || rng.IntN(stopOneIn) != 0; {
			edge := target.Out(q)[rng.IntN(len(target.Out(q)))]
			words[i] = append(words[i], edge.Symbol)
			q = edge.To
		}
		if i%2 == 1 {
			words[i][rng.IntN(len(words[i]))] = rng.Int32N(int32(len(target.Alphabet)))
		}
	}
	return words
}

// Accuracy returns the share of words on which two machines with one alphabet agree.
func Accuracy(a, target *automaton.Automaton, words []Word) float64 {
	right := 0
	for _, word := range words {
		got, want := a.Run(word), target.Run(word)
		if a.Kind != automaton.Acceptor && got != automaton.None {
			got = automaton.Label(slices.Index(target.Outputs, a.Outputs[got]))
		}
		if got == want {
			right++
		}
	}
	return float64(right) / float64(len(words))
}
