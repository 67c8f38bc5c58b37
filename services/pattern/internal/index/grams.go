// Most patterns of real text have a stretch of constant that few others have. A
// line that holds the stretch has one of its first four grams at an offset that
// four divides, so looking up a quarter of the line's grams finds the pattern.
// A pattern without so long a stretch is filed under one short gram, which is
// looked for at every offset.

package index

import (
	"iter"
	"math"
	"math/bits"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// shape says that a table has grams of so many bytes, which are looked up so many bytes apart: a power of two.
type shape struct{ size, stride int }

var (
	longGrams  = shape{longSize, longStride}
	shortGrams = shape{shortSize, 1}
)

const (
	longSize   = 8
	longStride = 4
	shortSize  = 3
	// mostSharers is how often a gram may occur in all patterns and still be worth filing one under.
	mostSharers = 16
	// mostPerConstant bounds the grams of one constant that are considered.
	mostPerConstant = 32
)

func (s shape) gramAt(text string, at int) uint64 {
	if s.size == shortSize {
		return shortGramAt(text, at)
	}
	return longGramAt(text, at)
}

func shortGramAt(text string, at int) uint64 {
	s := text[at : at+shortSize]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16
}

func longGramAt(text string, at int) uint64 {
	s := text[at : at+longSize]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// hashing maps grams to the numbers below a power of two.
type hashing struct{ shift uint8 }

func hashingFor(atLeast int) hashing { return hashing{uint8(64 - bits.Len(uint(atLeast)))} }

func (h hashing) size() int { return 1 << (64 - h.shift) }

func (h hashing) of(gram uint64) uint64 { return gram * 0x9e3779b97f4a7c15 >> (h.shift & 63) }

// posting files a pattern under a gram.
type posting struct {
	gram uint64
	rank int32
	next int32 // in the bucket, from 1; or 0
}

// gramTable is a hash table of postings, behind a sparse set of their hashes that answers most misses.
type gramTable struct {
	hashing
	present  []uint32
	buckets  []int32 // the first posting of each word of present, from 1; or 0
	postings []posting
}

// newGramTable files those of some patterns that have a rare stretch, and returns the ranks of the others.
func newGramTable(s shape, ranked []pattern.Pattern, ranks []int32) (t gramTable, unfiled []int32) {
	counts := countGrams(s, ranked, ranks)
	for _, rank := range ranks {
		stretch := counts.rarestStretch(ranked[rank])
		if stretch == "" {
			unfiled = append(unfiled, rank)
		}
		for at := 0; at+s.size <= len(stretch); at++ {
			t.postings = append(t.postings, posting{gram: s.gramAt(stretch, at), rank: rank})
		}
	}
	t.hashing = hashingFor(32 * max(len(t.postings), 1))
	t.present = make([]uint32, t.size()/32)
	t.buckets = make([]int32, t.size()/32)
	for i := len(t.postings) - 1; i >= 0; i-- { // so that each bucket starts with its best
		hash := t.of(t.postings[i].gram)
		t.present[hash/32] |= 1 << (hash % 32)
		t.postings[i].next = t.buckets[hash/32]
		t.buckets[hash/32] = int32(i + 1)
	}
	return t, unfiled
}

// offers reports whether the table has a pattern of a lower rank than a bound.
func (t *gramTable) offers(bound int32) bool {
	return len(t.postings) > 0 && t.postings[0].rank < bound
}

func (t *gramTable) mayHave(gram uint64) bool {
	hash := t.of(gram)
	return t.present[hash/32]>>(hash%32)&1 != 0
}

// lookUp tries each pattern that is filed under one of the text's grams, once.
func (s *search) lookUp(long, short *gramTable) {
	var tried smallSet
	for at := 0; at+longSize <= len(s.text); at += longStride {
		if gram := longGramAt(s.text, at); long.mayHave(gram) {
			s.tryPostings(long, gram, &tried)
		}
	}
	if !short.offers(s.bound) {
		return
	}
	for at := 0; at+shortSize <= len(s.text); at++ {
		if gram := shortGramAt(s.text, at); short.mayHave(gram) {
			s.tryPostings(short, gram, &tried)
		}
	}
}

func (s *search) tryPostings(t *gramTable, gram uint64, tried *smallSet) {
	for next := t.buckets[t.of(gram)/32]; next != 0; {
		p := &t.postings[next-1]
		next = p.next
		if p.gram == gram && p.rank < s.bound && tried.add(p.rank) {
			s.try(p.rank)
		}
	}
}

// gramCounts bounds from above how often each gram occurs in the patterns.
type gramCounts struct {
	hashing
	shape  shape
	counts []uint8
}

// constants yields the part of each constant that is considered.
func constants(p pattern.Pattern) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range p.Gaps() + 1 {
			if text := p.Constant(i); !yield(text[:min(len(text), mostPerConstant+longSize-1)]) {
				return
			}
		}
	}
}

func countGrams(s shape, ranked []pattern.Pattern, ranks []int32) gramCounts {
	total := 1
	for _, rank := range ranks {
		total += ranked[rank].ConstantSymbols()
	}
	c := gramCounts{hashing: hashingFor(total), shape: s}
	c.counts = make([]uint8, c.size())
	for _, rank := range ranks {
		for text := range constants(ranked[rank]) {
			for at := 0; at+s.size <= len(text); at++ {
				if count := &c.counts[c.of(s.gramAt(text, at))]; *count < math.MaxUint8 {
					*count++
				}
			}
		}
	}
	return c
}

// rarestStretch returns the stride consecutive grams of a pattern that are rarest, or "" if none are rare enough.
func (c gramCounts) rarestStretch(p pattern.Pattern) (stretch string) {
	size, stride := c.shape.size, c.shape.stride
	least := stride*mostSharers + 1
	for text := range constants(p) {
		var last [longStride]int
		sum := 0
		for at := 0; at+size <= len(text) && least > stride; at++ {
			count := int(c.counts[c.of(c.shape.gramAt(text, at))])
			sum, last[at&(stride-1)] = sum+count-last[at&(stride-1)], count
			if at >= stride-1 && sum < least {
				least = sum
				stretch = text[at-stride+1 : at+size]
			}
		}
	}
	return stretch
}
