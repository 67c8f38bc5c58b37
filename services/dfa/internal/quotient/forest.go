package quotient

import (
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// tree is a node of a forest, and stands for the finite set of words that lead
// from it to the end of an example.
type tree = int32

// empty is the tree without words.
const empty tree = 0

// forest holds the two prefix trees of a sample, and unions of their subtrees.
// A union shares every subtree that only one of its parts has.
type forest struct {
	nodes  []node
	frozen tree // the nodes below this one are the prefix trees'; they never change
	meter  *work.Meter
	fits   func() error // says whether the learner's memory is within its limit
	err    error
}

// stopped reports whether to give up. On long words a single try can take
// seconds, so inner loops ask too. They then leave their work unfinished, and
// only the error is of any use.
func (f *forest) stopped() bool {
	switch {
	case f.err != nil:
	case !f.meter.Spend(1):
		f.err = f.meter.Err()
	default:
		f.err = f.fits()
	}
	return f.err != nil
}

type node struct {
	example int32 // the index of an example that ends here, or None
	arcs    []arc // by symbol
}

type arc struct {
	symbol automaton.Symbol
	to     int32
}

func newForest() *forest { return &forest{nodes: []node{empty: {example: automaton.None}}} }

func (f *forest) add(n node) tree {
	f.nodes = append(f.nodes, n)
	return tree(len(f.nodes) - 1)
}

// seek returns the index of the first arc whose symbol is at least s.
func seek(arcs []arc, s automaton.Symbol) int {
	low, high := 0, len(arcs)
	for low < high {
		if middle := (low + high) / 2; arcs[middle].symbol < s {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func (f *forest) child(t tree, s automaton.Symbol) tree {
	arcs := f.nodes[t].arcs
	if i := seek(arcs, s); i < len(arcs) && arcs[i].symbol == s {
		return arcs[i].to
	}
	return empty
}

// meet looks for a word of both trees, and returns the negative example that
// ends with it, or None.
func (f *forest) meet(negative, positive tree) int32 {
	f.meter.Spend(1)
	n, p := &f.nodes[negative], &f.nodes[positive]
	if n.example != automaton.None && p.example != automaton.None {
		return n.example
	}
	for left, right := n.arcs, p.arcs; len(left) > 0 && len(right) > 0; {
		switch l, r := left[0], right[0]; {
		case l.symbol < r.symbol:
			left = left[seek(left, r.symbol):]
		case r.symbol < l.symbol:
			right = right[seek(right, l.symbol):]
		default:
			if example := f.meet(l.to, r.to); example != automaton.None {
				return example
			}
			left, right = left[1:], right[1:]
		}
	}
	return automaton.None
}

// union adds the words of a prefix tree's subtree to a tree, which it may
// change, and returns the result. It may leave out words longer than depth.
func (f *forest) union(into, from tree, depth int) tree {
	f.meter.Spend(1)
	switch {
	case into == empty:
		return from
	case into == from || depth < 0:
		return into
	case into < f.frozen:
		into = f.add(node{f.nodes[into].example, slices.Clone(f.nodes[into].arcs)})
	}
	if f.nodes[into].example == automaton.None {
		f.nodes[into].example = f.nodes[from].example
	}
	arcs := f.nodes[into].arcs
	for _, a := range f.nodes[from].arcs {
		if i := seek(arcs, a.symbol); i < len(arcs) && arcs[i].symbol == a.symbol {
			arcs[i].to = f.union(arcs[i].to, a.to, depth-1)
		} else {
			arcs = slices.Insert(arcs, i, a)
		}
	}
	f.nodes[into].arcs = arcs
	return into
}

// prefixTree is a tree whose nodes are consecutive in a forest.
type prefixTree struct {
	root   tree
	height int
	path   []tree // of the last word
}

// insert adds a word that follows all earlier ones in lexicographic order, and
// returns the length of its shortest new prefix.
func (f *forest) insert(t *prefixTree, word []automaton.Symbol, example int) (firstNew int) {
	if t.root == empty {
		t.root = f.add(node{example: automaton.None})
	} else {
		firstNew = 1
	}
	t.path = append(t.path[:0], t.root)
	t.height = max(t.height, len(word))
	for i, s := range word {
		parent := t.path[i]
		next := f.child(parent, s)
		if next == empty {
			next = f.add(node{example: automaton.None})
			f.nodes[parent].arcs = append(f.nodes[parent].arcs, arc{s, next})
		} else {
			firstNew++
		}
		t.path = append(t.path, next)
	}
	f.nodes[t.path[len(word)]].example = int32(example)
	f.frozen = tree(len(f.nodes))
	return firstNew
}
