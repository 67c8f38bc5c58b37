// Package sample keeps the examples of a stream.
//
// A Store only grows, so a Snapshot of it costs constant time and can be read
// while intake goes on. The store numbers symbols and outputs as they arrive; a
// snapshot ranks them by name and sorts the words, so nothing that a learner
// sees depends on the order of arrival.
package sample

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Store holds each distinct example once, with its first position and its count.
// Adding one takes time and memory in proportion to its length.
type Store struct {
	kind     automaton.Kind
	tolerant bool
	symbols  names
	outputs  names
	records  records
	index    index
	seed     maphash.Seed
	prefixes prefixes // of a Moore or Mealy sample that refuses contradictions

	total         uint64
	repeats       []uint64 // by record: occurrences after the first; may be short
	repeatsShared bool     // with a snapshot, so copy before writing

	encoded []byte
}

// Contradiction says why an example was not added.
type Contradiction struct {
	Position uint64 // of the earlier example
	Length   int    // of the prefix on which they differ
	Label    string // what the earlier example says there; empty for an acceptor
}

// New returns an empty store. A tolerant one keeps contradictory examples.
func New(kind automaton.Kind, tolerant bool) *Store {
	return &Store{kind: kind, tolerant: tolerant, seed: maphash.MakeSeed()}
}

// Symbol returns the store's number for a symbol. The symbol joins the sample's
// alphabet only once an example that has it is added.
func (s *Store) Symbol(name string) automaton.Symbol { return s.symbols.intern(name) }

// Output returns the store's number for a class or an output.
func (s *Store) Output(name string) automaton.Label { return s.outputs.intern(name) }

// Declare puts a symbol into the alphabet even if no example has it.
func (s *Store) Declare(name string) { s.symbols.use(s.Symbol(name)) }

// Symbols counts the names given to Symbol.
func (s *Store) Symbols() int { return len(s.symbols.all) }

// Outputs counts the names given to Output.
func (s *Store) Outputs() int { return len(s.outputs.all) }

// Len counts the distinct examples.
func (s *Store) Len() int { return s.records.len }

// Total counts the examples added, repeats included.
func (s *Store) Total() uint64 { return s.total }

// Position returns where the i-th distinct example first arrived.
func (s *Store) Position(i int) uint64 { return s.records.at(i).position }

// Bytes estimates the memory held.
func (s *Store) Bytes() int64 {
	return s.records.bytes + s.symbols.bytes + s.outputs.bytes + s.prefixes.bytes() +
		8*int64(len(s.index.slots)+cap(s.repeats))
}

// Add adds a word of the store's symbols, unless it contradicts an earlier
// example. The label is Accept or Reject for an acceptor, else a number from
// Output: a Moore word's class, or the output of a Mealy word's last symbol.
func (s *Store) Add(word []automaton.Symbol, label automaton.Label, position uint64) *Contradiction {
	if s.kind != automaton.Acceptor {
		return s.AddTrace(word, []automaton.Label{label}, position)
	}
	s.encoded = appendNumbers(s.encoded[:0], word, 0)
	return s.addLabelled(s.encoded, label, position)
}

// AddPacked is Add for a word of one byte per symbol, each an index into
// alphabet, which holds numbers from Symbol. The caller checks the indices.
func (s *Store) AddPacked(word []byte, alphabet []automaton.Symbol, label automaton.Label, position uint64) *Contradiction {
	if s.kind != automaton.Acceptor || s.Symbols() > oneByteSymbols {
		symbols := make([]automaton.Symbol, len(word))
		for i, local := range word {
			symbols[i] = alphabet[local]
		}
		return s.Add(symbols, label, position)
	}
	s.encoded = slices.Grow(s.encoded[:0], len(word))
	encoded := s.encoded[:len(word)]
	for i, local := range word {
		encoded[i] = byte(alphabet[local])
	}
	return s.addLabelled(encoded, label, position)
}

// AddTrace adds a Moore or Mealy word with the last outputs of its run, None
// where one is unknown. A whole run has an output for each symbol, after that of
// the empty word if it is Moore. Traces contradict each other if they differ on
// a common prefix.
func (s *Store) AddTrace(word []automaton.Symbol, outputs []automaton.Label, position uint64) *Contradiction {
	for len(outputs) > 0 && (outputs[0] == automaton.None || s.kind == automaton.Mealy && len(outputs) > len(word)) {
		outputs = outputs[1:]
	}
	s.encoded = appendNumbers(s.encoded[:0], word, 0)
	wordBytes := len(s.encoded)
	s.encoded = appendNumbers(s.encoded, outputs, 1)
	if !s.tolerant {
		trace := run{s.encoded[:wordBytes], s.encoded[wordBytes:], int32(len(word) + 1 - len(outputs))}
		if known, length := s.prefixes.add(trace, &s.records); known != nil {
			return &Contradiction{s.Position(int(known.record)), length, s.outputs.all[known.output]}
		}
	}
	s.symbols.useAll(word)
	s.outputs.useAll(outputs)
	s.insert(s.encoded, automaton.Label(wordBytes), position, true)
	return nil
}

func (s *Store) addLabelled(word []byte, label automaton.Label, position uint64) *Contradiction {
	if other := s.insert(word, label, position, s.tolerant); other != nil {
		return &Contradiction{Position: other.position, Length: countSymbols(word)}
	}
	if len(s.symbols.used) < len(s.symbols.all) {
		for len(word) > 0 {
			var symbol int32
			symbol, word = nextNumber(word)
			s.symbols.use(symbol)
		}
	}
	return nil
}

// insert stores or counts an example. Unless a text may have many labels, it
// does neither if a record has that text with another label, and returns it.
func (s *Store) insert(text []byte, label automaton.Label, position uint64, manyLabels bool) *record {
	hash := uint32(maphash.Bytes(s.seed, text))
	if manyLabels {
		hash += uint32(label) * goldenRatio
	}
	s.index.reserve(s.Len() + 1)
	for slot := s.index.home(hash); ; slot = s.index.next(slot) {
		entry := &s.index.slots[slot]
		if entry.record == 0 {
			s.records.add(text, label, position)
			*entry = indexEntry{hash, uint32(s.Len())}
			s.total++
			return nil
		}
		if entry.hash != hash {
			continue
		}
		other := s.records.at(int(entry.record - 1))
		switch same := bytes.Equal(s.records.text(other), text); {
		case same && other.label == label:
			s.repeat(int(entry.record - 1))
			return nil
		case same && !manyLabels:
			return other
		}
	}
}

func (s *Store) repeat(i int) {
	if s.repeatsShared {
		s.repeats = slices.Clone(s.repeats)
		s.repeatsShared = false
	}
	if i >= len(s.repeats) {
		s.repeats = append(s.repeats, make([]uint64, i+1-len(s.repeats))...)
	}
	s.repeats[i]++
	s.total++
}
