package merge

// Nearly all merges that a learner tries are rejected. A sieve rejects most of
// them at a fraction of a fold's cost. In the binary layout it walks a blue
// node's tree once, beside a whole block of red nodes, and only reads. Its loops
// have no branch that depends on the data, so the processor overlaps their cache
// misses. In the sparse layout it follows one path of that tree. A clash that it
// finds is real. What it lets through still has to be tried, so it may stop
// whenever it likes.

import "iter"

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

// sift sets alive for a block of red nodes, and returns its work in a fold's units.
func (s *sieve) sift(cells []int32, blue Node, block []red) int {
	s.probes = s.probes[:0]
	for slot, r := range block {
		s.alive[slot] = 1
		s.probes = append(s.probes, probe{r.node, uint8(slot)})
	}
	s.branches = s.branches[:0]
	at, left, steps := branch{blue, 0, len(block)}, len(block), 0
	for left > 1 && steps < sieveSteps*len(block) {
		zero, one := cells[2*at.node], cells[2*at.node+1]
		probes := s.probes[at.from:at.to]
		steps += len(probes) + sieveStepsPerVisit
		if (zero|one)&labelBit != 0 {
			left -= s.strike(cells, probes, zero&labelBit)
		}
		zero, one = zero>>flagBits, one>>flagBits
		switch {
		case zero != 0 && one != 0:
			s.probes = append(s.probes[:at.to], probes...)
			if kept := s.advance(cells, s.probes[at.from:at.to], 1); kept > 0 {
				s.branches = append(s.branches, branch{one, at.from, at.from + kept})
			}
			at = branch{zero, at.to, at.to + s.advance(cells, s.probes[at.to:], 0)}
		case zero != 0:
			at.node, at.to = zero, at.from+s.advance(cells, probes, 0)
		case one != 0:
			at.node, at.to = one, at.from+s.advance(cells, probes, 1)
		default:
			at.to = at.from
		}
		if at.to == at.from {
			if len(s.branches) == 0 {
				break
			}
			at, s.branches = s.branches[len(s.branches)-1], s.branches[:len(s.branches)-1]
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
		if path[i] = (step{cells[n*stride+symbolCell], cells[n*stride+labelCell]}); path[i].label != 0 {
			length = i + 1
		}
	}
	for slot, r := range block {
		t.sieve.alive[slot] = 1
		n := r.node
		for _, s := range path[:length] {
			holder := t.listed(n, s.symbol)
			if holder == 0 {
				if holder = cells[link(cells, n, s.symbol)]; holder == 0 {
					break
				}
			}
			if n = t.follow(holder); !t.mealy {
				holder = n
			}
			if label := cells[holder*stride+labelCell]; label != s.label && label != 0 && s.label != 0 {
				t.sieve.alive[slot] = 0
				break
			}
		}
	}
	t.work += int64(len(block))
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
