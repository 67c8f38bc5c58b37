package corpus

import (
	"iter"
	"math/bits"
)

// Set is a set of an Alphabet's bytes.
type Set [4]uint64

// Single returns the set of one symbol.
func Single(symbol int) (s Set) {
	s[symbol/64] = 1 << (symbol % 64)
	return s
}

// Below returns the set of the symbols below n.
func Below(n int) (s Set) {
	for i := range s {
		s[i] = 1<<max(n-64*i, 0) - 1
	}
	return s
}

// Has reports whether a symbol is in the set.
func (s Set) Has(symbol int) bool { return s[symbol/64]>>(symbol%64)&1 == 1 }

// Size counts the symbols.
func (s Set) Size() int {
	return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) + bits.OnesCount64(s[2]) + bits.OnesCount64(s[3])
}

// Or returns the union.
func (s Set) Or(t Set) Set { return Set{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]} }

// Xor returns the symbols that are in just one of the sets.
func (s Set) Xor(t Set) Set { return Set{s[0] ^ t[0], s[1] ^ t[1], s[2] ^ t[2], s[3] ^ t[3]} }

// Without returns the difference.
func (s Set) Without(t Set) Set { return Set{s[0] &^ t[0], s[1] &^ t[1], s[2] &^ t[2], s[3] &^ t[3]} }

// Runs counts the stretches of consecutive symbols.
func (s Set) Runs() int {
	return s.Without(Set{s[0] << 1, s[1]<<1 | s[0]>>63, s[2]<<1 | s[1]>>63, s[3]<<1 | s[2]>>63}).Size()
}

// First returns the least symbol of a set that is not empty.
func (s Set) First() int {
	i := 0
	for s[i] == 0 {
		i++
	}
	return 64*i + bits.TrailingZeros64(s[i])
}

// All yields the symbols in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, rest := range s {
			for ; rest != 0; rest &= rest - 1 {
				if !yield(64*i + bits.TrailingZeros64(rest)) {
					return
				}
			}
		}
	}
}
