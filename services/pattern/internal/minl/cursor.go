// A cursor visits the gaps of a pattern from left to right, and refines them.
//
// For each word it knows the leftmost place of all that lies before the present
// gap, and the rightmost place of all that lies after it. What is between them
// is the word's window: a refinement of the gap covers the word exactly if it
// fits there. So a refinement is tested without matching the whole pattern again.

package minl

import (
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
)

// closed stands for the absence of a gap.
const closed = -1

// refinement puts G(before) word G(after) in a gap's place.
type refinement struct {
	before int
	word   []symbol
	after  int
}

// frame is a gap that is still to be visited, and the constant after it.
type frame struct {
	gap      int
	constant []symbol
	ends     []int // of the constant's rightmost place, in each word
}

type cursor struct {
	meter  *work.Meter
	words  [][]symbol
	done   shape    // the gaps passed, each with the constant before it
	left   []symbol // the constant before the present gap
	starts []int    // of its leftmost place, in each word
	frames []frame  // the present gap is the last

	places  []int // scratch
	scratch [][]symbol
}

// newCursor starts at the first gap of a shape that covers the words.
func newCursor(meter *work.Meter, s shape, words [][]symbol) *cursor {
	w := &cursor{meter: meter, words: words, left: s.constants[0], starts: make([]int, len(words))}
	for i, gap := range slices.Backward(s.gaps) {
		f := frame{gap, s.constants[i+1], make([]int, len(words))}
		for e, word := range words {
			if len(w.frames) == 0 {
				f.ends[e] = len(word)
			} else {
				f.ends[e] = w.last(word, f.constant, 0, w.windowEnd(e)-w.top().gap) + len(f.constant)
			}
		}
		w.frames = append(w.frames, f)
	}
	return w
}

func (w *cursor) more() bool            { return len(w.frames) > 0 }
func (w *cursor) top() *frame           { return &w.frames[len(w.frames)-1] }
func (w *cursor) windowStart(e int) int { return w.starts[e] + len(w.left) }
func (w *cursor) windowEnd(e int) int   { return w.top().ends[e] - len(w.top().constant) }
func (w *cursor) window(e int) []symbol { return w.words[e][w.windowStart(e):w.windowEnd(e)] }

// windows returns all windows, a shortest one first, until the next call.
func (w *cursor) windows() [][]symbol {
	all := w.scratch[:0]
	for e := range w.words {
		all = append(all, w.window(e))
		if len(all[e]) < len(all[0]) {
			all[0], all[e] = all[e], all[0]
		}
	}
	w.meter.Spend(len(all))
	w.scratch = all
	return all
}

// advance leaves the present gap as it is.
func (w *cursor) advance() {
	f := w.top()
	if len(w.frames) > 1 {
		for e, word := range w.words {
			w.starts[e] = w.first(word, f.constant, w.windowStart(e)+f.gap, f.ends[e])
		}
	}
	w.done.constants = append(w.done.constants, w.left)
	w.done.gaps = append(w.done.gaps, f.gap)
	w.left, w.frames = f.constant, w.frames[:len(w.frames)-1]
}

// shape is the result, once there are no more gaps.
func (w *cursor) shape() shape { return shape{append(w.done.constants, w.left), w.done.gaps} }

// joined is the constant that a refinement's word becomes part of.
func (w *cursor) joined(r refinement) []symbol {
	return join(w.left, r, w.top().constant)
}

func join(left []symbol, r refinement, right []symbol) []symbol {
	if r.before != closed {
		left = nil
	}
	if r.after != closed {
		right = nil
	}
	return slices.Concat(left, r.word, right)
}

// place returns where the joined constant of a refinement fits into the e-th
// word, or -1: the leftmost place if it takes in the left constant, else the rightmost.
func (w *cursor) place(e int, r refinement, constant []symbol) int {
	from, to := w.starts[e], w.top().ends[e]
	if r.before != closed {
		from = w.windowStart(e) + r.before
	}
	if r.after != closed {
		to = w.windowEnd(e) - r.after
	}
	atStart := r.before == closed && len(w.done.gaps) == 0
	atEnd := r.after == closed && len(w.frames) == 1
	switch {
	case to-from < len(constant), atStart && atEnd && to-from > len(constant):
		return -1
	case atStart:
		to = from + len(constant)
	case atEnd:
		from = to - len(constant)
	}
	if r.before == closed {
		return w.first(w.words[e], constant, from, to)
	}
	return w.last(w.words[e], constant, from, to)
}

// try applies a refinement to the present gap, if it covers all words. The
// cursor then stands at the first of the gaps that are left.
func (w *cursor) try(r refinement) bool {
	constant := w.joined(r)
	w.places = w.places[:0]
	for e := range w.words {
		w.places = append(w.places, w.place(e, r, constant))
		if w.places[e] < 0 {
			return false
		}
	}
	w.top().gap = r.after
	if r.after == closed {
		w.frames = w.frames[:len(w.frames)-1]
	}
	if r.before == closed {
		w.left = constant
		copy(w.starts, w.places)
		return true
	}
	ends := slices.Clone(w.places)
	for e := range ends {
		ends[e] += len(constant)
	}
	w.frames = append(w.frames, frame{r.before, constant, ends})
	return true
}

func (w *cursor) first(word, constant []symbol, from, to int) int {
	i := index(word[from:to], constant)
	if i < 0 {
		w.meter.Spend(to - from)
		return -1
	}
	w.meter.Spend(i + len(constant))
	return from + i
}

func (w *cursor) last(word, constant []symbol, from, to int) int {
	i := lastIndex(word[from:to], constant)
	w.meter.Spend(to - from - i)
	if i < 0 {
		return -1
	}
	return from + i
}
