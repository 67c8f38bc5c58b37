// Package classes finds symbols that a sample treats alike, such as the digits.
// Over classes a sample is far denser, so that state merging can learn from it.
//
// Symbols are clustered bottom-up by what stands beside them and by the labels
// there. Being of one kind, such as two letters, only counts in favour. No two
// clusters are joined if two examples would then contradict each other.
package classes

import (
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Partition gives each symbol of a sample its class. Classes are numbered from 0
// in the order of their first symbols.
type Partition []int32

// Classes returns the number of classes.
func (p Partition) Classes() int { return int(slices.Max(p)) + 1 }

// Find returns a few partitions that are coarser than the alphabet, the likeliest first.
func Find(m *work.Meter, examples *sample.Snapshot) (partitions []Partition) {
	if len(examples.Alphabet()) < 3 {
		return nil
	}
	alphabet := corpus.NewAlphabet(examples)
	text := newText(examples, &alphabet)
	// The first round knows a symbol's neighbours by kind, and the second by cluster.
	byKind := joinKinds(alphabet.Kinds)
	levels, likeliest := cluster(m, text, &alphabet, byKind)
	levels, likeliest = cluster(m, text, &alphabet, levels[likeliest])
	chosen := [][]uint8{levels[likeliest], levels[len(levels)-1], levels[(likeliest+len(levels))/2], levels[max(likeliest-2, 0)]}
	if !text.contradicts(m, byKind) {
		chosen = append(chosen, byKind)
	}
	return distinct(&alphabet, chosen...)
}

// ByKind returns the partition that joins the digits and the letters of each case, and the
// one that joins all of those. It leaves out one that joins nothing new.
func ByKind(alphabet *corpus.Alphabet) []Partition {
	alike := slices.Clone(alphabet.Kinds)
	for symbol, kind := range alike {
		if kind != corpus.Other {
			alike[symbol] = corpus.Lower
		}
	}
	return distinct(alphabet, joinKinds(alphabet.Kinds), joinKinds(alike))
}

// joinKinds names each symbol's cluster by the first symbol of its kind.
func joinKinds(kinds []corpus.Kind) []uint8 {
	clusters := make([]uint8, len(kinds))
	for symbol, kind := range kinds {
		clusters[symbol] = uint8(slices.Index(kinds, kind))
		if kind == corpus.Other {
			clusters[symbol] = uint8(symbol)
		}
	}
	return clusters
}

// distinct returns the different partitions among some clusterings that are coarser than the alphabet.
func distinct(alphabet *corpus.Alphabet, clusterings ...[]uint8) (partitions []Partition) {
	for _, clusters := range clusterings {
		p := renumber(clusters, alphabet)
		if p.Classes() < len(p) && !slices.ContainsFunc(partitions, func(q Partition) bool { return slices.Equal(p, q) }) {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

func renumber(clusters []uint8, alphabet *corpus.Alphabet) (p Partition) {
	numbers := map[uint8]int32{}
	for _, b := range alphabet.Byte {
		if _, known := numbers[clusters[b]]; !known {
			numbers[clusters[b]] = int32(len(numbers))
		}
		p = append(p, numbers[clusters[b]])
	}
	return p
}

// Project returns the sample with classes for symbols, or nil if that contradicts itself.
func (p Partition) Project(examples *sample.Snapshot) *sample.Snapshot {
	store := sample.Numbered(examples.Kind(), p.Classes())
	for _, name := range examples.Outputs() {
		store.Output(name)
	}
	var word []automaton.Symbol
	var outputs []automaton.Label
	for example := range examples.All() {
		word = word[:0]
		for _, symbol := range example.Word {
			word = append(word, p[symbol])
		}
		var contradiction *sample.Contradiction
		switch examples.Kind() {
		case automaton.Acceptor:
			contradiction = store.Add(word, example.Label, 0)
		case automaton.Moore:
			outputs = append(append(outputs[:0], example.Outputs...), example.Label)
			contradiction = store.AddTrace(word, outputs, 0)
		case automaton.Mealy:
			contradiction = store.AddTrace(word, example.Outputs, 0)
		}
		if contradiction != nil {
			return nil
		}
	}
	return store.Snapshot()
}

// Lift turns a machine learned from the projection into one over the sample's alphabet.
func (p Partition) Lift(a *automaton.Automaton, alphabet []string) *automaton.Automaton {
	draft := automaton.Draft{Kind: a.Kind, Alphabet: alphabet, Outputs: a.Outputs, Labels: a.Labels}
	for q := range automaton.State(a.States()) {
		for symbol, class := range p {
			if i := a.Find(q, class); i != automaton.None {
				edge := a.Edges[i]
				draft.Transitions = append(draft.Transitions, automaton.Transition{From: q, Symbol: int32(symbol), To: edge.To, Output: edge.Output})
			}
		}
	}
	return draft.Build()
}
