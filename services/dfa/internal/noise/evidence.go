package noise

import (
	"math"
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/beam"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

const (
	// visitSteps is what a meeting of two majorities costs, in the steps of package work.
	visitSteps = 3
	// Choosing among blueChoices blue nodes costs about as much as a meeting.
	blueChoices = 4
)

// evidence is a hypothesis with the majorities of its nodes. No merge of it fails.
type evidence struct {
	h          *merge.Hypothesis
	tree       *tree
	channel    *channel                  // shared with all clones
	majorities merge.SideTable[majority] // in a Mealy machine, of the transition that the node names
	visited    int64

	// Scratch space of Weigh.
	outline []step
	pending []step
	path    []merge.Node
	gains   []float32
}

// step is a node of a blue node's tree. Its descendants follow it in the outline.
type step struct {
	majority
	node   merge.Node
	symbol automaton.Symbol
	depth  int32
	end    int32 // the index after its last descendant
}

// newEvidence takes over a prefix tree that has Options.Weights and Options.Edges.
func newEvidence(h *merge.Hypothesis, t *tree) *evidence {
	e := &evidence{h: h, tree: t, channel: new(newChannel(t, t.rate))}
	e.majorities.Values = make([]majority, h.Nodes())
	for _, b := range t.ballots {
		e.majorities.Values[b.node] = e.majorities.Values[b.node].plus(majority{b.label, int32(min(b.votes, maxLead))})
	}
	return e
}

func (e *evidence) Hypothesis() *merge.Hypothesis       { return e.h }
func (e *evidence) Steps() int64                        { return visitSteps * (e.h.Work() + e.visited) }
func (e *evidence) Mass(b merge.Blue) int32             { return e.h.Weight(b.Node) + 1 }
func (e *evidence) Mark() beam.Mark                     { return beam.Mark{Mark: e.h.Mark(), Writes: e.majorities.Mark()} }
func (e *evidence) Cost(a *automaton.Automaton) float64 { return e.tree.cost(a) }

func (e *evidence) Undo(to beam.Mark) {
	e.h.Undo(to.Mark)
	e.majorities.Undo(to.Writes)
}

func (e *evidence) Clone() beam.Evidence {
	return &evidence{h: e.h.Clone(), tree: e.tree, channel: e.channel, majorities: e.majorities.Clone()}
}

// holder returns the node whose majority a word's label joins, if the word comes to
// a node by an edge. It is zero, whose majority stays empty, if there is none.
func (e *evidence) holder(node, edge merge.Node) merge.Node {
	if e.tree.kind == automaton.Mealy {
		return edge
	}
	return node
}

func (e *evidence) Merge(r merge.Red, b merge.Blue) (bits float32, ok bool) {
	var sum comparison
	e.h.MergeBy(r, b, func(met merge.Meeting) bool {
		if n, from := e.holder(met.Into, met.Edge), e.majorities.Values[met.From]; n != 0 && from.lead > 0 {
			e.channel.meet(&sum, e.majorities.Values[n], from)
			into := e.majorities.Change(n)
			*into = into.plus(from)
		}
		return true
	})
	return sum.gain(), true
}

// Weigh lays the blue node's tree over each red node, and writes nothing. So it
// misses where the tree would meet itself.
func (e *evidence) Weigh(b merge.Blue) []float32 {
	e.visited += int64(len(e.h.Blues())) / blueChoices
	e.listTree(b.Node)
	e.gains = e.gains[:0]
	for r := range merge.Red(e.h.Reds()) {
		e.gains = append(e.gains, e.overlay(e.h.Node(r)))
	}
	return e.gains
}

// listTree fills the outline, and makes room in the path.
func (e *evidence) listTree(root merge.Node) {
	e.outline = e.outline[:0]
	e.path = e.path[:0]
	e.pending = append(e.pending[:0], step{node: root})
	for len(e.pending) > 0 {
		s := e.pending[len(e.pending)-1]
		e.pending = e.pending[:len(e.pending)-1]
		s.majority = e.majorities.Values[s.node]
		e.outline = append(e.outline, s)
		if int(s.depth) == len(e.path) {
			e.path = append(e.path, 0)
		}
		for child := range e.h.Children(s.node) {
			e.pending = append(e.pending, step{node: child.Node, symbol: child.Symbol, depth: s.depth + 1})
		}
	}
	for i := len(e.outline) - 1; i >= 0; i-- {
		end := int32(i + 1)
		for int(end) < len(e.outline) && e.outline[end].depth > e.outline[i].depth {
			end = e.outline[end].end
		}
		e.outline[i].end = end
	}
	e.visited += 2 * int64(len(e.outline))
}

// overlay returns the bits gained where the outline meets what lies beyond a red node.
func (e *evidence) overlay(red merge.Node) float32 {
	blue := e.outline[0]
	var sum comparison
	e.channel.meet(&sum, e.majorities.Values[e.holder(red, 0)], blue.majority)
	e.path[0] = red
	for i := 1; i < len(e.outline); e.visited++ {
		s := &e.outline[i]
		target := e.h.Child(e.path[s.depth-1], s.symbol)
		switch target.Node {
		case 0:
			i = int(s.end)
			continue
		case blue.node:
			target.Node = red
		}
		e.channel.meet(&sum, e.majorities.Values[e.holder(target.Node, target.Edge)], s.majority)
		if sum.bits < -hopelessBits {
			return float32(math.Inf(-1))
		}
		e.path[s.depth] = target.Node
		i++
	}
	return sum.gain()
}

// Automaton returns the minimal machine of the hypothesis, with the labels that most votes are for.
func (e *evidence) Automaton() *automaton.Automaton {
	return e.tree.elect(e.h.Automaton())
}

func (e *evidence) Prior(rng *rand.Rand, states int) beam.Prior {
	return e.channel.priors.Draw(rng, states)
}
