// Meeting a cap. Joining two templates moves some of their constants into the
// values of each of their lines. Each round joins the pairs that move the fewest
// bytes, so frequent events keep their patterns longest, and there are O(log n)
// rounds. Among few templates all pairs are weighed; among many, only those that
// are close in sorted order.

package miner

import (
	"cmp"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

const (
	pairBudget     = 1 << 15 // the pairs that a round weighs, or one for each template if that is more
	longestToWeave = 64      // the most tokens of a template that are aligned one by one
)

// weighed is a template with the number of its lines.
type weighed struct {
	template
	lines uint64
}

type pairing struct {
	i, j int
	loss uint64
}

// limitTo joins templates until there are at most so many.
func (l *learner) limitTo(most int) error {
	c := l.contest()
	if len(l.templates) <= most || l.meter.Done() {
		return nil
	}
	if most == 0 {
		return fault.Invalidf("the pinned patterns fill the cap of %d, and some lines match none of them", l.options.Cap)
	}
	list := make([]weighed, len(l.templates))
	for i, count := range l.counts(c)[:len(list)] {
		list[i] = weighed{l.templates[i], count}
	}
	for len(list) > most && l.meter.Spend(longestToWeave) {
		before := len(list)
		list = l.joinClosest(list, before-most)
		if len(list) == before && !l.meter.Done() {
			return fault.Invalidf("found no patterns of this class within the cap of %d that match every line and no negative example; the fewest were %d",
				l.options.Cap, before+len(l.options.Pinned))
		}
	}
	l.templates = l.templates[:0]
	for _, each := range list {
		l.templates = append(l.templates, each.template)
	}
	return nil
}

// pairings returns the pairs that a round weighs, the closest first.
func (l *learner) pairings(list []weighed) (pairs []pairing) {
	reach := max(pairBudget/len(list), 1)
	for i, a := range list {
		for j := i + 1; j < min(i+1+reach, len(list)) && l.meter.Spend(longestToWeave); j++ {
			b := list[j]
			kept := l.constantBytes(l.weave(a.template, b.template))
			loss := a.lines*uint64(l.constantBytes(a.template)-kept) + b.lines*uint64(l.constantBytes(b.template)-kept)
			pairs = append(pairs, pairing{i, j, loss})
		}
	}
	slices.SortStableFunc(pairs, func(a, b pairing) int { return cmp.Compare(a.loss, b.loss) })
	return pairs
}

// joinClosest removes some of an excess of templates, if it can.
func (l *learner) joinClosest(list []weighed, excess int) []weighed {
	// A round takes few pairs, since a template's second choice
	// can be far worse than its first of the next round.
	quota := (min(excess, len(list)/2) + 1) / 2
	taken, gone := make([]bool, len(list)), make([]bool, len(list))
	for _, p := range l.pairings(list) {
		if quota == 0 || !l.meter.Spend(longestToWeave) {
			break
		}
		if taken[p.i] || taken[p.j] {
			continue
		}
		if t, ok := l.joinPair(list[p.i].template, list[p.j].template); ok {
			list[p.i] = weighed{t, list[p.i].lines + list[p.j].lines}
			taken[p.i] = true
			taken[p.j] = true
			gone[p.j] = true
			quota--
		}
	}
	var next []weighed
	for i, each := range list {
		if !gone[i] {
			next = append(next, each)
		}
	}
	return next
}

// joinPair returns a template of the wanted class for the lines of two, unless it would match a negative example.
func (l *learner) joinPair(a, b template) (t template, ok bool) {
	t = l.weave(a, b)
	if l.variableFor(t).is(optional) {
		t = template{unify(l.variableFor(a), l.variableFor(b))}
	}
	isOfClass := !l.options.NonErasing || !l.variableFor(t).is(optional)
	return t, isOfClass && l.allows(t)
}

func (x *lexicon) constantBytes(tokens []token) (n int) {
	for _, t := range tokens {
		if e := &x.entries[t.id]; e.kind != spaceKind {
			n += len(e.text)
		}
	}
	return n
}

// weave returns a generalisation of two templates that keeps a common subsequence of their tokens.
func (l *learner) weave(a, b template) (out template) {
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head].id == b[head].id {
		out = push(out, unify(a[head], b[head]))
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail].id == b[len(b)-1-tail].id {
		tail++
	}
	x, y := a[head:len(a)-tail], b[head:len(b)-tail]
	var done span // of x and y
	for _, match := range append(l.commonTokens(x, y), span{len(x), len(y)}) {
		out = push(out, l.cover(x[done.start:match.start], y[done.end:match.end])...)
		done = span{match.start + 1, match.end + 1}
		if match.start < len(x) {
			out = push(out, x[match.start])
		}
	}
	for i := tail; i > 0; i-- {
		out = push(out, unify(a[len(a)-i], b[len(b)-i]))
	}
	return out
}

// cover returns a variable for two runs of tokens, between the spaces that both begin and end with.
func (x *lexicon) cover(a, b []token) []token {
	switch last := len(a) - 1; {
	case len(a) == 0 && len(b) == 0:
		return nil
	case len(a) == 0 || len(b) == 0:
	case a[0].id == b[0].id && x.at(a, 0).kind == spaceKind:
		return append([]token{a[0]}, x.cover(a[1:], b[1:])...)
	case a[last].id == b[len(b)-1].id && x.at(a, last).kind == spaceKind:
		return append(x.cover(a[:last], b[:len(b)-1]), a[last])
	}
	return []token{unify(x.variableFor(a), x.variableFor(b))}
}

// commonTokens returns the places, in each, of the longest common subsequence by
// bytes of two templates' words and marks.
func (l *learner) commonTokens(a, b []token) (matches []span) {
	a = a[:min(len(a), longestToWeave)]
	b = b[:min(len(b), longestToWeave)]
	width := len(b) + 1
	l.table = slices.Grow(l.table[:0], (len(a)+1)*width)[:(len(a)+1)*width]
	best := l.table
	clear(best)
	for i := len(a) - 1; i >= 0; i-- {
		worth := l.constantBytes(a[i : i+1])
		for j := len(b) - 1; j >= 0; j-- {
			at := i*width + j
			best[at] = max(best[at+1], best[at+width])
			if a[i].id == b[j].id {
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
			i++
			j++
		}
	}
	return matches
}
