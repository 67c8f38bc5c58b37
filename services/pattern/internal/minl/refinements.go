package minl

import (
	"math/bits"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// Set is a set of lines, by their indexes. Sets that meet have the same length.
type Set []uint64

// NewSet returns an empty set with room for so many lines.
func NewSet(lines int) Set { return make(Set, (lines+63)/64) }

// Add puts a line into the set.
func (s Set) Add(line int) { s[line/64] |= 1 << (line % 64) }

// Has reports whether a line is in the set.
func (s Set) Has(line int) bool { return s[line/64]>>(line%64)&1 != 0 }

// Shared counts the lines that are in both sets.
func (s Set) Shared(t Set) (n int) {
	for i, word := range s {
		n += bits.OnesCount64(word & t[i])
	}
	return n
}

// Len counts the lines.
func (s Set) Len() int { return s.Shared(s) }

// Without returns the lines that are not in t.
func (s Set) Without(t Set) Set {
	rest := make(Set, len(s))
	for i, word := range s {
		rest[i] = word &^ t[i]
	}
	return rest
}

// Refinement is a member of ρ(p), and the lines that it covers.
type Refinement struct {
	Covers Set

	of     *shape
	gap    int
	change refinement // without a word: G(before) takes the gap's place, or nothing
}

// Refinements lists the members of ρ(p) that cover any of the lines, all of
// which p covers. Every proper instance of p is an instance of a member of ρ(p).
// The list is complete if the allowance is not used up.
func (l *Learner) Refinements(p pattern.Pattern, lines []string, allowance work.Allowance) []*Refinement {
	words := make([][]symbol, len(lines))
	for e, line := range lines {
		words[e] = l.alphabet.encode(nil, line)
	}
	s := l.alphabet.shapeOf(p)
	var all []*Refinement
	for w := newCursor(l.meter, s, words); w.more() && allowance.Left(); w.advance() {
		for _, r := range append(l.resizings(w), l.insertions(w, allowance)...) {
			r.of, r.gap = &s, len(w.done.gaps)
			if r.Covers.Len() > 0 {
				all = append(all, r)
			}
		}
	}
	return all
}

// resizings are the deletion of the present gap, and its lengthening.
func (l *Learner) resizings(w *cursor) []*Refinement {
	gap := w.top().gap
	deleted := &Refinement{Covers: NewSet(len(w.words)), change: refinement{closed, nil, closed}}
	longer := &Refinement{Covers: NewSet(len(w.words)), change: refinement{gap + 1, nil, closed}}
	joined := w.joined(deleted.change)
	for e := range w.words {
		if gap == 0 && w.place(e, deleted.change, joined) >= 0 {
			deleted.Covers.Add(e)
		}
		if l.class != Erasing && len(w.window(e)) > gap {
			longer.Covers.Add(e)
		}
	}
	return []*Refinement{deleted, longer}
}

// insertions are the refinements that put a symbol into the present gap.
func (l *Learner) insertions(w *cursor, allowance work.Allowance) []*Refinement {
	const lookUpCost, newCost = 4, 64
	var all []*Refinement
	gap := w.top().gap
	bySymbol := map[symbol]*Refinement{}
	for before := 0; before < max(gap, 1) && allowance.Left(); before++ {
		clear(bySymbol)
		for e := range w.words {
			window := w.window(e)
			window = window[before : len(window)-max(gap-1-before, 0)]
			l.meter.Spend(lookUpCost * len(window))
			for i, s := range window {
				r := bySymbol[s]
				if r == nil {
					r = &Refinement{Covers: NewSet(len(w.words)), change: l.split(gap, before, window[i:i+1])}
					bySymbol[s], all = r, append(all, r)
					l.meter.Spend(newCost)
				}
				floats := r.change.before != closed && r.change.after != closed
				if !r.Covers.Has(e) && (floats || allowance.Left() && w.place(e, r.change, w.joined(r.change)) >= 0) {
					r.Covers.Add(e)
				}
			}
		}
	}
	return all
}

// Pattern spells out a refinement that this learner has listed.
func (l *Learner) Pattern(r *Refinement) pattern.Pattern {
	left := r.of.constants[r.gap]
	right := r.of.constants[r.gap+1]
	change := r.change
	var middle shape
	if change.before != closed {
		middle = shape{[][]symbol{left}, []int{change.before}}
	}
	middle.constants = append(middle.constants, join(left, change, right))
	if change.after != closed {
		middle = shape{append(middle.constants, right), append(middle.gaps, change.after)}
	}
	return l.alphabet.patternOf(shape{
		constants: slices.Concat(r.of.constants[:r.gap], middle.constants, r.of.constants[r.gap+2:]),
		gaps:      slices.Concat(r.of.gaps[:r.gap], middle.gaps, r.of.gaps[r.gap+1:]),
	})
}
