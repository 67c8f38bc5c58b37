package merge

// All nodes lie in one array of cells, in one of two layouts: binary.go's for two
// symbols and two labels, and sparse.go's for anything. In both, a zero cell is
// empty, and undoing is writing old values back.

import (
	"iter"
	"maps"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

type table struct {
	shape
	cells      []int32
	redNumbers map[Node]Red // in the binary layout; valid while the node has redBit
	log        []write
	work       int64
	paid       int64 // the part of it that a meter was charged

	// Scratch space of the last fold.
	grafted  []graft
	pairs    []pair
	targets  []Node
	visits   []visit
	pending  []pendingEdge
	meetings []meeting
	sieve    sieve
}

type shape struct {
	binary, mealy, weights bool

	nodes   int32
	symbols int32
	rows    Red // in the sparse layout, red nodes below this have a row
}

type write struct{ cell, old int32 }

// graft is a transition that a fold has added.
type graft struct {
	parent Node
	Child
}

// Child is a transition.
type Child struct {
	Symbol automaton.Symbol
	Node   Node
	// Edge names the transition by the node that it entered in the prefix tree.
	// It differs from Node after a merge, and is known only with Options.Edges.
	Edge Node
}

// newCells returns a copy of some cells, or n empty ones. The page faults of fresh
// memory cost more than filling it, so all cores share them. Writing first also
// halves them: a page that is read first faults again.
func newCells(n int32, from []int32) []int32 {
	const taskCells = 1 << 17
	cells := make([]int32, n)
	parallel.For(parallel.Workers(), (len(cells)+taskCells-1)/taskCells, func(_, task int) {
		part := cells[task*taskCells : min((task+1)*taskCells, len(cells))]
		if len(cells) >= taskCells {
			populate(part)
		}
		if from == nil {
			clear(part)
		} else {
			copy(part, from[task*taskCells:])
		}
	})
	return cells
}

func (t *table) write(cell, value int32) {
	t.log = append(t.log, write{cell, t.cells[cell]})
	t.cells[cell] = value
}

func (t *table) rollBack(writes int) {
	cells, log := t.cells, t.log
	for i := len(log) - 1; i >= writes; i-- {
		cells[log[i].cell] = log[i].old
	}
	t.log = t.log[:writes]
}

func (t *table) clone() table {
	return table{shape: t.shape, cells: newCells(int32(len(t.cells)), t.cells), redNumbers: maps.Clone(t.redNumbers), log: slices.Clone(t.log)}
}

// Nodes is above every node.
func (t *table) Nodes() int { return int(t.nodes) }

// Bytes is the memory that a clone takes, roughly.
func (t *table) Bytes() int64 { return 4*int64(len(t.cells)) + 8*int64(len(t.log)) }

// Work counts the nodes that folds have visited: a clock that does not depend
// on the machine. A clone starts from zero.
func (t *table) Work() int64 { return t.work }

// Label returns a node's label, or None. A Mealy output is the label of a Child's Edge.
func (t *table) Label(n Node) automaton.Label {
	if t.binary {
		return t.cells[2*n]&labelBit + 2*(t.cells[2*n+1]&labelBit) - 1
	}
	return t.cells[n*stride+labelCell] - 1
}

// setLabel labels a node of a fresh tree, or with None takes its label away.
func (t *table) setLabel(n Node, label automaton.Label) {
	switch {
	case !t.binary:
		t.cells[n*stride+labelCell] = label + 1
	case label == automaton.None:
		t.cells[2*n] &^= labelBit
		t.cells[2*n+1] &^= labelBit
	default:
		t.cells[2*n+label] |= labelBit
	}
}

// Weight counts the labels in the tree of a node that is not red. No merge of
// the node scores more. It needs Options.Weights.
func (t *table) Weight(n Node) int32 { return t.cells[t.weightCell(n)] }

func (t *table) weightCell(n Node) int32 {
	if t.binary {
		return 2*t.nodes + n
	}
	return n*stride + weightCell
}

// Red returns a node's number if it is red, else None.
func (t *table) Red(n Node) Red {
	switch {
	case !t.binary:
		return max(^t.cells[n*stride+weightCell], automaton.None)
	case t.cells[2*n]&redBit != 0:
		return t.redNumbers[n]
	}
	return automaton.None
}

func (t *table) setRed(n Node, r Red) {
	if t.binary {
		t.write(2*n, t.cells[2*n]|redBit)
		t.redNumbers[n] = r
	} else {
		t.write(n*stride+weightCell, ^r)
	}
}

// Child returns a node's transition on a symbol. Its Node is zero if there is none.
func (t *table) Child(n Node, symbol automaton.Symbol) Child {
	if t.binary {
		return Child{Symbol: symbol, Node: t.cells[2*n+symbol] >> flagBits}
	}
	edge := t.listed(n, symbol)
	if edge == 0 {
		edge = t.cells[link(t.cells, n, symbol)]
	}
	return Child{symbol, t.follow(edge), edge}
}

// Children yields a node's transitions, in no particular order.
func (t *table) Children(n Node) iter.Seq[Child] {
	return func(yield func(Child) bool) {
		if !t.binary {
			t.siblings(t.cells[n*stride+firstCell], yield)
			return
		}
		for symbol := range automaton.Symbol(2) {
			if child := t.cells[2*n+symbol] >> flagBits; child != 0 && !yield(Child{Symbol: symbol, Node: child}) {
				return
			}
		}
	}
}

// fold merges b, a child of parent, into a red node. It stops at the first clash
// and leaves rolling back to the caller.
//
// It walks the blue node's tree, the source, beside what lies beyond the red
// node, the target. Where the target has no transition the source's subtree is
// grafted on, and belongs to the target from then on. The source is cut off
// first, so nothing changes it meanwhile, and the outcome does not depend on the
// order of the walk. The walk is depth first because labels mostly lie deep, and
// keeps its own stack because words can be long.
func (t *table) fold(into, parent Node, b Blue) (Evidence, bool) {
	if t.binary {
		return t.foldBinary(into, parent, b)
	}
	return t.foldSparse(into, b.Node, nil)
}

// reweigh brings the weights up to date after a fold. The fold reached each
// target through all its ancestors, so going backwards visits children first.
func (t *table) reweigh() {
	if t.binary {
		t.reweighBinary()
	} else {
		t.reweighSparse()
	}
}
