package active

import "slices"

// basis is a prefix-closed set of nodes that are pairwise apart, as in L#
// (Vaandrager, Garhewal, Rot and Wißmann, 2022). The system has at least as many
// states. It only grows, so the numbers of states and transitions are stable.
type basis struct {
	tree   *tree
	inputs int32
	nodes  []node
	access [][]symbol   // by state: its node's word
	via    []transition // by state: the last transition of that word
}

func newBasis(tree *tree, inputs int32) *basis {
	return &basis{tree: tree, inputs: inputs, nodes: []node{root}, access: [][]symbol{nil}, via: []transition{none}}
}

func (b *basis) transitions() transition { return int32(len(b.nodes)) * b.inputs }

func (b *basis) label(q state) label {
	if !b.tree.moore {
		return none
	}
	return b.tree.output[b.nodes[q]]
}

// frontier returns the node that a transition reaches from the basis, or none.
func (b *basis) frontier(t transition) node { return b.tree.child(b.nodes[t/b.inputs], t%b.inputs) }

// through returns the word that takes a transition from the basis, and then a suffix.
func (b *basis) through(t transition, suffix []symbol) []symbol {
	return slices.Concat(b.access[t/b.inputs], []symbol{t % b.inputs}, suffix)
}

// from returns the word that reaches a state, and then a suffix.
func (b *basis) from(q state, suffix []symbol) []symbol { return slices.Concat(b.access[q], suffix) }

// promote makes a state of a transition's frontier node, if that is apart from all states.
func (b *basis) promote(t transition) bool {
	x := b.frontier(t)
	for _, y := range b.nodes {
		if !b.tree.apart(x, y) {
			return false
		}
	}
	b.access = append(b.access, b.through(t, nil))
	b.nodes = append(b.nodes, x)
	b.via = append(b.via, t)
	return true
}
