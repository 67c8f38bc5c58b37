package patterns

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
)

// seedWords is the number of words from which the seeds of a new pattern are cut.
const seedWords = 300

// edits says what a climb may use beyond factors of single symbols. Climbs with
// different edits end in different optima.
type edits struct{ sets, counts, gaps, tiers bool }

var allEdits = edits{true, true, true, true}

// neighbourhood collects the valid patterns that differ from one.
type neighbourhood struct {
	from     pattern
	patterns []pattern
}

func (n *neighbourhood) add(p pattern) {
	if p.valid() && !p.equal(n.from) {
		n.patterns = append(n.patterns, p)
	}
}

// neighbours returns the patterns that are one edit from p.
func (c *climber) neighbours(p pattern, allowed edits) []pattern {
	all := corpus.Below(c.corpus.Symbols())
	var sets []corpus.Set
	for symbol := range all.Without(p.skip).All() {
		sets = append(sets, corpus.Single(symbol))
	}
	if allowed.sets {
		for _, known := range c.code.after(p).known {
			sets = append(sets, known.Without(p.skip))
		}
	}
	n := neighbourhood{from: p, patterns: c.scratch[:0]}
	n.insertions(sets, allowed)
	n.deletions()
	n.replacements(sets, all, allowed)
	n.gaps(allowed)
	if allowed.tiers {
		n.tiers(p, all, c.code.known)
	}
	if allowed.counts {
		n.counts()
	}
	if allowed.counts && allowed.gaps {
		n.unroll(all, c.code.known)
	}
	c.scratch = n.patterns
	c.work += 150 * int64(len(n.patterns))
	return n.patterns
}

// insertions add an element. Within a gap it may join either side, or neither.
func (n *neighbourhood) insertions(sets []corpus.Set, allowed edits) {
	p := n.from
	for i := range len(p.elements) + 1 {
		sides := [][2]bool{{false, false}}
		if p.gapAt(i) {
			sides = [][2]bool{{true, false}, {false, true}, {true, true}}
			if !allowed.gaps {
				sides = sides[:2]
			}
		}
		for _, gaps := range sides {
			for _, set := range sets {
				q := p.replace(i, i, element{set, gaps[0]})
				q.setGap(i+1, gaps[1])
				n.add(q)
			}
		}
	}
}

// deletions remove one or two elements, or any number at either end.
func (n *neighbourhood) deletions() {
	p := n.from
	for i := range p.elements {
		for j := i + 1; j <= len(p.elements); j++ {
			if j-i > 2 && i > 0 && j < len(p.elements) {
				continue
			}
			for _, gap := range []bool{false, true} {
				q := p.replace(i, j)
				q.setGap(i, gap)
				n.add(q)
			}
		}
	}
}

// replacements give an element another set, or a wider or narrower one. Elements
// with equal sets are also changed together.
func (n *neighbourhood) replacements(sets []corpus.Set, all corpus.Set, allowed edits) {
	p := n.from
	for i, e := range p.elements {
		put := func(set corpus.Set) { n.add(p.replace(i, i+1, element{set, e.gap})) }
		for _, set := range sets {
			put(set)
			if allowed.sets {
				put(e.set.Xor(set))
			}
		}
		if !allowed.sets {
			continue
		}
		put(all.Without(p.skip).Xor(e.set))
		same := func(other element) bool { return other.set == e.set }
		if slices.IndexFunc(p.elements, same) == i && slices.ContainsFunc(p.elements[i+1:], same) {
			for _, set := range sets {
				n.add(p.substitute(e.set, e.set.Xor(set)))
			}
		}
	}
}

// gaps open or close a gap, or repeat the stretch between two.
func (n *neighbourhood) gaps(allowed edits) {
	p := n.from
	last := len(p.elements)
	for i := range last + 1 {
		if allowed.gaps || p.gapAt(i) || i == 0 || i == last {
			q := p.replace(0, 0)
			q.setGap(i, !p.gapAt(i))
			n.add(q)
		}
		for j := i + 2; j <= last && allowed.gaps; j++ {
			if p.gapAt(i) && p.gapAt(j) {
				n.add(p.replace(j, j, p.elements[i:j]...))
			}
		}
	}
}

// tiers change what is skipped. A subsequence is often the first sign of a factor
// on a tier, so each change is also tried with the inner gaps closed.
func (n *neighbourhood) tiers(p pattern, all corpus.Set, known []corpus.Set) {
	closed := p.replace(0, 0)
	unused := all
	for i, e := range p.elements {
		closed.setGap(i, e.gap && i == 0)
		unused = unused.Without(e.set)
	}
	skips := append([]corpus.Set{{}, unused}, known...)
	for symbol := range unused.All() {
		skips = append(skips, p.skip.Xor(corpus.Single(symbol)))
		if p.skip == (corpus.Set{}) {
			skips = append(skips, unused.Xor(corpus.Single(symbol)))
		}
	}
	for _, skip := range skips {
		p.skip = skip
		closed.skip = skip
		n.add(p)
		if !closed.equal(p) {
			n.add(closed)
		}
	}
}

// counts change the threshold or the remainder.
func (n *neighbourhood) counts() {
	p := n.from
	p.modulus = 0
	for p.times = 1; p.times <= min(n.from.times+8, maxTimes); p.times++ {
		for _, p.exactly = range []bool{true, false} {
			n.add(p)
		}
	}
	for p.modulus = 2; p.modulus <= maxModulus; p.modulus++ {
		for p.times = 0; p.times < p.modulus; p.times++ {
			n.add(p)
		}
	}
}

// unroll writes a count out as a subsequence, or as a factor on some tier.
func (n *neighbourhood) unroll(all corpus.Set, known []corpus.Set) {
	p := n.from
	if p.modulus == 0 && !p.exactly && p.times > 1 && p.times*len(p.elements) <= maxElements {
		p.elements = slices.Repeat(p.elements, p.times)
		p.times = 1
		n.tiers(p, all, known)
	}
}

// seeds returns patterns to climb from: pieces of words, single symbols, and
// crosses of the other patterns.
func (c *climber) seeds(allowed edits) []pattern {
	var n neighbourhood
	words := c.randomWords(seedWords)
	for i := range seedWords {
		n.add(c.piece(words[i%len(words)], allowed))
	}
	for symbol := range c.corpus.Symbols() {
		p := pattern{elements: []element{{corpus.Single(symbol), true}}, open: true, times: 1}
		n.add(p)
		for p.modulus = 2; allowed.counts && p.modulus <= maxModulus; p.modulus++ {
			p.times = c.rng.IntN(p.modulus)
			n.add(p)
		}
	}
	others := c.others.tests
	for range min(20*len(others), seedWords) * c.rng.IntN(2) {
		head := others[c.rng.IntN(len(others))].pattern
		tail := others[c.rng.IntN(len(others))].pattern
		cross := head.replace(c.rng.IntN(len(head.elements)+1), len(head.elements), tail.elements[c.rng.IntN(len(tail.elements)):]...)
		cross.open = tail.open
		n.add(cross)
	}
	c.work += 300 * int64(len(n.patterns))
	return n.patterns
}

// piece returns a random pattern that holds of a word.
func (c *climber) piece(word []uint8, allowed edits) pattern {
	p := pattern{open: true, times: 1}
	if others := c.others.tests; allowed.tiers && len(others) > 0 && c.rng.IntN(3) > 0 {
		p.skip = others[c.rng.IntN(len(others))].skip
		word = slices.DeleteFunc(slices.Clone(word), func(symbol uint8) bool { return p.skip.Has(int(symbol)) })
	}
	length := min(1+c.rng.IntN(6), len(word))
	scattered := allowed.gaps && c.rng.IntN(2) == 0
	at := c.rng.IntN(len(word) - length + 1)
	switch c.rng.IntN(8) {
	case 0:
		at = 0
	case 1:
		at = len(word) - length
	}
	for gap := at > 0; len(p.elements) < length && at < len(word); gap = scattered {
		set := corpus.Single(int(word[at]))
		if wider := c.code.known[c.rng.IntN(len(c.code.known))]; allowed.sets && wider.Has(int(word[at])) && c.rng.IntN(2) == 0 {
			set = wider.Without(p.skip)
		}
		p.elements = append(p.elements, element{set, gap})
		at++
		p.open = at < len(word) || c.rng.IntN(2) == 0
		if scattered {
			at += c.rng.IntN(3)
		}
	}
	return p
}
