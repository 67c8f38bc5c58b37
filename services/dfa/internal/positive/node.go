package positive

// Most prefixes of a large sample are never looked at one by one. So a node stands
// for a run of the tree's words until its children are asked for, and a learner
// pays only for the nodes that it unfolds. Each learner has nodes of its own.
//
// A node is also the transition that enters it. The transitions of one parent form
// a digital search tree on the bits of their symbols, so finding one costs the
// logarithm of the alphabet.

import (
	"iter"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// node is a prefix of the sample, or several that were merged.
type node struct {
	passage
	taken    int64 // the weight of the words that take the transition
	first    *node // the root of the children's search tree
	siblings [2]*node
	into     *node // the red node that this one was merged into, or nil
	words    span  // that have the prefix
	symbol   automaton.Symbol
	red      int32 // its place in the order of promotion, or None
	nearest  int32 // what nearestStop has found, plus one
	unfolded bool
}

// span is the words from one index up to another, which share depth symbols.
type span struct{ from, to, depth int32 }

func (t *tree) root() *node {
	return t.newNode(span{0, int32(len(t.words) - 1), 0}, automaton.None)
}

func (t *tree) newNode(s span, symbol automaton.Symbol) *node {
	p := t.passage(s)
	return &node{passage: p, taken: p.visits, words: s, symbol: symbol, red: automaton.None}
}

func (t *tree) passage(s span) passage {
	first := &t.words[s.from]
	p := passage{visits: t.words[s.to].weightBefore - first.weightBefore}
	if s.from < s.to && first.length == s.depth {
		p.stops = t.weight(s.from)
	}
	return p
}

// firstChild unfolds a node, and returns the root of its children's search tree.
func (t *tree) firstChild(n *node) *node {
	if !n.unfolded {
		t.unfold(n)
	}
	return n.first
}

func (t *tree) unfold(n *node) {
	n.unfolded = true
	s := n.words
	from := s.from
	if t.words[from].length == s.depth {
		from++
	}
	for from < s.to {
		to := from + 1
		for to < s.to && t.words[to].shared > s.depth {
			to = t.words[to].branchEnd
		}
		symbol := t.rest(from, s.depth)[0]
		*t.link(n, symbol) = t.newNode(span{from, to, s.depth + 1}, symbol)
		from = to
	}
}

// link returns the place that holds, or would hold, a node's transition on a symbol.
func (t *tree) link(n *node, symbol automaton.Symbol) **node {
	t.firstChild(n)
	link := &n.first
	for path := symbol; *link != nil && (*link).symbol != symbol; path >>= 1 {
		link = &(*link).siblings[path&1]
	}
	return link
}

// child returns a node's transition on a symbol, or nil.
func (t *tree) child(n *node, symbol automaton.Symbol) *node { return *t.link(n, symbol) }

// children yields a node's transitions.
func (t *tree) children(n *node) iter.Seq[*node] {
	return func(yield func(*node) bool) { t.firstChild(n).eachSibling(yield) }
}

// eachSibling yields a search tree, which is no deeper than a symbol has bits.
func (n *node) eachSibling(yield func(*node) bool) bool {
	for ; n != nil; n = n.siblings[1] {
		if !yield(n) || !n.siblings[0].eachSibling(yield) {
			return false
		}
	}
	return true
}

// target returns the node to which a transition leads.
func (n *node) target() *node {
	if n.into != nil {
		return n.into
	}
	return n
}
