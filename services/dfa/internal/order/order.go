// Package order holds merge orders: the total orders on words in which the RPNI
// learners take states up, and what each of them guarantees.
//
// An Order speaks of symbols by name only, so two words compare alike whatever
// other symbols exist and whenever they arrived.
package order

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Kind is an order's rule.
type Kind int

// The kinds of order.
const (
	Shortlex       Kind = iota // length, then lexicographic
	Colex                      // length, then the reversed word
	Weighted                   // the sum of the symbols' weights, then lexicographic
	Hash                       // length, then a seeded hash
	Lex                        // as in a dictionary
	InverseLex                 // Lex backwards, so the empty word is last
	LongestFirst               // falling length, then lexicographic
	SwappedLengths             // lengths 0, 2, 1, 4, 3, ..., then lexicographic
)

func (k Kind) String() string {
	return [...]string{"shortlex", "colex", "weighted", "hash", "lex", "inverse-lex", "longest-first", "swapped-lengths"}[k]
}

// Order is a total order on words. The zero value is shortlex.
type Order struct {
	Kind     Kind
	Alphabet []string          // these symbols come first; the others follow by name
	Weights  map[string]uint32 // for Weighted; other symbols weigh 1
	Seed     uint64            // for Hash
	Front    [][]string        // these words come before all others, in this order
}

// IsShortlex reports whether o is plain shortlex, with symbols ordered by name.
func (o Order) IsShortlex() bool {
	return o.Kind == Shortlex && len(o.Alphabet) == 0 && len(o.Front) == 0
}

// Check says why o is not an order, or holds a setting that its kind ignores.
func (o Order) Check() error {
	switch {
	case o.Kind < Shortlex || o.Kind > SwappedLengths:
		return fault.Invalidf("unknown kind of order")
	case o.Kind != Weighted && len(o.Weights) > 0:
		return fault.Invalidf("weights belong to the weighted order, not to %s", o.Kind)
	case o.Kind != Hash && o.Seed != 0:
		return fault.Invalidf("an order's seed belongs to the hash order, not to %s", o.Kind)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Weights)) {
		if o.Weights[name] == 0 {
			return fault.Invalidf("the weight of %q is 0; weights must be positive", name)
		}
	}
	if name, found := repeated(o.Alphabet); found {
		return fault.Invalidf("the alphabet order lists %s twice", name)
	}
	if word, found := repeated(o.Front); found {
		return fault.Invalidf("the word %s is moved to the front twice", word)
	}
	return nil
}

// repeated returns, quoted, the first item that occurs for the second time.
func repeated[T string | []string](items []T) (string, bool) {
	seen := map[string]bool{}
	for _, item := range items {
		quoted := fmt.Sprintf("%q", item)
		if seen[quoted] {
			return quoted, true
		}
		seen[quoted] = true
	}
	return "", false
}

// Bound is an Order on the words over one alphabet. It is safe for concurrent use.
type Bound struct {
	kind    Kind
	seed    uint64
	symbols []symbol
	front   map[uint64][]Key // by hash
}

type symbol struct {
	rank         int
	weight, hash uint64
}

// Bind applies a valid order to an alphabet, which need not be sorted.
func (o Order) Bind(alphabet []string) *Bound {
	b := &Bound{kind: o.Kind, seed: o.Seed, symbols: make([]symbol, len(alphabet))}
	numbers := make(map[string]automaton.Symbol, len(alphabet))
	for s, name := range alphabet {
		numbers[name] = automaton.Symbol(s)
	}
	for rank, name := range slices.SortedFunc(slices.Values(alphabet), automaton.CompareNames) {
		hash := fnv.New64a()
		hash.Write([]byte(name))
		b.symbols[numbers[name]] = symbol{rank: rank, weight: uint64(cmp.Or(o.Weights[name], 1)), hash: hash.Sum64()}
	}
	for i, name := range o.Alphabet {
		if s, known := numbers[name]; known {
			b.symbols[s].rank = i - len(o.Alphabet)
		}
	}
	front := map[uint64][]Key{}
	for i, names := range o.Front {
		if word, known := spell(names, numbers); known {
			key := b.Key(word)
			key.front = i - len(o.Front)
			front[key.hash] = append(front[key.hash], key)
		}
	}
	b.front = front
	return b
}

func spell(names []string, numbers map[string]automaton.Symbol) (word []automaton.Symbol, known bool) {
	word = make([]automaton.Symbol, len(names))
	for i, name := range names {
		word[i], known = numbers[name]
		if !known {
			return nil, false
		}
	}
	return word, true
}

// Key is a word with what is needed to compare it quickly many times.
type Key struct {
	Word         []automaton.Symbol
	weight, hash uint64
	front        int // negative for the words moved to the front, else 0
}

// Key returns the key of a word, and shares the word with it.
func (b *Bound) Key(word []automaton.Symbol) Key {
	return b.Extend(Key{hash: mix(b.seed)}, word)
}

// Extend returns the key of a word from the key of one of its prefixes, at the
// cost of the further symbols alone.
func (b *Bound) Extend(prefix Key, word []automaton.Symbol) Key {
	key := Key{Word: word, weight: prefix.weight, hash: prefix.hash}
	for _, s := range word[len(prefix.Word):] {
		key.weight += b.symbols[s].weight
		key.hash = mix(key.hash ^ b.symbols[s].hash)
	}
	for _, moved := range b.front[key.hash] {
		if slices.Equal(moved.Word, word) {
			key.front = moved.front
		}
	}
	return key
}

// mix is one step of SplitMix64. Stored studies rely on its never changing.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Front returns the moved words that the alphabet can spell, in their order.
func (b *Bound) Front() []Key {
	keys := slices.Concat(slices.Collect(maps.Values(b.front))...)
	slices.SortFunc(keys, b.CompareKeys)
	return keys
}

// Compare is negative if u precedes v, positive if v precedes u, and 0 if they are equal.
func (b *Bound) Compare(u, v []automaton.Symbol) int {
	if b.kind == Weighted || b.kind == Hash || len(b.front) > 0 {
		return b.CompareKeys(b.Key(u), b.Key(v))
	}
	return b.CompareKeys(Key{Word: u}, Key{Word: v})
}

// CompareKeys is Compare on the keys' words.
func (b *Bound) CompareKeys(u, v Key) int {
	if u.front != v.front {
		return cmp.Compare(u.front, v.front)
	}
	m, n := len(u.Word), len(v.Word)
	var c int
	switch b.kind {
	case Shortlex:
		c = cmp.Compare(m, n)
	case Colex:
		c = cmp.Compare(m, n)
		for i := m - 1; c == 0 && i >= 0; i-- {
			c = b.compareSymbols(u.Word[i], v.Word[i])
		}
	case Weighted:
		c = cmp.Compare(u.weight, v.weight)
	case Hash:
		c = cmp.Or(cmp.Compare(m, n), cmp.Compare(u.hash, v.hash))
	case InverseLex:
		return b.lex(v.Word, u.Word)
	case LongestFirst:
		c = cmp.Compare(n, m)
	case SwappedLengths:
		c = cmp.Compare(swapped(m), swapped(n))
	}
	if c != 0 {
		return c
	}
	return b.lex(u.Word, v.Word)
}

// swapped is the place of a length in 0, 2, 1, 4, 3, ...
func swapped(length int) int { return max(0, length-1+2*(length%2)) }

func (b *Bound) lex(u, v []automaton.Symbol) int {
	// Two prefixes of one stored word agree without a look, however long it is.
	if common := min(len(u), len(v)); common > 0 && &u[0] != &v[0] {
		for i := range common {
			if u[i] != v[i] {
				return b.compareSymbols(u[i], v[i])
			}
		}
	}
	return cmp.Compare(len(u), len(v))
}

func (b *Bound) compareSymbols(s, t automaton.Symbol) int {
	return cmp.Compare(b.symbols[s].rank, b.symbols[t].rank)
}
