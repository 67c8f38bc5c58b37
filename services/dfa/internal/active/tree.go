package active

// The observation tree holds every answer: a node is a word, and carries the
// output of its last input. Two nodes are apart if some word has been observed
// after both, with different outputs; they are then different states of the
// system. Where outputs may be wrong, each answer is a vote, and an output is
// certain, and final, once it leads by a margin.

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

type (
	node   = int32
	state  = automaton.State
	symbol = automaton.Symbol
	label  = automaton.Label
)

const (
	none      = automaton.None
	root node = 0
	// falseCertainty is the accepted chance that wrong answers reach the margin.
	falseCertainty = 1e-7
)

// tree numbers its nodes as they come, so a parent precedes its children.
type tree struct {
	moore bool // a node's own output tells it from others, and the root has one

	parent, first, sibling []node
	input                  []symbol
	output                 []label
	lead                   []int32 // votes for the output, less those against

	margin     int32
	dissent    map[node]int // votes against outputs that are not certain yet
	maxDissent int
}

func newTree(moore bool, noise float64) *tree {
	t := &tree{moore: moore, margin: 1, dissent: map[node]int{}}
	if noise > 0 {
		margin := math.Ceil(math.Log(falseCertainty) / math.Log(noise/(1-noise)))
		t.margin = int32(min(max(margin, 2), math.MaxInt16))
		drift := 1 - 2*noise // of the lead, for each vote
		t.maxDissent = int(float64(t.margin+1) / (drift * drift))
	}
	t.grow(none, none)
	if !moore {
		t.lead[root] = t.margin
	}
	return t
}

func (t *tree) size() int { return len(t.parent) }

func (t *tree) grow(parent node, a symbol) node {
	x := node(t.size())
	t.parent = append(t.parent, parent)
	t.first = append(t.first, none)
	t.sibling = append(t.sibling, none)
	t.input = append(t.input, a)
	t.output = append(t.output, none)
	t.lead = append(t.lead, 0)
	if parent != none {
		t.sibling[x] = t.first[parent]
		t.first[parent] = x
	}
	return x
}

// vote counts one answer, and reports whether the noise can explain it.
func (t *tree) vote(x node, output label) bool {
	switch {
	case t.certain(x):
		return output == t.output[x] || t.margin > 1
	case output == t.output[x]:
		t.lead[x]++
	case t.lead[x] == 0:
		t.output[x] = output
		t.lead[x] = 1
	default:
		t.lead[x]--
		t.dissent[x]++
		return t.dissent[x] <= t.maxDissent
	}
	return true
}

func (t *tree) certain(x node) bool { return t.lead[x] >= t.margin }

// child returns the node after an input, or none, which has no children.
func (t *tree) child(x node, a symbol) node {
	if x == none {
		return none
	}
	c := t.first[x]
	for c != none && t.input[c] != a {
		c = t.sibling[c]
	}
	return c
}

func (t *tree) find(x node, word []symbol) node {
	for i := 0; i < len(word) && x != none; i++ {
		x = t.child(x, word[i])
	}
	return x
}

// knows reports whether all outputs along a word are certain.
func (t *tree) knows(word []symbol) bool {
	x := t.find(root, word)
	if x == none {
		return false
	}
	for x != none && t.certain(x) {
		x = t.parent[x]
	}
	return x == none
}

func (t *tree) word(x node) []symbol {
	var word []symbol
	for ; x != root; x = t.parent[x] {
		word = append(word, t.input[x])
	}
	slices.Reverse(word)
	return word
}

// outputs returns the whole run that ends in a node.
func (t *tree) outputs(x node) []label {
	var outputs []label
	for ; x != root; x = t.parent[x] {
		outputs = append(outputs, t.output[x])
	}
	if t.moore {
		outputs = append(outputs, t.output[root])
	}
	slices.Reverse(outputs)
	return outputs
}

func (t *tree) differ(x, y node) bool {
	return t.output[x] != t.output[y] && t.certain(x) && t.certain(y)
}

// apart reports whether two nodes are proven to be different states. The first may be none.
func (t *tree) apart(x, y node) bool {
	return x != none && (t.moore && t.differ(x, y) || t.apartBelow(x, y))
}

func (t *tree) apartBelow(x, y node) bool {
	for c := t.first[x]; c != none; c = t.sibling[c] {
		d := t.child(y, t.input[c])
		if d != none && (t.differ(c, d) || t.apartBelow(c, d)) {
			return true
		}
	}
	return false
}
