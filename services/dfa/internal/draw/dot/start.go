package dot

// Finding the initial state.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// takeStartArrows removes the arrows into the initial states, with the nodes
// that they come from and other unseen ones, and returns the arrows.
func (g *graph) takeStartArrows() (arrows []edge) {
	isUnseen := func(n *node) bool {
		return slices.Contains([]string{"none", "point", "plain", "plaintext"}, n.get("shape")) || strings.Contains(n.get("style"), "invis")
	}
	g.edges = slices.DeleteFunc(g.edges, func(e edge) bool { // those that only steer the layout
		return strings.Contains(e.get("style"), "invis") && e.get("label") == "" && !isUnseen(e.from)
	})
	isState := map[*node]bool{}
	hasEdges := map[*node]bool{}
	for _, e := range g.edges {
		isState[e.to] = true
		hasEdges[e.from] = true
		looksLikeStart := strings.HasPrefix(e.from.name, "__start") || e.get("label") == "" || isUnseen(e.from) && !isUnseen(e.to)
		if !looksLikeStart {
			isState[e.from] = true
		}
	}
	for _, e := range g.edges {
		if !isState[e.from] {
			arrows = append(arrows, e)
		}
	}
	g.edges = slices.DeleteFunc(g.edges, func(e edge) bool { return !isState[e.from] })
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool {
		return !isState[n] && (hasEdges[n] || isUnseen(n) || strings.HasPrefix(n.name, "__start"))
	})
	return arrows
}

// initialStates returns the targets of the arrows, or else the named state, or
// else the one state that reaches all others.
func (g *graph) initialStates(arrows []edge, name string) (initial []*node, err error) {
	for _, e := range arrows {
		initial = append(initial, e.to)
	}
	switch {
	case len(initial) > 0:
		return slices.Compact(initial), nil
	case len(g.nodes) == 0:
		return nil, errors.New("the graph has no states")
	case name != "" && !slices.Contains(g.nodes, g.byName[name]):
		return nil, fmt.Errorf("--initial names %q, but the graph has no such state", name)
	case name != "":
		return []*node{g.byName[name]}, nil
	}
	roots := g.roots()
	const advice = `name it with --initial, or add an edge such as "__start0 -> s0"`
	switch len(roots) {
	case 0:
		return nil, fmt.Errorf("no state is marked as initial, and none reaches all others: %s", advice)
	case 1:
		return roots, nil
	}
	return nil, fmt.Errorf("no state is marked as initial, and %d reach all others, such as %q and %q: %s", len(roots), roots[0].name, roots[1].name, advice)
}

// roots returns the states that reach all others. If there is one, a search
// from each state in turn that is still unreached must end with one.
func (g *graph) roots() []*node {
	successors, predecessors := map[*node][]*node{}, map[*node][]*node{}
	for _, e := range g.edges {
		successors[e.from] = append(successors[e.from], e.to)
		predecessors[e.to] = append(predecessors[e.to], e.from)
	}
	var last *node
	reached := map[*node]bool{}
	for _, n := range g.nodes {
		if !reached[n] {
			last = n
			search(n, successors, reached)
		}
	}
	if len(search(last, successors, map[*node]bool{})) < len(g.nodes) {
		return nil
	}
	return search(last, predecessors, map[*node]bool{})
}

// search returns the nodes that it newly reaches.
func search(from *node, next map[*node][]*node, reached map[*node]bool) []*node {
	reached[from] = true
	found := []*node{from}
	for i := 0; i < len(found); i++ {
		for _, n := range next[found[i]] {
			if !reached[n] {
				reached[n] = true
				found = append(found, n)
			}
		}
	}
	return found
}

// start moves the initial state to the front. Where an acceptor has several,
// as LearnLib's NFAs may, a new one does what any of them does.
func (b *builder) start(initial []*node) error {
	first := initial[0]
	if len(initial) > 1 {
		if b.form != foreignForm || !b.model.Machine.IsAcceptor() {
			return fmt.Errorf("both %q and %q are marked as initial", initial[0].name, initial[1].name)
		}
		first = &node{attributes: attributes{}}
		isInitial := map[*node]bool{}
		for _, n := range initial {
			isInitial[n] = true
			if n.accepts() {
				first.attributes = n.attributes
			}
		}
		for _, e := range b.edges {
			if isInitial[e.from] {
				b.edges = append(b.edges, edge{first, e.to, e.attributes})
			}
		}
	}
	b.nodes = slices.Insert(slices.DeleteFunc(b.nodes, func(n *node) bool { return n == first }), 0, first)
	return nil
}
