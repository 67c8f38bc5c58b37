package positive

// Merging follows the red-blue scheme. Red nodes are the states decided so far. A
// blue node is a successor of a red one that is not red, and the root of a tree.
// Without negative examples no merge fails, so none is ever taken back.

import (
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// blue is a blue node. Its id counts the nodes that turned blue before it.
type blue struct {
	*node
	id int
}

// fold is a transition, with the siblings below it, that is yet to be folded into a node.
type fold struct{ edge, into *node }

// promote makes a node red, and its children blue.
func (m *merger) promote(n *node) {
	n.red = int32(len(m.reds))
	m.reds = append(m.reds, n)
	if n.stops > 0 {
		m.noteStep(n, m.stop())
	}
	for child := range m.children(n) {
		m.addBlue(n, child)
	}
}

func (m *merger) addBlue(parent, child *node) {
	m.blues = append(m.blues, blue{child, m.ids})
	m.ids++
	m.noteStep(parent, child.symbol)
}

// merge redirects a blue node's transition to a red node, and folds its tree into
// what lies beyond. The nodes that are folded become garbage.
func (m *merger) merge(into, b *node) {
	stack := []fold{{m.firstChild(b), into}}
	into.add(b.passage)
	b.into = into
	b.first = nil
	for len(stack) > 0 {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for at.edge != nil && m.meter.Spend(1) {
			from := at.edge
			for _, sibling := range from.siblings {
				if sibling != nil {
					stack = append(stack, fold{sibling, at.into})
				}
			}
			link := m.link(at.into, from.symbol)
			if *link == nil {
				m.graft(at.into, link, from)
				break
			}
			(*link).taken += from.taken
			at.into = (*link).target()
			at.into.add(from.passage)
			at.edge = m.advance(from)
		}
	}
}

// advance returns the first child of a node that has been folded. Most such nodes
// lie on the tail of one word, and become their own child.
func (m *merger) advance(n *node) *node {
	s := &n.words
	if n.unfolded || s.to-s.from > 1 || n.stops > 0 {
		return m.firstChild(n)
	}
	n.symbol = m.rest(s.from, s.depth)[0]
	s.depth++
	n.passage = m.passage(*s)
	n.siblings = [2]*node{}
	return n
}

// graft hangs a transition, without its siblings, from an empty link.
func (m *merger) graft(parent *node, link **node, edge *node) {
	*link = edge
	edge.siblings = [2]*node{}
	if parent.red != automaton.None {
		m.addBlue(parent, edge)
	}
}

// automaton returns the red nodes, once no blue one is left.
func (m *merger) automaton() *automaton.Automaton {
	d := automaton.Draft{Alphabet: m.alphabet}
	for _, n := range m.reds {
		d.Labels = append(d.Labels, automaton.Label(min(n.stops, 1)))
		d.StopCounts = append(d.StopCounts, uint64(n.stops))
		for edge := range m.children(n) {
			d.Transitions = append(d.Transitions, automaton.Transition{From: n.red, Symbol: edge.symbol, To: edge.target().red, Count: uint64(edge.taken)})
		}
	}
	return d.Build()
}
