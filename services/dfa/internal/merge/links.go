package merge

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Links is the prefix tree before any merge, as the transition into each node.
// Parents come before their children, so one pass runs an automaton on all prefixes.
type Links []Link

// Link is the transition into a node.
type Link struct {
	Parent Node
	Symbol automaton.Symbol
}

// Links lists the prefix tree, whatever has been merged since.
func (h *Hypothesis) Links() Links {
	links := make(Links, h.Nodes())
	for example, path := range h.Paths() {
		for i := example.Shared; i < len(example.Word); i++ {
			links[path[i+1]] = Link{path[i], example.Word[i]}
		}
	}
	return links
}

// Word returns a node's prefix.
func (l Links) Word(n Node) (word []automaton.Symbol) {
	for ; n != Root; n = l[n].Parent {
		word = append(word, l[n].Symbol)
	}
	slices.Reverse(word)
	return word
}

// Run says by node to which state of an automaton the prefix leads, and by which
// edge. Both are None past a missing transition.
type Run struct {
	*automaton.Automaton
	StateOf, EdgeOf []int32
}

// Run runs a deterministic automaton on all prefixes.
func (l Links) Run(a *automaton.Automaton) Run {
	r := Run{a, make([]int32, len(l)), make([]int32, len(l))}
	for n := int(Root) + 1; n < len(l); n++ {
		r.StateOf[n] = automaton.None
		r.EdgeOf[n] = automaton.None
		if q := r.StateOf[l[n].Parent]; q != automaton.None {
			r.EdgeOf[n] = a.Find(q, l[n].Symbol)
		}
		if r.EdgeOf[n] != automaton.None {
			r.StateOf[n] = a.Edges[r.EdgeOf[n]].To
		}
	}
	return r
}

// Count returns the run's automaton with the frequencies of some words, given by
// their nodes. None of them may leave the automaton.
func (l Links) Count(r Run, words []Node) *automaton.Automaton {
	a := *r.Automaton
	a.EdgeCounts = make([]uint64, len(a.Edges))
	a.StopCounts = make([]uint64, a.States())
	passing := make([]int32, len(l))
	for _, n := range words {
		passing[n]++
		a.StopCounts[r.StateOf[n]]++
	}
	for n := len(l) - 1; n > int(Root); n-- {
		if passing[n] > 0 {
			a.EdgeCounts[r.EdgeOf[n]] += uint64(passing[n])
			passing[l[n].Parent] += passing[n]
		}
	}
	return &a
}
