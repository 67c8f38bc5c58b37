package merge

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// maxNodes keeps every cell's index within 31 bits.
	maxNodes = math.MaxInt32/(sparseStride+1) - 1
	// minRowCells gives a small sample rows for all its red nodes.
	minRowCells = 4096
	// checkEvery is how many nodes are visited between looks at the context:
	// well under a millisecond's worth.
	checkEvery = 1 << 14
)

// Options ask for what not every learner needs.
type Options struct {
	Weights bool // keep Weight up to date
	Edges   bool // tell transitions apart: Child.Edge, Evidence.Overlap, TryBy and MergeBy
}

// New returns the prefix tree of a sample, with a red root. Nodes are numbered in
// lexicographic order. A node on which examples disagree gets no label.
func New(ctx context.Context, examples *sample.Snapshot, options Options) (*Hypothesis, error) {
	if examples.Prefixes() > maxNodes {
		return nil, fault.Limitf("the sample has %d distinct prefixes, and the limit is %d", examples.Prefixes(), maxNodes)
	}
	h := &Hypothesis{sample: examples, weights: options.Weights}
	h.mealy, h.stride = examples.Kind() == automaton.Mealy, sparseStride
	if len(examples.Alphabet()) <= 2 && !h.mealy && !options.Edges {
		h.stride = binaryStride
	}
	h.nodes, h.symbols = int32(examples.Prefixes()+1), int32(len(examples.Alphabet()))
	if !h.binary() && h.symbols > 0 {
		h.rows = min(h.nodes, max(h.nodes, minRowCells)/h.symbols)
	}
	h.cells = make([]int32, h.nodes*h.stride+h.rows*h.symbols)
	if err := h.grow(ctx); err != nil {
		return nil, err
	}
	if h.weights {
		h.weigh()
	}
	h.addRed(red{node: Root})
	h.Commit()
	return h, nil
}

// Paths yields each example in the order of Snapshot.All, with the nodes of its
// prefixes in the tree as it was before any merge: path[0] is Root, and
// path[len(Word)] is the word's own node. The path is reused.
func (h *Hypothesis) Paths() iter.Seq2[*sample.Example, []Node] {
	return func(yield func(*sample.Example, []Node) bool) {
		path, last := []Node{Root}, Root
		for example := range h.sample.All() {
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

func (h *Hypothesis) grow(ctx context.Context) error {
	var contested []Node
	nextCheck := Root
	for example, path := range h.Paths() {
		for i := example.Shared; i < len(example.Word); i++ {
			h.cells[h.link(path[i], example.Word[i])] = path[i+1]
			if !h.binary() {
				h.cells[h.cell(path[i+1], symbolCell)] = example.Word[i] << 1
			}
		}
		end := path[len(path)-1]
		for length, label := range example.Labels() {
			if cell := &h.cells[h.cell(path[length], labelCell)]; *cell == 0 {
				*cell = label + 1
			} else if *cell != label+1 {
				contested = append(contested, path[length])
			}
		}
		if !h.binary() && (example.Label == automaton.Accept || h.sample.Kind() != automaton.Acceptor) {
			for i := len(path) - 1; i > 0 && !h.Positive(path[i]); i-- {
				h.cells[h.cell(path[i], symbolCell)] |= 1
			}
		}
		if end >= nextCheck {
			if nextCheck = end + checkEvery; ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	for _, n := range contested {
		h.cells[h.cell(n, labelCell)] = 0
	}
	return nil
}

// weigh counts the labels below each node of a fresh tree, children first.
func (h *Hypothesis) weigh() {
	for n := Node(h.Nodes() - 1); n > Root; n-- {
		weight := min(h.cells[h.cell(n, labelCell)], 1)
		for child := range h.Children(n) {
			weight += h.Weight(child.Node)
		}
		h.cells[h.cell(n, weightCell)] = weight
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
			a.Edges, edges = append(a.Edges, edge), append(edges, child.Edge)
		}
		a.Labels, a.First = append(a.Labels, h.stateLabel(nodes[q])), append(a.First, int32(len(a.Edges)))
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
