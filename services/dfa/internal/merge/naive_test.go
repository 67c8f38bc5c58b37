package merge_test

// The reference learners copy the whole automaton for each merge, and remember nothing.

import (
	"cmp"
	"maps"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

type word = []automaton.Symbol

func shortlex(u, v word) int { return cmp.Or(cmp.Compare(len(u), len(v)), slices.Compare(u, v)) }

type naiveEdge struct {
	to     int
	output automaton.Label
}

type naiveNode struct {
	label automaton.Label
	next  map[automaton.Symbol]naiveEdge
}

type naive struct {
	examples *sample.Snapshot
	nodes    []naiveNode
	reds     []int
	access   []word
	decided  []naiveEdge
}

type naiveBlue struct {
	node, parent int
	access       word
}

func newNaive(examples *sample.Snapshot) *naive {
	n := &naive{examples: examples, reds: []int{0}, access: []word{nil}}
	add := func() int {
		n.nodes = append(n.nodes, naiveNode{automaton.None, map[automaton.Symbol]naiveEdge{}})
		return len(n.nodes) - 1
	}
	add()
	for index := range examples.Len() {
		example := examples.At(index)
		labels := maps.Collect(example.Labels())
		for node, i := 0, 0; ; i++ {
			if label, ok := labels[i]; ok && examples.Kind() != automaton.Mealy {
				n.nodes[node].label = label
			}
			if i == len(example.Word) {
				break
			}
			edge, ok := n.nodes[node].next[example.Word[i]]
			if !ok {
				edge = naiveEdge{to: add(), output: automaton.None}
			}
			if label, ok := labels[i+1]; ok && examples.Kind() == automaton.Mealy {
				edge.output = label
			}
			n.nodes[node].next[example.Word[i]] = edge
			node = edge.to
		}
	}
	return n
}

func (n *naive) blues() (blues []naiveBlue) {
	for r, node := range n.reds {
		for symbol, edge := range n.nodes[node].next {
			if !slices.Contains(n.reds, edge.to) {
				blues = append(blues, naiveBlue{edge.to, node, append(slices.Clone(n.access[r]), symbol)})
			}
		}
	}
	return blues
}

func (n *naive) entry(b naiveBlue) naiveEdge {
	return n.nodes[b.parent].next[b.access[len(b.access)-1]]
}

func (n *naive) promote(b naiveBlue) {
	n.decided = append(n.decided, n.entry(b))
	n.reds, n.access = append(n.reds, b.node), append(n.access, b.access)
}

// merged returns the nodes after a merge, or nil.
func (n *naive) merged(red int, b naiveBlue) ([]naiveNode, merge.Evidence) {
	nodes := slices.Clone(n.nodes)
	for i := range nodes {
		nodes[i].next = maps.Clone(nodes[i].next)
	}
	symbol := b.access[len(b.access)-1]
	redirected := nodes[b.parent].next[symbol]
	redirected.to = red
	nodes[b.parent].next[symbol] = redirected
	var evidence merge.Evidence
	meet := func(into *automaton.Label, from automaton.Label) bool {
		switch *into {
		case automaton.None:
			*into = from
		case from:
			evidence.Labels++
			evidence.Accepts += from
		}
		return from == automaton.None || *into == from
	}
	var fold func(into, from int) bool
	fold = func(into, from int) bool {
		ok := meet(&nodes[into].label, nodes[from].label)
		for symbol, source := range nodes[from].next {
			target, present := nodes[into].next[symbol]
			if !present {
				nodes[into].next[symbol] = source
				continue
			}
			ok = meet(&target.output, source.output) && ok
			nodes[into].next[symbol] = target
			ok = fold(target.to, source.to) && ok
		}
		return ok
	}
	if !fold(red, b.node) {
		return nil, merge.Evidence{}
	}
	return nodes, evidence
}

// weight counts the labels in a blue node's tree, its transition's output included.
func (n *naive) weight(b naiveBlue) int {
	var below func(naiveEdge) int
	below = func(edge naiveEdge) (weight int) {
		if edge.output != automaton.None || n.nodes[edge.to].label != automaton.None {
			weight++
		}
		for _, next := range n.nodes[edge.to].next {
			weight += below(next)
		}
		return weight
	}
	return below(n.entry(b))
}

func (n *naive) rpni(order merge.Order) *automaton.Automaton {
blues:
	for len(n.blues()) > 0 {
		b := slices.MinFunc(n.blues(), func(a, b naiveBlue) int { return order(a.access, b.access) })
		for _, red := range n.reds {
			if nodes, _ := n.merged(red, b); nodes != nil {
				n.nodes = nodes
				continue blues
			}
		}
		n.promote(b)
	}
	return n.automaton()
}

// merit ranks the merges of a blue node: by score and then, in a Mealy machine, by
// the decided transitions into the red node, with the same output and in all.
type merit [3]int

func (n *naive) merit(red int, b naiveBlue, score int32) merit {
	m := merit{int(score)}
	output := n.entry(b).output
	for _, edge := range n.decided {
		if edge.to == red && n.examples.Kind() == automaton.Mealy {
			m[2]++
			if edge.output == output || output == automaton.None {
				m[1]++
			}
		}
	}
	return m
}

func (n *naive) edsm() *automaton.Automaton {
steps:
	for len(n.blues()) > 0 {
		var best []naiveNode
		var bestEdge naiveEdge
		bestScore := -1
		for _, b := range slices.SortedFunc(slices.Values(n.blues()), func(a, b naiveBlue) int {
			return cmp.Or(n.weight(b)-n.weight(a), shortlex(a.access, b.access))
		}) {
			var own []naiveNode
			ownEdge, ownMerit := n.entry(b), merit{-1}
			for _, red := range n.reds {
				nodes, evidence := n.merged(red, b)
				if m := n.merit(red, b, evidence.Labels); nodes != nil && slices.Compare(m[:], ownMerit[:]) > 0 {
					own, ownEdge.to, ownMerit = nodes, red, m
				}
			}
			if own == nil {
				n.promote(b)
				continue steps
			}
			if ownMerit[0] > bestScore {
				best, bestEdge, bestScore = own, ownEdge, ownMerit[0]
			}
		}
		n.nodes, n.decided = best, append(n.decided, bestEdge)
	}
	return n.automaton()
}

func (n *naive) automaton() *automaton.Automaton {
	a := &automaton.Automaton{Kind: n.examples.Kind(), Alphabet: n.examples.Alphabet(), First: []int32{0}}
	if a.Kind != automaton.Acceptor {
		a.Outputs = n.examples.Outputs()
	}
	for states := []int{0}; a.States() < len(states); {
		node := n.nodes[states[a.States()]]
		for _, symbol := range slices.Sorted(maps.Keys(node.next)) {
			edge := node.next[symbol]
			if !slices.Contains(states, edge.to) {
				states = append(states, edge.to)
			}
			a.Edges = append(a.Edges, automaton.Edge{Symbol: symbol, To: int32(slices.Index(states, edge.to)), Output: edge.output})
		}
		if a.Kind == automaton.Acceptor {
			node.label = max(node.label, automaton.Reject)
		}
		a.Labels, a.First = append(a.Labels, node.label), append(a.First, int32(len(a.Edges)))
	}
	return a
}
