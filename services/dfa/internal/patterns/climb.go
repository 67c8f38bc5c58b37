package patterns

// One pattern is improved at a time, by how well it splits the leaves that the
// other patterns leave mixed. Its many neighbours are first scored on a few
// hundred words, and only the best of them on all.

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
)

const (
	screenWords = 320
	finalists   = 16
	// epsilon is less than any real gain in bits, and more than any rounding error.
	epsilon = 1e-6
)

// stratum is some words of one leaf and label, each of which stands for weight words.
type stratum struct {
	members bitset
	label   int
	weight  float64
}

// leaf is a mixed leaf, as a scorer sees it.
type leaf struct {
	counts counts
	bits   float64
	strata []stratum
}

// scorer gives a pattern the bits of the mixed leaves, once it may split them.
type scorer struct {
	data    *data
	matcher *matcher
	leaves  []leaf
}

func (sc *scorer) splitBits(holds bitset) (total float64) {
	for i := range sc.leaves {
		l := &sc.leaves[i]
		var weighted [len(counts{})]float64
		for _, s := range l.strata {
			weighted[s.label] += s.weight * float64(s.members.common(holds))
		}
		var yes, no counts
		for label := range sc.data.byLabel {
			yes[label] = int(weighted[label] + 0.5)
			no[label] = l.counts[label] - yes[label]
		}
		total += min(l.bits, 3+sc.data.leafBits(&yes)+sc.data.leafBits(&no))
		*sc.data.work += int64(100 + len(l.strata)*len(holds))
	}
	return total
}

// scored is a pattern with its bits and those of the leaves.
type scored struct {
	pattern
	bits float64
}

// score scores a pattern. With recount, it also picks the best threshold.
func (sc *scorer) score(p pattern, c code, recount bool) scored {
	if !recount || !p.open || p.modulus > 0 || p.exactly {
		return scored{p, c.bits(p) + sc.splitBits(sc.matcher.match(p))}
	}
	most := min(p.times+4, maxTimes)
	p.times = 1
	own := c.bits(p)
	best := scored{p, math.Inf(1)}
	for level, holds := range sc.matcher.atLeast(p, most) {
		p.times = level + 1
		if bits := own + p.countBits() + sc.splitBits(holds); bits < best.bits {
			best = scored{p, bits}
		}
		if holds.common(holds) == 0 {
			break
		}
	}
	return best
}

// climber improves a pattern, given the others.
type climber struct {
	*Search
	others model
	code   code
	whole  scorer
}

// newClimber returns nil if the other patterns leave nothing to explain.
func (s *Search) newClimber(others model) *climber {
	c := &climber{Search: s, others: others, code: s.code, whole: scorer{data: s.data, matcher: s.data.matcher}}
	for _, t := range others.tests {
		c.code = c.code.after(t.pattern)
	}
	for _, n := range s.data.mixedLeaves(nil, others.root) {
		l := leaf{counts: n.counts, bits: n.bits}
		for label, words := range s.data.byLabel {
			if n.counts[label] > 0 {
				_, members := n.members.split(words)
				l.strata = append(l.strata, stratum{members, label, 1})
			}
		}
		c.whole.leaves = append(c.whole.leaves, l)
	}
	if len(c.whole.leaves) == 0 {
		return nil
	}
	return c
}

// screen returns a scorer of few words. It draws from each leaf, label and answer
// of the present pattern, so that the words which that has wrong are seen.
func (c *climber) screen(holds bitset) *scorer {
	type draw struct{ word, leaf, stratum int }
	var draws []draw
	var parts, total int
	for _, l := range c.whole.leaves {
		parts += 2 * len(l.strata)
		for _, n := range l.counts {
			total += n
		}
	}
	sc := &scorer{data: c.data}
	for i, l := range c.whole.leaves {
		small := leaf{counts: l.counts, bits: l.bits}
		for _, s := range l.strata {
			out, in := s.members.split(holds)
			for _, part := range []bitset{out, in} {
				size := part.common(part)
				n := min(size, 3+screenWords/(2*parts)+screenWords*size/(2*total))
				if n == 0 {
					continue
				}
				for _, word := range c.spread(part, size, n) {
					draws = append(draws, draw{word, i, len(small.strata)})
				}
				small.strata = append(small.strata, stratum{label: s.label, weight: float64(size) / float64(n)})
			}
		}
		sc.leaves = append(sc.leaves, small)
	}
	slices.SortFunc(draws, func(a, b draw) int { return cmp.Compare(a.word, b.word) })
	words := make([][]uint8, len(draws))
	for i, d := range draws {
		s := &sc.leaves[d.leaf].strata[d.stratum]
		if s.members == nil {
			s.members = make(bitset, (len(draws)+63)/64)
		}
		s.members.add(i)
		words[i] = c.data.words[d.word]
	}
	sc.matcher = newMatcher(words, c.corpus.Symbols(), &c.work)
	return sc
}

// spread returns n of a set's size words, evenly spaced from a random start.
func (c *climber) spread(words bitset, size, n int) (chosen []int) {
	due := c.rng.IntN(size)
	for block, rest := range words {
		for ; rest != 0; rest &= rest - 1 {
			due += n
			if due >= size {
				due -= size
				chosen = append(chosen, 64*block+bits.TrailingZeros64(rest))
			}
		}
	}
	c.work += 2 * int64(size)
	return chosen
}

// best returns the best of some patterns, or infinite bits if the work is spent first.
// holds is that of the pattern they come from.
func (c *climber) best(candidates []pattern, holds bitset, recount bool) scored {
	if len(c.data.words) > 2*screenWords && len(candidates) > 2*finalists {
		screen := c.screen(holds)
		scores := make([]float64, len(candidates))
		for i, p := range candidates {
			if c.spent() {
				return scored{bits: math.Inf(1)}
			}
			scores[i] = screen.score(p, c.code, recount).bits
		}
		order := corpus.Indices(len(candidates))
		slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(scores[i], scores[j]), i-j) })
		var kept []pattern
		for _, i := range order[:finalists+len(order)/64] {
			kept = append(kept, candidates[i])
		}
		candidates = kept
	}
	best := scored{bits: math.Inf(1)}
	for _, p := range candidates {
		if c.spent() {
			break
		}
		if s := c.whole.score(p, c.code, recount); s.bits < best.bits {
			best = s
		}
	}
	return best
}

// climb moves to the best neighbour while there is a better one.
func (c *climber) climb(p pattern, allowed edits) pattern {
	current := c.whole.score(p, c.code, false)
	for !c.spent() {
		holds := c.data.test(current.pattern).holds
		neighbours := c.neighbours(current.pattern, allowed)
		next := c.best(neighbours, holds, allowed.counts && current.counts())
		if next.bits > current.bits-epsilon {
			break
		}
		current = next
	}
	return current.pattern
}

// randomWords returns about n words of the mixed leaves, alike from each leaf and label.
func (c *climber) randomWords(n int) (words [][]uint8) {
	for _, l := range c.whole.leaves {
		for _, s := range l.strata {
			size := l.counts[s.label]
			for _, word := range c.spread(s.members, size, min(size, 1+n/(len(c.whole.leaves)*len(l.strata)))) {
				words = append(words, c.data.words[word])
			}
		}
	}
	return words
}
