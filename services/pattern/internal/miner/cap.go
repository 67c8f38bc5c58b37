// Meeting a cap. Each round joins the pairs of templates that lose the least
// share of their constants, which takes O(log n) rounds. Among few templates all
// pairs are weighed; among many, only those that are close in sorted order.

package miner

import (
	"cmp"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

const (
	pairBudget     = 1 << 15 // the pairs that a round weighs, or one for each template if that is more
	longestToWeave = 64      // the most symbols of a template that are aligned one by one
)

type pairing struct {
	i, j int
	loss float64
}

// limitTo joins templates until there are at most so many.
func (l *learner) limitTo(most int) error {
	for len(l.templates) > most && !l.cancelled() {
		if most == 0 {
			return fault.Invalidf("the pinned patterns fill the cap of %d, and some lines match none of them", l.options.Cap)
		}
		if !l.joinClosest(len(l.templates) - most) {
			return fault.Invalidf("found no %d patterns of this class that match every line and no negative example; the fewest were %d",
				l.options.Cap, len(l.templates)+len(l.options.Pinned))
		}
	}
	return nil
}

// joinClosest removes some of an excess of templates, and reports whether it could remove any.
func (l *learner) joinClosest(excess int) bool {
	n := len(l.templates)
	var pairs []pairing
	for i, reach := 0, max(pairBudget/n, 1); i < n && !l.cancelled(); i++ {
		for j := i + 1; j < min(i+1+reach, n); j++ {
			a, b := l.templates[i].symbols, l.templates[j].symbols
			kept := l.constantBytes(l.weave(a, b))
			pairs = append(pairs, pairing{i, j, 1 - float64(2*kept)/float64(1+l.constantBytes(a)+l.constantBytes(b))})
		}
	}
	slices.SortStableFunc(pairs, func(a, b pairing) int { return cmp.Compare(a.loss, b.loss) })
	// A round takes few pairs, since the second choice of a template can be far worse than a first choice of the next round.
	quota := (min(excess, n/2) + 1) / 2
	taken, gone := make([]bool, n), make([]bool, n)
	joined := 0
	for rank, p := range pairs {
		if joined == quota || joined > 0 && rank >= excess+quota {
			break
		}
		if taken[p.i] || taken[p.j] {
			continue
		}
		a, b := l.templates[p.i], l.templates[p.j]
		t := template{l.weave(a.symbols, b.symbols), a.split && b.split}
		if l.options.NonErasing && l.gapFor(t.symbols) == optional && l.gapFor(a.symbols, b.symbols) == optional || !l.allows(t) {
			continue
		}
		if l.gapFor(t.symbols) == optional && l.gapFor(a.symbols, b.symbols) == gap {
			t.symbols = []symbol{gap}
		}
		l.templates[p.i], taken[p.i], taken[p.j], gone[p.j] = t, true, true, true
		joined++
	}
	var next templateSet
	for i, t := range l.templates {
		if !gone[i] {
			next.add(t)
		}
	}
	l.templates = next.list
	return joined > 0 || l.cancelled()
}

func (x *lexicon) constantBytes(symbols []symbol) (n int) {
	for _, s := range symbols {
		if !x.tokens[s].isSpace() {
			n += len(x.tokens[s].text)
		}
	}
	return n
}

// weave returns a generalisation of two templates that keeps a common subsequence of their tokens.
func (l *learner) weave(a, b []symbol) (out []symbol) {
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	out = slices.Clone(a[:head])
	x, y := a[head:len(a)-tail], b[head:len(b)-tail]
	i, j := 0, 0
	for _, match := range append(l.commonTokens(x, y), span{len(x), len(y)}) {
		out = push(out, l.cover([][]symbol{x[i:match.start], y[j:match.end]})...)
		if i, j = match.start+1, match.end+1; match.start < len(x) {
			out = push(out, x[match.start])
		}
	}
	return push(out, a[len(a)-tail:]...)
}

// commonTokens returns the places, in each, of the longest common subsequence by
// bytes of two templates' words and marks.
func (l *learner) commonTokens(a, b []symbol) (matches []span) {
	a, b = a[:min(len(a), longestToWeave)], b[:min(len(b), longestToWeave)]
	width := len(b) + 1
	l.table = slices.Grow(l.table[:0], (len(a)+1)*width)[:(len(a)+1)*width]
	best := l.table
	clear(best)
	for i := len(a) - 1; i >= 0; i-- {
		worth := l.constantBytes(a[i : i+1])
		for j := len(b) - 1; j >= 0; j-- {
			at := i*width + j
			if best[at] = max(best[at+1], best[at+width]); a[i] == b[j] {
				best[at] = max(best[at], best[at+width+1]+worth)
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b) && best[i*width+j] > 0; {
		switch at := i*width + j; best[at] {
		case best[at+width]:
			i++
		case best[at+1]:
			j++
		default:
			matches = append(matches, span{i, j})
			i, j = i+1, j+1
		}
	}
	return matches
}
