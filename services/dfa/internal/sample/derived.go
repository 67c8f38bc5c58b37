package sample

// Stores for the samples that a learner derives from the one it was given.

import (
	"strconv"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Numbered returns a store without examples, with so many symbols that are named by their numbers.
func Numbered(kind automaton.Kind, symbols int) *Store {
	store := New(kind, false)
	for symbol := range symbols {
		store.Declare(strconv.Itoa(symbol))
	}
	return store
}

// Empty returns a store without examples that numbers symbols and outputs as the snapshot does.
func (s *Snapshot) Empty(kind automaton.Kind) *Store {
	store := New(kind, false)
	for _, name := range s.Alphabet() {
		store.Declare(name)
	}
	for _, name := range s.Outputs() {
		store.Output(name)
	}
	return store
}
