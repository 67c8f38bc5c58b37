package merge

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// maxNodes keeps every cell's index within 31 bits.
	maxNodes = math.MaxInt32/(stride+1) - 1
	// minRowCells gives a small sample rows for all its red nodes.
	minRowCells = 4096
	// checkEvery is how many nodes are visited between looks at the context:
	// well under a millisecond's worth.
	checkEvery = 1 << 14
)

// Options ask for what not every learner needs.
type Options struct {
	Weights bool // keep Weight up to date
	Edges   bool // tell transitions apart: Child.Edge, TryBy and MergeBy
}

// New returns the prefix tree of a sample, with a red root. Nodes are numbered in
// lexicographic order. A node on which examples disagree gets no label.
func New(ctx context.Context, examples *sample.Snapshot, options Options) (*Hypothesis, error) {
	if err := examples.Sort(ctx); err != nil {
		return nil, err
	}
	if examples.Prefixes() > maxNodes {
		return nil, fault.Limitf("the sample has %d distinct prefixes, and the limit is %d", examples.Prefixes(), maxNodes)
	}
	if err := budget.Need(ctx, expectedBytes(examples, options)); err != nil {
		return nil, err
	}
	h := &Hypothesis{sample: examples, table: newTable(examples, options)}
	if err := h.grow(ctx); err != nil {
		return nil, err
	}
	h.addRed(red{node: Root})
	h.Commit()
	return h, nil
}

// expectedBytes estimates the memory of a learner that starts from a tree. One that
// weighs evidence keeps a clone for each core, of which the first few are counted.
func expectedBytes(examples *sample.Snapshot, options Options) int64 {
	const cellBytes, mostClones = 4, 4
	cells := stride + 1
	if isBinary(examples, options) {
		cells = 3
	}
	copies := 2
	if options.Weights || options.Edges {
		copies += min(parallel.Workers(), mostClones)
	}
	return int64(examples.Prefixes()) * int64(cells*cellBytes*copies)
}

func isBinary(examples *sample.Snapshot, options Options) bool {
	return len(examples.Alphabet()) <= 2 && len(examples.Outputs()) <= 2 && examples.Kind() != automaton.Mealy && !options.Edges
}

func newTable(examples *sample.Snapshot, options Options) table {
	t := table{shape: shape{
		mealy: examples.Kind() == automaton.Mealy, weights: options.Weights,
		nodes: int32(examples.Prefixes() + 1), symbols: int32(len(examples.Alphabet())),
	}}
	t.binary = isBinary(examples, options)
	switch {
	case !t.binary:
		t.rows = min(t.nodes, max(t.nodes, minRowCells)/max(1, t.symbols))
		t.cells = newCells(t.nodes*stride+t.rows*t.symbols, nil)
	case t.weights:
		t.cells = newCells(3*t.nodes, nil)
		t.redNumbers = map[Node]Red{}
	default:
		t.cells = newCells(2*t.nodes, nil)
		t.redNumbers = map[Node]Red{}
	}
	return t
}

// Paths yields each example in the order of Snapshot.All, with the nodes of its
// prefixes in the tree as it was before any merge: path[0] is Root, and
// path[len(Word)] is the word's own node. The path is reused.
func (h *Hypothesis) Paths() iter.Seq2[*sample.Example, []Node] {
	return paths(h.sample.All(), Root)
}

// paths numbers the new prefixes of examples, from the node after last.
func paths(examples iter.Seq[*sample.Example], last Node) iter.Seq2[*sample.Example, []Node] {
	return func(yield func(*sample.Example, []Node) bool) {
		path, last := []Node{Root}, last
		for example := range examples {
			path = path[:example.Shared+1]
			for range example.Word[example.Shared:] {
				last++
				path = append(path, last)
			}
			if !yield(example, path) {
				return
			}
		}
	}
}

// grow builds the subtrees of the root on all cores, and then joins them.
func (h *Hypothesis) grow(ctx context.Context) error {
	parts := h.sample.Parts()
	subtrees := make([][]Child, len(parts))
	parallel.For(parallel.Workers(), len(parts), func(_, i int) {
		subtrees[i] = h.growPart(ctx, parts[i])
		h.weigh(ctx, Node(parts[i].Before+1), Node(parts[i].After))
	})
	for _, child := range slices.Concat(subtrees...) {
		h.attach(Root, child.Symbol, child.Node)
	}
	h.weigh(ctx, Root, Root)
	if h.weights {
		h.labels = int(h.Weight(Root))
	}
	return ctx.Err()
}

// growPart returns the children of the root, which it does not attach.
func (h *Hypothesis) growPart(ctx context.Context, part sample.Part) (subtrees []Child) {
	var contested []Node
	nextCheck := Root
	for example, path := range paths(part.All(), Node(part.Before)) {
		for i := example.Shared; i < len(example.Word); i++ {
			if i == 0 {
				subtrees = append(subtrees, Child{Symbol: example.Word[0], Node: path[1]})
			} else {
				h.attach(path[i], example.Word[i], path[i+1])
			}
		}
		for length, label := range example.Labels() {
			if known := h.Label(path[length]); known == automaton.None {
				h.setLabel(path[length], label)
			} else if known != label {
				contested = append(contested, path[length])
			}
		}
		if end := path[len(path)-1]; end >= nextCheck {
			nextCheck = end + checkEvery
			if work.Yield(ctx) != nil {
				return nil
			}
		}
	}
	for _, n := range contested {
		h.setLabel(n, automaton.None)
	}
	return subtrees
}

// attach adds a transition to a fresh tree.
func (t *table) attach(parent Node, symbol automaton.Symbol, child Node) {
	if t.binary {
		t.cells[2*parent+symbol] |= child << flagBits
	} else {
		t.cells[link(t.cells, parent, symbol)] = child
		t.cells[child*stride+symbolCell] = symbol
	}
}

// weigh counts the labels below some nodes of a fresh tree, children first.
func (h *Hypothesis) weigh(ctx context.Context, first, last Node) {
	for n := last; h.weights && n >= first; n-- {
		if n%checkEvery == 0 && work.Yield(ctx) != nil {
			return
		}
		weight := min(h.Label(n)+1, 1)
		if h.binary { // node 0 weighs nothing
			weight += h.Weight(h.cells[2*n]>>flagBits) + h.Weight(h.cells[2*n+1]>>flagBits)
		} else {
			weight += weighSiblings(h.cells, h.cells[n*stride+firstCell])
		}
		h.cells[h.weightCell(n)] = weight
	}
}

// Automaton returns the hypothesis as it stands, not trimmed, with its states
// numbered breadth first. An acceptor's state without a label rejects.
func (h *Hypothesis) Automaton() *automaton.Automaton {
	a, _, _ := h.Export()
	return a
}

// Export is Automaton, and also says which node each state is and, with
// Options.Edges, which Child.Edge each transition is.
func (h *Hypothesis) Export() (a *automaton.Automaton, nodes, edges []Node) {
	a = &automaton.Automaton{Kind: h.sample.Kind(), Alphabet: h.sample.Alphabet(), First: []int32{0}}
	if a.Kind != automaton.Acceptor {
		a.Outputs = h.sample.Outputs()
	}
	nodes = []Node{Root}
	states := slices.Repeat([]automaton.State{automaton.None}, h.Reds())
	states[0] = 0
	var children []Child
	for q := 0; q < len(nodes); q++ {
		children = slices.AppendSeq(children[:0], h.Children(nodes[q]))
		slices.SortFunc(children, func(x, y Child) int { return cmp.Compare(x.Symbol, y.Symbol) })
		for _, child := range children {
			edge := automaton.Edge{Symbol: child.Symbol, To: automaton.State(len(nodes))}
			if r := h.Red(child.Node); r != automaton.None {
				if states[r] == automaton.None {
					states[r] = edge.To
				}
				edge.To = states[r]
			}
			if int(edge.To) == len(nodes) {
				nodes = append(nodes, child.Node)
			}
			if h.mealy {
				edge.Output = h.Label(child.Edge)
			}
			a.Edges = append(a.Edges, edge)
			edges = append(edges, child.Edge)
		}
		a.Labels = append(a.Labels, h.stateLabel(nodes[q]))
		a.First = append(a.First, int32(len(a.Edges)))
	}
	return a, nodes, edges
}

func (h *Hypothesis) stateLabel(n Node) automaton.Label {
	switch h.sample.Kind() {
	case automaton.Acceptor:
		return max(h.Label(n), automaton.Reject)
	case automaton.Moore:
		return h.Label(n)
	}
	return automaton.None
}
