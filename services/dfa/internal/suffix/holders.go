package suffix

// For each suffix the index lists the red nodes from which it leads to a label.
// In a sparse sample such a list has one to three members, so they are packed four
// to a word and handled four at a time, with no branch on how many there are.

import "github.com/conjecture-lab/conjecture/services/dfa/internal/merge"

// A lane holds a red node above one bit for the label. The first four nodes are
// fillers, one for each place, so that tallies of empty lanes do not wait for each other.
const (
	laneBits = 16
	fillers  = 4
	eachLane = 0x0001_0001_0001_0001
	topLane  = 3 * laneBits
	noLanes  = 0x0000_0002_0004_0006
	// laneValues is a power of two, so a mask proves that a lane is within a laneCounts array.
	laneValues = 1 << 12
	maxReds    = laneValues/2 - fillers
)

func lane(r merge.Red, f fact) uint64 { return uint64((r+fillers)<<1 | f.label()) }

// block is the head of a list, or a full part of it.
type block struct {
	lanes uint64 // the newest lowest
	more  int32  // the next block, or 0
	worth [2]uint16
}

// holders has the head of each suffix's list, and after those the full blocks.
// Members leave in the opposite order of their coming, so the blocks are a stack.
type holders []block

func (h *holders) push(r merge.Red, f fact) {
	if head := (*h)[f.suffix()]; head.lanes>>topLane >= 2*fillers {
		*h = append(*h, head)
		(*h)[f.suffix()].lanes = noLanes
		(*h)[f.suffix()].more = int32(len(*h) - 1)
	}
	head := &(*h)[f.suffix()]
	head.lanes = head.lanes<<laneBits | lane(r, f)
}

func (h *holders) pop(s suffix) {
	head := &(*h)[s]
	filler := min(head.lanes>>topLane, 2*fillers) - 2
	head.lanes = head.lanes>>laneBits | filler<<topLane
	if head.lanes == noLanes && head.more != 0 {
		*head, *h = (*h)[head.more], (*h)[:head.more]
	}
}

// find reports whether a red node has a label on a fact's suffix, and whether it is the fact's.
func (h holders) find(r merge.Red, f fact) (found, same bool) {
	const signs = eachLane << (laneBits - 1)
	wanted := lane(r, f) * eachLane
	for b := &h[f.suffix()]; ; b = &h[b.more] {
		// Only a lane of zero borrows, since no lane has its sign set.
		if differences := b.lanes ^ wanted; (differences&^eachLane-eachLane)&signs != 0 {
			return true, (differences-eachLane)&signs != 0
		}
		if b.more == 0 {
			return false, false
		}
	}
}

// laneCounts has two cells for each red node: the worth of the labels that agree, and of those that clash.
type laneCounts [laneValues]uint32

// meet adds the worth of each word to the counts of every red node that has a label on its
// suffix. It returns how many blocks it has read.
func (h holders) meet(words []fact, t *laneCounts) (blocks int) {
	const mask = laneValues - 1
	for _, w := range words {
		b := &h[w.suffix()]
		worth := uint32(b.worth[w.label()])
		flip := uint64(w.label()) * eachLane
		for ; ; b = &h[b.more] {
			lanes := b.lanes ^ flip
			t[lanes&mask] += worth
			t[lanes>>laneBits&mask] += worth
			t[lanes>>(2*laneBits)&mask] += worth
			t[lanes>>topLane&mask] += worth
			if b.more == 0 {
				break
			}
			blocks++
		}
	}
	return blocks + len(words)
}
