// Package shape learns a format, such as that of dates or serial numbers, from its
// positive words. A few of them show it, once all digits count as one symbol, and all
// letters of a case.
package shape

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/classes"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/positive"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// A shape is first learned from so many words. More would show habits, such as
	// the lengths of names, as if they were rules.
	firstWords = 100
	// A larger automaton is no format.
	mostStates = 256
	// Fewer digits or letters, with nothing beside them, are the names of events.
	fewestCharacters = 10
)

// Rough returns acceptors of most positive words, which may accept some negative ones too.
func Rough(m *work.Meter, examples *sample.Snapshot) (found []*automaton.Automaton) {
	for _, l := range learners(examples) {
		if a := l.learn(m, firstWords); a != nil {
			found = append(found, a)
		}
	}
	return found
}

// Improve returns a shape that accepts a sample of positives and describes its words, as
// walks, in fewer bits than a given acceptor does, or nil.
func Improve(m *work.Meter, examples *sample.Snapshot, given *automaton.Automaton) (best *automaton.Automaton) {
	all := learners(examples)
	if len(all) == 0 {
		return nil
	}
	scorer := score.New(examples)
	least := scorer.Rate(score.Candidate{Automaton: given}).WalkBits
	for _, l := range all {
		a, bits := l.learnAll(m, scorer)
		if bits < least {
			best = a
			least = bits
		}
	}
	return best
}

// learner finds the shape of a sample over one partition of its alphabet.
type learner struct {
	examples  *sample.Snapshot
	alphabet  *corpus.Alphabet
	partition classes.Partition
}

// learners returns none unless the sample is an acceptor's, and its words are text.
func learners(examples *sample.Snapshot) (all []learner) {
	isName := func(symbol string) bool { return utf8.RuneCountInString(symbol) != 1 }
	if examples.Kind() != automaton.Acceptor || len(examples.Alphabet()) == 0 || slices.ContainsFunc(examples.Alphabet(), isName) {
		return nil
	}
	alphabet := corpus.NewAlphabet(examples)
	for _, partition := range classes.ByKind(&alphabet) {
		if partition.Classes() > 1 || len(partition) >= fewestCharacters {
			all = append(all, learner{examples, &alphabet, partition})
		}
	}
	return all
}

// learnAll learns from ever more words, until the shape accepts the others too. It
// returns the shape's bits as walks, which are infinite if there is no shape.
func (l learner) learnAll(m *work.Meter, scorer *score.Scorer) (*automaton.Automaton, float64) {
	for words := firstWords; ; words *= 4 {
		a := l.learn(m, words)
		if a == nil {
			return nil, math.Inf(1)
		}
		rating := scorer.Rate(score.Candidate{Automaton: a})
		if len(rating.Exceptions) == 0 {
			return a, rating.WalkBits
		}
	}
}

// learn returns the minimal shape of so many positive words, or nil.
func (l learner) learn(m *work.Meter, words int) *automaton.Automaton {
	if !m.Spend(2 * l.examples.Prefixes()) {
		return nil
	}
	part := m.Part(m.Left() / 2)
	r, err := positive.Learn(m.Context(), l.somePositives(words), positive.Options{Budget: part, Drawn: true})
	m.Join(part)
	if err != nil || r.Automaton.States() > mostStates {
		return nil
	}
	return narrow(l.partition.Lift(r.Automaton, l.examples.Alphabet()), l.examples, l.alphabet).Minimise()
}

// somePositives returns at most so many evenly spaced positive words, with classes for symbols.
func (l learner) somePositives(words int) *sample.Snapshot {
	store := sample.Numbered(automaton.Acceptor, l.partition.Classes())
	positives := l.examples.Labelled(automaton.Accept)
	seen, taken := 0, 0
	for example := range l.examples.All() {
		if example.Label != automaton.Accept {
			continue
		}
		seen++
		if seen*words <= taken*positives {
			continue
		}
		taken++
		word := make([]automaton.Symbol, len(example.Word))
		for i, symbol := range example.Word {
			word[i] = l.partition[symbol]
		}
		store.Add(word, automaton.Accept, 0)
	}
	return store.Snapshot()
}

// narrow leaves each state of an acceptor only those digits and letters that its positive words suggest.
func narrow(a *automaton.Automaton, examples *sample.Snapshot, alphabet *corpus.Alphabet) *automaton.Automaton {
	everywhere := make([]int, len(a.Alphabet))
	uses := make([][]int, a.States())
	for q := range uses {
		uses[q] = make([]int, len(a.Alphabet))
	}
	for example := range examples.All() {
		if example.Label != automaton.Accept {
			continue
		}
		q := automaton.State(0)
		for _, symbol := range example.Word {
			everywhere[symbol]++
			if q != automaton.None {
				uses[q][symbol]++
				q = a.Step(q, symbol)
			}
		}
	}
	members := map[corpus.Kind][]automaton.Symbol{}
	for symbol, b := range alphabet.Byte {
		members[alphabet.Kinds[b]] = append(members[alphabet.Kinds[b]], automaton.Symbol(symbol))
	}
	for kind, symbols := range members {
		members[kind] = likelySet(symbols, everywhere, 1)
	}
	delete(members, corpus.Other)
	likely := make([][]bool, a.States())
	for q := range likely {
		likely[q] = make([]bool, len(a.Alphabet))
		for _, symbols := range members {
			for _, symbol := range likelySet(symbols, uses[q], a.States()) {
				likely[q][symbol] = true
			}
		}
	}
	d := a.Draft()
	d.Transitions = slices.DeleteFunc(d.Transitions, func(t automaton.Transition) bool {
		return uses[t.From][t.Symbol] == 0 && !likely[t.From][t.Symbol]
	})
	return d.Build()
}

// likelySet returns the set that describes the uses of some symbols in the fewest bits:
// all of them, a range, or just the used ones. A smaller set must also name its place, among
// so many, since some place will lack a symbol by chance.
func likelySet(symbols []automaton.Symbol, uses []int, places int) []automaton.Symbol {
	used := slices.DeleteFunc(slices.Clone(symbols), func(s automaton.Symbol) bool { return uses[s] == 0 })
	if len(used) == 0 {
		return nil
	}
	total := 0
	for _, s := range used {
		total += uses[s]
	}
	span := symbols[slices.Index(symbols, used[0]) : slices.Index(symbols, used[len(used)-1])+1]
	bits := func(set []automaton.Symbol) float64 { return float64(total) * math.Log2(float64(len(set))) }
	size := float64(len(symbols))
	allBits := bits(symbols)
	placeBits := math.Log2(float64(places))
	spanBits := placeBits + 2*math.Log2(size) + bits(span)
	usedBits := placeBits + math.Log2(size) + size + bits(used)
	switch min(allBits, spanBits, usedBits) {
	case allBits:
		return symbols
	case spanBits:
		return span
	}
	return used
}
