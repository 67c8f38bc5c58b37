package merge

// Nearly all merges that a learner tries are rejected. A sieve rejects most of
// them at a fraction of a fold's cost. In the binary layout it walks a blue
// node's tree once, beside a whole block of red nodes, and only reads. Its loops
// have no branch that depends on the data, so the processor overlaps their cache
// misses. In the sparse layout it follows one path of that tree. A clash that it
// finds is real. What it lets through still has to be tried, so it may stop
// whenever it likes.

import (
	"iter"
	"slices"
)

const (
	sieveBlock = 256 // red nodes at most; a byte numbers them
	sieveLeast = 6   // fewer red nodes are tried directly
	// sieveSteps, for each red node, bounds the time and the memory of a walk.
	sieveSteps = 256
	sievePath  = 16 // transitions followed in the sparse layout
	// This many steps of a sieve cost as much as a fold's visit to a node.
	sieveStepsPerVisit = 4
)

// probe is the node that one of the block's red nodes has reached.
type probe struct {
	node Node
	slot uint8
}

// branch is a subtree yet to be walked, with its probes in probes[from:to].
type branch struct {
	node     Node
	from, to int
}

type sieve struct {
	alive    [sieveBlock]uint8 // by slot: 1 or 0
	probes   []probe
	branches []branch
}

// unrefuted yields, in order, the red nodes from one on that the sieve lets
// through. Blocks grow, so that a caller who stops early wastes little.
func (h *Hypothesis) unrefuted(b Blue, from Red) iter.Seq[Red] {
	return func(yield func(Red) bool) {
		for size := sieveBlock / 8; int(from) < h.Reds(); size = min(2*size, sieveBlock) {
			block := h.reds[from:min(int(from)+size, h.Reds())]
			sifted := len(block) >= sieveLeast
			if sifted && h.binary {
				h.work += int64(h.sieve.sift(h.cells, b.Node, block))
			} else if sifted {
				h.siftSparse(b.Node, block)
			}
			for slot := range block {
				if (!sifted || h.sieve.alive[slot] != 0) && !yield(from+Red(slot)) {
					return
				}
			}
			from += Red(len(block))
		}
	}
}

// start puts a probe on each red node of a block.
func (s *sieve) start(block []red) []probe {
	probes := slices.Grow(s.probes[:0], len(block))[:len(block)]
	for slot, r := range block {
		s.alive[slot] = 1
		probes[slot] = probe{r.node, uint8(slot)}
	}
	s.probes = probes
	return probes
}

// sift sets alive for a block of red nodes, and returns its work in a fold's units.
func (s *sieve) sift(cells []int32, blue Node, block []red) int {
	s.start(block)
	s.branches = s.branches[:0]
	at := branch{blue, 0, len(block)}
	left := len(block)
	steps := 0
	for left > 1 && steps < sieveSteps*len(block) {
		zero, one := cells[2*at.node], cells[2*at.node+1]
		probes := s.probes[at.from:at.to]
		steps += len(probes) + sieveStepsPerVisit
		if (zero|one)&labelBit != 0 {
			left -= s.strike(cells, probes, zero&labelBit)
		}
		zero = zero >> flagBits
		one = one >> flagBits
		switch {
		case zero != 0 && one != 0:
			s.probes = append(s.probes[:at.to], probes...)
			if kept := s.advance(cells, s.probes[at.from:at.to], 1); kept > 0 {
				s.branches = append(s.branches, branch{one, at.from, at.from + kept})
			}
			at = branch{zero, at.to, at.to + s.advance(cells, s.probes[at.to:], 0)}
		case zero != 0:
			at.node = zero
			at.to = at.from + s.advance(cells, probes, 0)
		case one != 0:
			at.node = one
			at.to = at.from + s.advance(cells, probes, 1)
		default:
			at.to = at.from
		}
		if at.to == at.from {
			if len(s.branches) == 0 {
				break
			}
			at = s.branches[len(s.branches)-1]
			s.branches = s.branches[:len(s.branches)-1]
		}
	}
	return steps / sieveStepsPerVisit
}

// siftSparse sets alive for a block of red nodes, by the labels on one path from a blue one.
func (t *table) siftSparse(blue Node, block []red) {
	type step struct{ symbol, label int32 }
	var path [sievePath]step
	cells, length := t.cells, 0 // up to the last label
	for i, n := 0, cells[blue*stride+firstCell]; i < len(path) && n != 0; i, n = i+1, cells[n*stride+firstCell] {
		path[i] = (step{cells[n*stride+symbolCell], cells[n*stride+labelCell]})
		if path[i].label != 0 {
			length = i + 1
		}
	}
	probes := t.sieve.start(block)
	for _, s := range path[:length] {
		probes = t.advanceSparse(probes, s.symbol, s.label)
	}
	t.work += int64(len(block))
}

// advanceSparse moves probes along a symbol, and rejects the red nodes whose probes
// meet a label cell other than the given one. It returns the probes that go on.
func (t *table) advanceSparse(probes []probe, symbol, label int32) []probe {
	cells, kept := t.cells, int32(0)
	for _, p := range probes {
		edge := t.listed(p.node, symbol)
		if edge == 0 {
			edge = cells[link(cells, p.node, symbol)]
		}
		first := cells[edge*stride+firstCell]
		next := edge ^ (edge^^first)&(first>>31) // follow, without its branch
		holder := next
		if t.mealy {
			holder = edge
		}
		met := cells[holder*stride+labelCell]
		alive := 1 ^ nonZero(met)&nonZero(label)&nonZero(met^label)
		t.sieve.alive[p.slot] = uint8(alive)
		probes[kept] = probe{next, p.slot}
		kept += alive & nonZero(edge)
	}
	return probes[:kept]
}

// strike rejects the red nodes whose probes are on a label, and counts them.
func (s *sieve) strike(cells []int32, probes []probe, label int32) (struck int) {
	for _, p := range probes {
		clash := uint8(cells[2*p.node+label]) & s.alive[p.slot] // labelBit is the lowest
		s.alive[p.slot] ^= clash
		struck += int(clash)
	}
	return struck
}

// advance moves probes along a symbol. It keeps, at the front, those that have
// the transition and are still alive, and counts them.
func (s *sieve) advance(cells []int32, probes []probe, symbol int32) (kept int) {
	for _, p := range probes {
		next := cells[2*p.node+symbol] >> flagBits
		probes[kept] = probe{next, p.slot}
		kept += int(nonZero(next) & int32(s.alive[p.slot]))
	}
	return kept
}
