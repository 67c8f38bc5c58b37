package merge

// The sparse layout serves any alphabet in constant memory per node. A node also
// stands for the transition that enters it in the prefix tree, and the transitions
// of one state form a digital search tree on the bits of their symbols. A merged
// blue node stays in that tree, and forwards to its red node.
//
// Most steps of a fold start from a red node, so the earliest red nodes also list
// their transitions in a row with a cell for each symbol. The rows follow the
// nodes, and take no more than a cell for each node.

import "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"

// The cells of a node.
const (
	labelCell    = 0 // the label plus one; in a Mealy machine, of the entering transition
	weightCell   = 1 // the labels in the node's tree or, for red number r, ^r
	firstCell    = 2 // the root of the children's search tree, or ^node to forward
	symbolCell   = 3 // of the entering transition
	siblingCells = 4 // the two subtrees of the search tree
	stride       = 6
)

// link returns the cell that holds, or would hold, a node's transition on a symbol.
func link(cells []int32, n Node, symbol automaton.Symbol) int32 {
	cell := n*stride + firstCell
	for path := symbol; cells[cell] != 0 && cells[cells[cell]*stride+symbolCell] != symbol; path >>= 1 {
		cell = cells[cell]*stride + siblingCells + path&1
	}
	return cell
}

// rowCell returns the cell in which a red node's row lists a transition.
func (t *table) rowCell(r Red, symbol automaton.Symbol) int32 {
	return t.nodes*stride + r*t.symbols + symbol
}

// listed returns a transition if a row has it, else zero. A row lacks what the
// present fold has grafted.
func (t *table) listed(n Node, symbol automaton.Symbol) Node {
	if r := ^t.cells[n*stride+weightCell]; uint32(r) < uint32(t.rows) {
		return t.cells[t.rowCell(r, symbol)]
	}
	return 0
}

// follow returns the node to which a transition leads.
func (t *table) follow(edge Node) Node {
	if first := t.cells[edge*stride+firstCell]; first < 0 {
		return ^first
	}
	return edge
}

// siblings yields a search tree, which is no deeper than a symbol has bits.
func (t *table) siblings(edge Node, yield func(Child) bool) bool {
	for ; edge != 0; edge = t.cells[edge*stride+siblingCells+1] {
		cells := t.cells[edge*stride:][:stride]
		if !yield(Child{cells[symbolCell], t.follow(edge), edge}) {
			return false
		}
		if cells[siblingCells] != 0 && !t.siblings(cells[siblingCells], yield) {
			return false
		}
	}
	return true
}

// weighSiblings adds up the weights in a search tree of a fresh prefix tree.
func weighSiblings(cells []int32, edge Node) (weight int32) {
	for ; edge != 0; edge = cells[edge*stride+siblingCells+1] {
		weight += cells[edge*stride+weightCell]
		if other := cells[edge*stride+siblingCells]; other != 0 {
			weight += weighSiblings(cells, other)
		}
	}
	return weight
}

// Meeting is a step of a fold: From, of the blue node's tree, becomes one with Into.
type Meeting struct {
	Into, From Node
	// Edge is the transition that From's own becomes one with, as in Child. It is
	// zero for the blue node, whose transition is redirected instead.
	Edge Node
}

// meeting records, for reweigh, how many labels a target's tree has gained. Red
// nodes have no weight, so a fold's first meeting stands for all with red targets.
type meeting struct {
	into   Node
	parent int32 // index of the meeting that led here
	gain   int32
}

// pendingEdge is a source transition, and the siblings below it in the search
// tree, yet to be folded into the target of a meeting.
type pendingEdge struct {
	edge, into Node
	meeting    int32
}

// foldSparse folds in the sparse layout. If there is a judge, it decides on each
// meeting in place of the labels.
func (t *table) foldSparse(into, blue Node, judge func(Meeting) bool) (evidence Evidence, ok bool) {
	cells, stack := t.cells, t.pending[:0]
	meetings := append(t.meetings[:0], meeting{into: into})
	t.grafted = t.grafted[:0]
	if first := cells[blue*stride+firstCell]; first != 0 {
		stack = append(stack, pendingEdge{first, into, 0})
	}
	t.write(blue*stride+firstCell, ^into)
	ok = judge == nil || judge(Meeting{Into: into, From: blue})
	if ok && !t.mealy {
		_, ok = t.meetLabel(into, cells[blue*stride+labelCell], &evidence)
		ok = ok || judge != nil
	}
	for t.work++; ok && len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for ok && at.edge != 0 {
			if t.mealy && judge == nil && at.meeting == 0 {
				at = t.skim(at, &evidence)
				if at.edge == 0 {
					break
				}
			}
			t.work++
			source := (*[stride]int32)(cells[at.edge*stride:])
			for _, sibling := range source[siblingCells:] {
				if sibling != 0 {
					stack = append(stack, pendingEdge{sibling, at.into, at.meeting})
				}
			}
			edge := t.listed(at.into, source[symbolCell])
			if edge == 0 {
				cell := link(cells, at.into, source[symbolCell])
				edge = cells[cell]
				if edge == 0 {
					t.graftSparse(at.into, cell, at.edge)
					meetings[at.meeting].gain += source[weightCell]
					break
				}
			}
			met := meeting{into: t.follow(edge), parent: at.meeting}
			if label := source[labelCell]; label != 0 {
				holder := met.into
				if t.mealy {
					holder = edge
				}
				met.gain, ok = t.meetLabel(holder, label, &evidence)
			}
			if judge != nil {
				ok = judge(Meeting{met.into, at.edge, edge})
			}
			at = pendingEdge{edge: source[firstCell], into: met.into}
			if cells[met.into*stride+weightCell] >= 0 {
				at.meeting = int32(len(meetings))
				meetings = append(meetings, met)
			}
		}
	}
	t.pending = stack
	t.meetings = meetings
	return evidence, ok
}

// skim folds the bulk of a Mealy sample: the tail of a trace that runs through
// red nodes and agrees with them. It only reads, and returns the first transition
// that needs more.
func (t *table) skim(at pendingEdge, evidence *Evidence) pendingEdge {
	cells, rows := t.cells, t.cells[t.nodes*stride:]
	from := at.edge
	into := at.into
	r := ^cells[at.into*stride+weightCell]
	var steps, labels int32
	for from != 0 && r < t.rows {
		source := (*[stride]int32)(cells[from*stride:])
		edge := rows[r*t.symbols+source[symbolCell]]
		label := source[labelCell]
		if source[siblingCells]|source[siblingCells+1] != 0 || label == 0 || label != cells[edge*stride+labelCell] {
			break // also if there is no edge: node 0 has no label
		}
		next := t.follow(edge)
		r = ^cells[next*stride+weightCell]
		if r < 0 {
			break
		}
		from = source[firstCell]
		into = next
		steps = steps + 1
		labels = labels + label
	}
	t.work += int64(steps)
	evidence.Labels += steps
	evidence.Accepts += labels - steps
	return pendingEdge{edge: from, into: into}
}

// meetLabel brings a label cell's value to a node, and counts the labels it gains.
func (t *table) meetLabel(n Node, label int32, evidence *Evidence) (gain int32, ok bool) {
	switch cell := n*stride + labelCell; {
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

// graftSparse hangs a source transition, without its siblings, from an empty link.
func (t *table) graftSparse(parent Node, empty int32, edge Node) {
	t.write(empty, edge)
	for cell := edge*stride + siblingCells; cell < (edge+1)*stride; cell++ {
		if t.cells[cell] != 0 {
			t.write(cell, 0)
		}
	}
	t.grafted = append(t.grafted, graft{parent, Child{t.cells[edge*stride+symbolCell], edge, edge}})
}

func (t *table) reweighSparse() {
	for i := len(t.meetings) - 1; i > 0; i-- {
		met := t.meetings[i]
		if cell := met.into*stride + weightCell; met.gain != 0 && t.cells[cell] >= 0 {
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
	h.keep(r, b)
	return true
}
