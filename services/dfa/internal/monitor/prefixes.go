package monitor

import (
	"errors"
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const (
	leastVisits  = 16      // of a prefix whose continuations are kept; with fewer, new ones are common
	mostPrefixes = 1 << 11 // bounds the size of a profile
)

// Prefix is a node of the tree of the normal traces' frequent prefixes. Nodes are
// listed breadth first. A node has either all its children, or none.
type Prefix struct {
	Symbol   automaton.Symbol // the last one, or End
	Traces   uint32
	Children uint32
}

// newPrefixes takes sorted traces, and gives each its score for novelty.
func newPrefixes(normals []normal, traces int) []Prefix {
	type node struct {
		normals []normal
		depth   int
	}
	tree := []Prefix{{Traces: uint32(traces)}}
	nodes := []node{{normals, 0}}
	for i := 0; i < len(tree) && len(tree) < mostPrefixes; i++ {
		if tree[i].Traces < leastVisits || tree[i].Symbol == End {
			continue
		}
		first, parent := len(tree), nodes[i]
		for j, n := range parent.normals {
			symbol := End
			if parent.depth < len(n.word) {
				symbol = n.word[parent.depth]
			}
			if len(tree) == first || tree[len(tree)-1].Symbol != symbol {
				tree = append(tree, Prefix{Symbol: symbol})
				nodes = append(nodes, node{parent.normals[j:j], parent.depth + 1})
			}
			tree[len(tree)-1].Traces += uint32(n.weight)
			child := &nodes[len(nodes)-1]
			child.normals = child.normals[:len(child.normals)+1]
		}
		tree[i].Children = uint32(len(tree) - first)
		for child := first; child < len(tree); child++ {
			if tree[child].Traces == 1 {
				nodes[child].normals[0].scores[noveltyScore] = novelty(tree[i].Traces-1, tree[i].Children-1)
			}
		}
	}
	return tree
}

// novelty is -log2 of Witten and Bell's estimate of the chance of a new continuation.
func novelty(traces, children uint32) float32 {
	return float32(math.Log2(1 + float64(traces)/float64(children)))
}

// firstChildren returns, by node and for one more, the index of the first child.
func firstChildren(tree []Prefix) ([]int, error) {
	first := []int{1}
	for i, node := range tree {
		first = append(first, first[i]+int(node.Children))
	}
	if first[len(tree)] != len(tree) {
		return nil, errors.New("the prefixes do not form a tree")
	}
	return first, nil
}
