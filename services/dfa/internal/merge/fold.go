package merge

// A fold walks the blue node's tree, the source, beside what lies beyond the red
// node, the target. Where the target has no transition the source's subtree is
// grafted on, and belongs to the target from then on. The source is cut off
// first, so nothing changes it meanwhile, and the outcome does not depend on the
// order of the walk. The walk is depth first because labels mostly lie deep, and
// keeps its own stack because words can be long.

import (
	"iter"
)

// fold merges b, a child of parent, into a red node. It stops at the first clash
// and leaves rolling back to the caller.
func (t *table) fold(into, parent Node, b Blue) (Evidence, bool) {
	if t.binary() {
		t.write(t.link(parent, b.Symbol), into)
		return t.foldBinary(into, b.Node)
	}
	return t.foldSparse(into, b.Node, nil)
}

type pair struct{ into, from Node }

func (t *table) foldBinary(into, from Node) (Evidence, bool) {
	cells, log, stack, targets := t.cells, t.log, t.pairs[:0], t.targets[:0]
	var matches, labelSum int32
	ok := true
	for {
		targets = append(targets, into)
		source := (*[binaryStride]int32)(cells[from*binaryStride:])
		target := (*[binaryStride]int32)(cells[into*binaryStride:])
		if label := source[labelCell]; label != 0 {
			if target[labelCell] == label {
				matches++
				labelSum += label
			} else if target[labelCell] == 0 {
				target[labelCell] = label
				log = append(log, write{into*binaryStride + labelCell, 0})
			} else {
				ok = false
				break
			}
		}
		if child := source[childCells+1]; child != 0 {
			if next := target[childCells+1]; next != 0 {
				stack = append(stack, pair{next, child})
			} else {
				target[childCells+1] = child
				log = append(log, write{into*binaryStride + childCells + 1, 0})
			}
		}
		if child := source[childCells]; child != 0 {
			if next := target[childCells]; next != 0 {
				into, from = next, child
				continue
			}
			target[childCells] = child
			log = append(log, write{into*binaryStride + childCells, 0})
		}
		if len(stack) == 0 {
			break
		}
		into, from = stack[len(stack)-1].into, stack[len(stack)-1].from
		stack = stack[:len(stack)-1]
	}
	t.log, t.pairs, t.targets = log, stack, targets
	t.work += int64(len(targets))
	return Evidence{Labels: matches, Accepts: labelSum - matches}, ok
}

// Meeting is a step of a fold: From, of the blue node's tree, becomes one with Into.
type Meeting struct {
	Into, From Node
	// Edge is the transition that From's own becomes one with, as in Child. It is
	// zero for the blue node, whose transition is redirected instead.
	Edge Node
}

// meeting records, for reweigh, how many labels a target's tree has gained.
type meeting struct {
	into   Node
	parent int32 // index of the meeting that led here
	gain   int32
}

// pendingEdge is a source transition, and the siblings below it in the search
// tree, yet to be folded into the target of a meeting.
type pendingEdge struct {
	edge    Node
	meeting int32
}

type graft struct{ parent, edge Node }

// foldSparse folds in the sparse layout. If there is a judge, it decides on each
// meeting in place of the labels.
func (t *table) foldSparse(into, blue Node, judge func(Meeting) bool) (evidence Evidence, ok bool) {
	cells, stack := t.cells, t.pending[:0]
	meetings := append(t.meetings[:0], meeting{into: into})
	t.grafted = t.grafted[:0]
	if first := cells[blue*sparseStride+firstCell]; first != 0 {
		stack = append(stack, pendingEdge{first, 0})
	}
	t.write(blue*sparseStride+firstCell, ^into)
	ok = judge == nil || judge(Meeting{Into: into, From: blue})
	if ok && !t.mealy {
		_, ok = t.meetLabel(into, cells[blue*sparseStride+labelCell], &evidence)
		ok = ok || judge != nil
	}
	for ok && len(stack) > 0 {
		from, parent := stack[len(stack)-1].edge, stack[len(stack)-1].meeting
		stack = stack[:len(stack)-1]
		source := (*[sparseStride]int32)(cells[from*sparseStride:])
		if sibling := source[siblingCells]; sibling != 0 {
			stack = append(stack, pendingEdge{sibling, parent})
		}
		if sibling := source[siblingCells+1]; sibling != 0 {
			stack = append(stack, pendingEdge{sibling, parent})
		}
		edge := t.listed(meetings[parent].into, source[symbolCell]>>1)
		if edge == 0 {
			link := sparseLink(cells, meetings[parent].into, source[symbolCell]>>1)
			if edge = cells[link]; edge == 0 {
				t.graft(meetings[parent].into, link, from)
				meetings[parent].gain += source[weightCell]
				continue
			}
		}
		if source[symbolCell]&1 != 0 {
			if cell := edge*sparseStride + symbolCell; cells[cell]&1 != 0 {
				evidence.Overlap++
			} else {
				t.write(cell, source[symbolCell])
			}
		}
		met := meeting{into: t.follow(edge), parent: parent}
		if label := source[labelCell]; label != 0 {
			holder := met.into
			if t.mealy {
				holder = edge
			}
			met.gain, ok = t.meetLabel(holder, label, &evidence)
		}
		if judge != nil {
			ok = judge(Meeting{met.into, from, edge})
		}
		if source[firstCell] != 0 {
			stack = append(stack, pendingEdge{source[firstCell], int32(len(meetings))})
		}
		meetings = append(meetings, met)
	}
	t.pending, t.meetings = stack, meetings
	t.work += int64(len(meetings) + len(t.grafted))
	return evidence, ok
}

// meetLabel brings a label cell's value to a node, and counts the labels it gains.
func (t *table) meetLabel(n Node, label int32, evidence *Evidence) (gain int32, ok bool) {
	switch cell := n*sparseStride + labelCell; {
	case label == 0:
	case t.cells[cell] == label:
		evidence.Labels++
		evidence.Accepts += label - 1
	case t.cells[cell] == 0:
		t.write(cell, label)
		return 1, true
	default:
		return 0, false
	}
	return 0, true
}

// graft hangs a source transition, without its siblings, from an empty link.
func (t *table) graft(parent Node, link int32, edge Node) {
	t.write(link, edge)
	for cell := edge*sparseStride + siblingCells; cell < (edge+1)*sparseStride; cell++ {
		if t.cells[cell] != 0 {
			t.write(cell, 0)
		}
	}
	t.grafted = append(t.grafted, graft{parent, edge})
}

// grafts yields the transitions that the last fold added, and the nodes that got
// them. Its writes start at an index of the log.
func (t *table) grafts(writes int) iter.Seq2[Node, Child] {
	return func(yield func(Node, Child) bool) {
		if !t.binary() {
			for _, g := range t.grafted {
				if !yield(g.parent, Child{t.cells[g.edge*sparseStride+symbolCell] >> 1, g.edge, g.edge}) {
					return
				}
			}
			return
		}
		for _, w := range t.log[writes:] {
			symbol := w.cell%binaryStride - childCells
			if symbol >= 0 && w.old == 0 && !yield(w.cell/binaryStride, Child{Symbol: symbol, Node: t.cells[w.cell]}) {
				return
			}
		}
	}
}

// reweigh brings the weights up to date after a fold. The fold reached each
// target through all its ancestors, so going backwards visits children first.
func (t *table) reweigh() {
	if t.binary() {
		for i := len(t.targets) - 1; i >= 0; i-- {
			n := t.targets[i]
			node := (*[binaryStride]int32)(t.cells[n*binaryStride:])
			if node[weightCell] < 0 {
				continue
			}
			weight := min(node[labelCell], 1) + t.cells[node[childCells]*binaryStride+weightCell] +
				t.cells[node[childCells+1]*binaryStride+weightCell]
			if weight != node[weightCell] {
				t.write(n*binaryStride+weightCell, weight)
			}
		}
		return
	}
	for i := len(t.meetings) - 1; i > 0; i-- {
		met := t.meetings[i]
		if cell := met.into*sparseStride + weightCell; met.gain != 0 && t.cells[cell] >= 0 {
			t.write(cell, t.cells[cell]+met.gain)
			t.meetings[met.parent].gain += met.gain
		}
	}
}

// TryBy is Try with a judge in place of the labels. The judge hears of each
// meeting, parents first, and ends the fold by returning false. It may keep
// counts of its own by node or edge. It needs Options.Edges.
func (h *Hypothesis) TryBy(r Red, b Blue, judge func(Meeting) bool) bool {
	writes := len(h.log)
	_, ok := h.foldSparse(h.reds[r].node, b.Node, judge)
	h.rollBack(writes)
	return ok
}

// MergeBy is Merge with a judge, as in TryBy. Where labels clash, the target's stays.
func (h *Hypothesis) MergeBy(r Red, b Blue, judge func(Meeting) bool) bool {
	writes := len(h.log)
	if _, ok := h.foldSparse(h.reds[r].node, b.Node, judge); !ok {
		h.rollBack(writes)
		return false
	}
	h.keep(r, b, writes)
	return true
}
