package merge

// All nodes lie in one array of cells, in one of two layouts. In both, a zero
// cell is empty, and undoing is writing old values back.
//
// The binary layout has a cell for each of two symbols. The sparse layout serves
// any alphabet in constant memory per node. There a node also stands for the
// transition that enters it in the prefix tree, and the transitions of one state
// form a digital search tree on the bits of their symbols. A merged blue node
// stays in that tree, and forwards to its red node. Most steps of a fold start
// from a red node, so the earliest red nodes also list their transitions in a row
// with a cell for each symbol. The rows follow the nodes, and take no more than a
// cell for each node.

import (
	"iter"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	labelCell  = 0 // the label plus one; in a Mealy machine, of the entering transition
	weightCell = 1 // the labels in the node's tree or, for red number r, ^r

	childCells   = 2 // binary: the successors on symbols 0 and 1
	binaryStride = 4

	firstCell    = 2 // sparse: the root of the children's search tree, or ^node to forward
	symbolCell   = 3 // sparse: the symbol times two, plus one if positive examples use it
	siblingCells = 4 // sparse: the two subtrees of the search tree
	sparseStride = 6
)

type table struct {
	cells   []int32
	stride  int32
	nodes   int32
	symbols int32 // the cells of a row
	rows    Red   // red nodes below this have one
	mealy   bool
	log     []write
	work    int64

	// Scratch space of the last fold.
	pairs    []pair
	targets  []Node
	pending  []pendingEdge
	meetings []meeting
	grafted  []graft
	sieve    sieve
}

type write struct{ cell, old int32 }

// Child is a transition.
type Child struct {
	Symbol automaton.Symbol
	Node   Node
	// Edge names the transition by the node that it entered in the prefix tree.
	// It differs from Node after a merge, and is known only with Options.Edges.
	Edge Node
}

func (t *table) binary() bool                   { return t.stride == binaryStride }
func (t *table) cell(n Node, field int32) int32 { return n*t.stride + field }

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
	return table{cells: slices.Clone(t.cells), stride: t.stride, nodes: t.nodes, symbols: t.symbols, rows: t.rows, mealy: t.mealy, log: slices.Clone(t.log)}
}

// Nodes is above every node.
func (t *table) Nodes() int { return int(t.nodes) }

// Bytes is the memory that a clone takes, roughly.
func (t *table) Bytes() int64 { return 4*int64(len(t.cells)) + 8*int64(len(t.log)) }

// Work counts the nodes that folds have visited: a clock that does not depend
// on the machine. A clone starts from zero.
func (t *table) Work() int64 { return t.work }

// Label returns a node's label, or None. A Mealy output is the label of a Child's Edge.
func (t *table) Label(n Node) automaton.Label { return t.cells[t.cell(n, labelCell)] - 1 }

// Weight counts the labels in the tree of a node that is not red. No merge of
// the node scores more. It needs Options.Weights.
func (t *table) Weight(n Node) int32 { return t.cells[t.cell(n, weightCell)] }

// Red returns a node's number if it is red, else None.
func (t *table) Red(n Node) Red { return max(^t.cells[t.cell(n, weightCell)], automaton.None) }

// Positive reports whether a positive example uses a Child's Edge.
func (t *table) Positive(edge Node) bool { return t.cells[t.cell(edge, symbolCell)]&1 != 0 }

// link returns the cell that holds, or would hold, a node's transition on a symbol.
func (t *table) link(n Node, symbol automaton.Symbol) int32 {
	if t.binary() {
		return n*binaryStride + childCells + symbol
	}
	return sparseLink(t.cells, n, symbol)
}

func sparseLink(cells []int32, n Node, symbol automaton.Symbol) int32 {
	link := n*sparseStride + firstCell
	for path := symbol; cells[link] != 0 && cells[cells[link]*sparseStride+symbolCell]>>1 != symbol; path >>= 1 {
		link = cells[link]*sparseStride + siblingCells + path&1
	}
	return link
}

// rowCell returns the cell in which a red node's row lists a transition.
func (t *table) rowCell(r Red, symbol automaton.Symbol) int32 {
	return t.nodes*sparseStride + r*t.symbols + symbol
}

// listed returns a transition if a row has it, else zero. A row lacks what the
// present fold has grafted.
func (t *table) listed(n Node, symbol automaton.Symbol) Node {
	if r := ^t.cells[n*sparseStride+weightCell]; uint32(r) < uint32(t.rows) {
		return t.cells[t.rowCell(r, symbol)]
	}
	return 0
}

// follow returns the node to which a transition of the sparse layout leads.
func (t *table) follow(edge Node) Node {
	if first := t.cells[edge*sparseStride+firstCell]; first < 0 {
		return ^first
	}
	return edge
}

// Child returns a node's transition on a symbol. Its Node is zero if there is none.
func (t *table) Child(n Node, symbol automaton.Symbol) Child {
	if t.binary() {
		return Child{Symbol: symbol, Node: t.cells[t.link(n, symbol)]}
	}
	edge := t.listed(n, symbol)
	if edge == 0 {
		edge = t.cells[sparseLink(t.cells, n, symbol)]
	}
	return Child{symbol, t.follow(edge), edge}
}

// Children yields a node's transitions, in no particular order.
func (t *table) Children(n Node) iter.Seq[Child] {
	return func(yield func(Child) bool) {
		if t.binary() {
			for symbol := range automaton.Symbol(2) {
				if child := t.Child(n, symbol); child.Node != 0 && !yield(child) {
					return
				}
			}
			return
		}
		var stack [34]Node // a search tree is no deeper than a symbol has bits
		stack[0] = t.cells[n*sparseStride+firstCell]
		for top := 0; top >= 0; top-- {
			edge := stack[top]
			if edge == 0 {
				continue
			}
			cells := t.cells[edge*sparseStride:][:sparseStride]
			stack[top], stack[top+1] = cells[siblingCells+1], cells[siblingCells]
			top += 2
			if !yield(Child{cells[symbolCell] >> 1, t.follow(edge), edge}) {
				return
			}
		}
	}
}
