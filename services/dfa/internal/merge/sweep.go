package merge

// A sweep scores one blue node against every red one in a single walk of the
// blue node's tree. It carries along a list with the node that each red one has
// reached, and writes nothing to the table, so its inner loops have no branch
// that depends on the data. It does not see the blue tree meet itself, as a
// fold can: a clash that it finds is real, but a merge that it passes may still
// fail, or score a little differently.

import (
	"math"
	"slices"
)

// Worth is the score of a label that meets its equal: Accept, or any other.
type Worth struct{ Accept, Other float32 }

// Of returns the score of a merge.
func (w Worth) Of(e Evidence) float32 {
	return w.Accept*float32(e.Accepts) + w.Other*float32(e.Labels-e.Accepts)
}

// stepsPerVisit is how many steps of a sweep cost as much as a fold's visit to a node.
const stepsPerVisit = 2

// Sweeper holds the scratch space of sweeps. The zero value is ready for use.
type Sweeper struct {
	cells   []int32
	worth   Worth
	scores  []float32
	cursors []cursor
	steps   int
}

// cursor is where a red node has got to. Its low half is the index of that node's
// first cell, and its high half is the red node.
type cursor uint64

const redShift, signShift = 32, 31

func (c cursor) cell() uint32 { return uint32(c) }
func (c cursor) red() uint32  { return uint32(c >> redShift) }

// at returns the cursor moved to a node.
func (c cursor) at(n Node) cursor { return c>>redShift<<redShift | cursor(2*uint32(n)) }

// Sweep returns, by red node, the score of merging b into it, or minus infinity
// if that fails. The next sweep overwrites the scores. It adds to h's Work.
func (s *Sweeper) Sweep(h *Hypothesis, b Blue, worth Worth) []float32 {
	s.scores = slices.Grow(s.scores[:0], h.Reds())[:h.Reds()]
	if !h.binary {
		for r := range s.scores {
			s.scores[r] = float32(math.Inf(-1))
			if evidence, ok := h.Try(Red(r), b); ok {
				s.scores[r] = worth.Of(evidence)
			}
		}
		return s.scores
	}
	clear(s.scores)
	s.cells = h.cells
	s.worth = worth
	s.steps = 0
	s.reserve(h.Reds())
	for r, red := range h.reds {
		s.cursors[r] = (cursor(r) << redShift).at(red.node)
	}
	s.walk(b.Node, 0, h.Reds())
	h.work += int64(s.steps / stepsPerVisit)
	return s.scores
}

func (s *Sweeper) reserve(n int) {
	if n > len(s.cursors) {
		s.cursors = append(s.cursors, make([]cursor, n)...)
	}
}

// walk scores the tree of a node against cursors[lo:hi], which it uses up. It
// recurses only where the tree forks.
func (s *Sweeper) walk(from Node, lo, hi int) {
	for lo < hi {
		zero, one := s.cells[2*from], s.cells[2*from+1]
		if (zero|one)&labelBit != 0 {
			s.meet(one&labelBit, s.cursors[lo:hi])
		}
		s.steps += hi - lo
		zero = zero >> flagBits
		one = one >> flagBits
		switch {
		case zero != 0 && one != 0:
			s.reserve(2*hi - lo)
			s.steps += hi - lo
			zeros, ones := fork(s.cells, s.scores, s.cursors[lo:hi], s.cursors[hi:])
			s.walk(zero, hi, hi+zeros)
			from = one
			hi = lo + ones
		case zero != 0:
			from = zero
			hi = lo + advance(s.cells, s.cursors[lo:hi])
		case one != 0:
			from = one
			hi = lo + advance(s.cells[1:], s.cursors[lo:hi])
		default:
			return
		}
	}
}

// meet scores a label against the label under each cursor.
func (s *Sweeper) meet(label int32, cursors []cursor) {
	gains := [4]float32{0, s.worth.Other, float32(math.Inf(-1))}
	if label == 1 {
		gains[1] = gains[2]
		gains[2] = s.worth.Accept
	}
	cells, scores := s.cells, s.scores
	for _, c := range cursors {
		scores[c.red()] += gains[(cells[c.cell()]&labelBit|cells[c.cell()+1]<<1)&3]
	}
}

// advance moves cursors to the nodes that cells give, and returns how many have one.
// Inlined, its loop would lose its registers; so would fork's.
//
//go:noinline
func advance(cells []int32, cursors []cursor) (kept int) {
	for _, c := range cursors {
		next := cells[c.cell()] >> flagBits
		cursors[kept] = c.at(next)
		kept += int(uint32(-next) >> signShift)
	}
	return kept
}

// fork moves cursors along symbol 1 in place, and along symbol 0 into another list.
// It returns how many have each transition, and drops those that met a clash.
//
//go:noinline
func fork(cells []int32, scores []float32, cursors, others []cursor) (zeros, ones int) {
	for _, c := range cursors {
		i := int(c.cell())
		one := cells[i+1] >> flagBits
		zero := cells[i] >> flagBits
		alive := ^math.Float32bits(scores[c.red()])
		others[zeros] = c.at(zero)
		cursors[ones] = c.at(one)
		zeros += int(uint32(-zero) & alive >> signShift)
		ones += int(uint32(-one) & alive >> signShift)
	}
	return zeros, ones
}
