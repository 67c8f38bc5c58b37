package merge

// Most of EDSM's time goes into scoring again merges that worked a step ago, and
// will work again. Nothing is gained there by looking deep first. In the binary
// layout they are folded breadth first instead, with no branch that depends on the
// data, so that the processor works on many nodes at once.

import "slices"

// visit names two nodes that meet by their first cells, and keeps what the
// target's cells held before.
type visit struct {
	into, from uint32
	old        [2]int32
}

// rescore is Try, in the binary layout, for a merge that is expected to work.
func (h *Hypothesis) rescore(r Red, b Blue) (score int32, ok bool) {
	cells, into := h.cells, h.reds[r].node
	h.redirect(h.reds[b.Parent].node, b.Symbol, into)
	visits := append(h.visits[:0], visit{into: 2 * uint32(into), from: 2 * uint32(b.Node)})
	done := 0
	ok = true
	for ok && done < len(visits) {
		level := len(visits) - done
		visits = slices.Grow(visits, 2*level+1)
		found, matches, clash := meetLevel(cells, visits[done:], visits[len(visits):cap(visits)])
		done = len(visits)
		visits = visits[:len(visits)+found]
		score = score + matches
		ok = !clash
	}
	for _, v := range slices.Backward(visits[:done]) {
		cells[v.into+1] = v.old[1]
		cells[v.into] = v.old[0]
	}
	h.rollBack(len(h.log) - 1)
	h.visits = visits
	h.work += int64(done)
	return score, ok
}

// meetLevel folds each visit's source into its target, and writes the visits of
// their children to next.
func meetLevel(cells []int32, level, next []visit) (found int, matches int32, clash bool) {
	var bothLabels int32
	for i := range level {
		v := &level[i]
		into, from := int(v.into), int(v.from)
		s, t := cells[from], cells[into]
		v.old[0] = t
		match := s & t
		next[found].into = firstCellOf(t)
		next[found].from = firstCellOf(s)
		found += bothLead(s, t)
		zero := absorb(t, s)
		cells[into] = zero

		s = cells[from+1]
		t = cells[into+1]
		v.old[1] = t
		matches += (match | s&t) & labelBit
		next[found].into = firstCellOf(t)
		next[found].from = firstCellOf(s)
		found += bothLead(s, t)
		one := absorb(t, s)
		cells[into+1] = one
		bothLabels |= zero & one
	}
	return found, matches, bothLabels&labelBit != 0
}

// firstCellOf returns the first cell of the node to which a cell leads.
func firstCellOf(cell int32) uint32 { return uint32(cell) >> flagBits << 1 }

// bothLead is 1 if both cells lead to a node, else 0.
func bothLead(s, t int32) int { return int(uint32((flagMask-s)&(flagMask-t)) >> 31) }

// absorb gives a target's cell the label of a source's, and its successor if it has none.
func absorb(t, s int32) int32 { return t | s&((t-flagMask-1)>>31|labelBit) }
