package source

// The negative examples of a format are mostly near misses, so its labels say little
// until its shape is known. The positive words show that shape by themselves, once all
// digits count as one symbol, and all letters of a case.

import (
	"math"
	"slices"
	"strconv"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/anneal"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/classes"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/positive"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

// shapes returns acceptors of most of the positive words, which may accept some negative ones too.
func shapes(m *work.Meter, examples *sample.Snapshot, alphabet *corpus.Alphabet) (found []*table.Table) {
	if examples.Kind() != automaton.Acceptor {
		return nil
	}
	for _, partition := range classes.ByKind(alphabet) {
		if partition.Classes() == 1 || !m.Spend(2*examples.Prefixes()) {
			break
		}
		part := m.Part(m.Left() / 2)
		r, err := positive.Learn(m.Context(), somePositives(examples, partition), positive.Options{Budget: part, Drawn: true})
		m.Join(part)
		if err != nil {
			break
		}
		a := narrow(partition.Lift(r.Automaton, examples.Alphabet()), examples, alphabet)
		if t := table.From(a, alphabet, anneal.MaxStates); t != nil {
			found = append(found, t)
		}
	}
	return found
}

// somePositives returns evenly spaced positive words, with classes for symbols. More of
// them would show habits, such as the lengths of names, as if they were rules.
func somePositives(examples *sample.Snapshot, partition classes.Partition) *sample.Snapshot {
	store := sample.New(automaton.Acceptor, false)
	for class := range partition.Classes() {
		store.Declare(strconv.Itoa(class))
	}
	positives := examples.Labelled(automaton.Accept)
	seen, taken := 0, 0
	for example := range examples.All() {
		if example.Label != automaton.Accept {
			continue
		}
		seen++
		if seen*habitWords <= taken*positives {
			continue
		}
		taken++
		word := make([]automaton.Symbol, len(example.Word))
		for i, symbol := range example.Word {
			word[i] = partition[symbol]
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
		members[kind] = likelySet(symbols, everywhere)
	}
	d := a.Draft()
	d.Transitions = slices.DeleteFunc(d.Transitions, func(t automaton.Transition) bool {
		kind := alphabet.Kinds[alphabet.Byte[t.Symbol]]
		return uses[t.From][t.Symbol] == 0 && (kind == corpus.Other || !slices.Contains(likelySet(members[kind], uses[t.From]), t.Symbol))
	})
	return d.Build()
}

// likelySet returns the set that describes the uses of some symbols in the fewest bits:
// all of them, a range, or just the used ones.
func likelySet(symbols []automaton.Symbol, uses []int) []automaton.Symbol {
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
	spanBits := 2*math.Log2(size) + bits(span)
	usedBits := math.Log2(size) + size + bits(used)
	switch min(allBits, spanBits, usedBits) {
	case allBits:
		return symbols
	case spanBits:
		return span
	}
	return used
}
