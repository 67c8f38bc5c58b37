// Package patterns learns a language as a decision tree whose tests are patterns,
// and compiles the tree to a minimal machine.
//
// One form of pattern covers factors, subsequences, prefixes, suffixes, tiers and
// counts. The search minimises the bits of the patterns, the tree, and the labels
// given the leaves. It needs no short words, and no word is too long for it.
package patterns

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
)

const (
	maxElements = 30 // so that a set of positions in a pattern fits 32 bits
	maxTimes    = 64
	maxModulus  = 8
)

// element matches one symbol of a set.
type element struct {
	set corpus.Set
	gap bool // any symbols may come before it
}

// pattern is a test of a word, from which the symbols of skip are erased first.
// Its slice is never changed.
type pattern struct {
	elements []element
	open     bool // any symbols may come after the last element
	skip     corpus.Set
	// An open pattern counts the places where a match ends. It holds if there are
	// at least so many times, or exactly so many, or with a modulus if that is the remainder.
	times, modulus int
	exactly        bool
}

func (p pattern) counts() bool { return p.modulus > 0 || p.times > 1 || p.exactly }

func (p pattern) equal(q pattern) bool {
	return p.open == q.open && p.skip == q.skip && p.times == q.times && p.modulus == q.modulus && p.exactly == q.exactly &&
		slices.Equal(p.elements, q.elements)
}

// replace returns the pattern with other elements in place of those from i to j.
func (p pattern) replace(i, j int, elements ...element) pattern {
	p.elements = slices.Concat(p.elements[:i], elements, p.elements[j:])
	return p
}

// substitute returns the pattern with one set in place of another, in all elements.
func (p pattern) substitute(old, set corpus.Set) pattern {
	p.elements = slices.Clone(p.elements)
	for i, e := range p.elements {
		if e.set == old {
			p.elements[i].set = set
		}
	}
	return p
}

// gapAt reports whether any symbols may come before element i, or at the end.
func (p pattern) gapAt(i int) bool {
	if i == len(p.elements) {
		return p.open
	}
	return p.elements[i].gap
}

// setGap changes what gapAt says, in a pattern whose elements are not yet shared.
func (p *pattern) setGap(i int, gap bool) {
	if i == len(p.elements) {
		p.open = gap
	} else {
		p.elements[i].gap = gap
	}
}

// valid reports whether the pattern is in range, and says nothing in vain.
func (p pattern) valid() bool {
	for _, e := range p.elements {
		if e.set == (corpus.Set{}) || e.set.Without(p.skip) != e.set {
			return false
		}
	}
	return len(p.elements) > 0 && len(p.elements) <= maxElements && (p.open || !p.counts())
}

// code gives the bits of patterns. A set costs little if it is close to a known
// one: a union of kinds of symbol, or a set of another pattern. So does a symbol
// that was named before.
type code struct {
	subset []float64 // by size: the bits of a set of symbols
	known  []corpus.Set
	named  corpus.Set
}

func newCode(alphabet *corpus.Alphabet) code {
	c := code{known: alphabet.Unions()}
	choices := 0.0
	for size := 0; size <= alphabet.Symbols(); size++ {
		c.subset = append(c.subset, choices+2*math.Log2(float64(size+1)))
		choices += math.Log2(float64(alphabet.Symbols()-size) / float64(size+1))
	}
	return c
}

// after returns the code for what follows a pattern.
func (c code) after(p pattern) code {
	c.known = slices.Clip(c.known)
	learn := func(s corpus.Set) {
		if s.Size() > 1 && !slices.Contains(c.known, s) {
			c.known = append(c.known, s)
		}
	}
	learn(p.skip)
	for _, e := range p.elements {
		learn(e.set)
		if e.set.Size() == 1 {
			c.named = c.named.Or(e.set)
		}
	}
	return c
}

func (c code) setBits(s corpus.Set) float64 {
	size := s.Size()
	if size <= 1 {
		return max(c.subset[size]-1, 0)
	}
	nearest := len(c.subset) - 1
	for _, known := range c.known {
		nearest = min(nearest, s.Xor(known).Size())
	}
	ends := min(2*s.Runs(), size)
	return min(c.subset[size]+1, c.subset[ends]+3, c.subset[nearest]+2+log2[min(len(c.known), corpus.MaxSymbols)])
}

func (c code) bits(p pattern) float64 {
	bits := 4 + c.setBits(p.skip)
	for i, e := range p.elements {
		own := c.setBits(e.set)
		if e.set.Size() == 1 {
			own = min(own, log2[len(c.subset)-1-p.skip.Size()]+1)
			if e.set.Without(c.named) != e.set {
				own = min(own, log2[c.named.Size()]+1)
			}
			c.named = c.named.Or(e.set)
		}
		if i > 0 && e.set == p.elements[i-1].set {
			own = min(own, 2)
		}
		bits += 1.5 + own
	}
	return bits + p.countBits()
}

func (p pattern) countBits() float64 {
	switch {
	case p.modulus > 0:
		return 5 + 3*log2[p.modulus]
	case p.exactly:
		return 5 + 2*log2[p.times]
	case p.times > 1:
		return 3 + 2*log2[p.times]
	}
	return 0
}

var log2 = func() (table [corpus.MaxSymbols + 1]float64) {
	for n := range table {
		table[n] = math.Log2(float64(n))
	}
	return table
}()
