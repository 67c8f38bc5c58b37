package noise

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/search"
)

const (
	// visitSteps is what a meeting of two tallies costs, in the steps of package anytime.
	visitSteps = 3
	// Choosing among blueChoices blue nodes costs about as much as a meeting.
	blueChoices = 4
)

// evidence is a hypothesis with the tallies of its nodes. No merge of it fails.
type evidence struct {
	h       *merge.Hypothesis
	tree    *tree
	channel *channel // shared with all clones
	tallies []tally  // by node; in a Mealy machine, of the transition that it names
	log     []write
	visited int64

	// Scratch space of Weigh.
	outline []step
	pending []step
	path    []merge.Node
	gains   []float32
}

type write struct {
	node merge.Node
	old  tally
}

// step is a node of a blue node's tree. Its descendants follow it in the outline.
type step struct {
	tally
	node   merge.Node
	symbol automaton.Symbol
	depth  int32
	end    int32 // the index after its last descendant
}

// newEvidence takes over a prefix tree that has Options.Weights and Options.Edges.
func newEvidence(h *merge.Hypothesis, t *tree) *evidence {
	e := &evidence{h: h, tree: t, channel: new(newChannel(t, t.rate)), tallies: make([]tally, h.Nodes())}
	for _, b := range t.ballots {
		e.tallies[b.node] = e.tallies[b.node].plus(tally{b.label, int32(min(b.votes, maxLead))})
	}
	return e
}

func (e *evidence) Hypothesis() *merge.Hypothesis       { return e.h }
func (e *evidence) Steps() int64                        { return visitSteps * (e.h.Work() + e.visited) }
func (e *evidence) Mass(b merge.Blue) int32             { return e.h.Weight(b.Node) + 1 }
func (e *evidence) Mark() search.Mark                   { return search.Mark{Mark: e.h.Mark(), Writes: len(e.log)} }
func (e *evidence) Cost(a *automaton.Automaton) float64 { return e.tree.cost(a) }

func (e *evidence) Undo(to search.Mark) {
	e.h.Undo(to.Mark)
	for _, w := range slices.Backward(e.log[to.Writes:]) {
		e.tallies[w.node] = w.old
	}
	e.log = e.log[:to.Writes]
}

func (e *evidence) Clone() search.Evidence {
	return &evidence{h: e.h.Clone(), tree: e.tree, channel: e.channel, tallies: slices.Clone(e.tallies), log: slices.Clone(e.log)}
}

// holder returns the node whose tally a word's label joins, if the word comes to
// a node by an edge. It is zero, whose tally stays empty, if there is none.
func (e *evidence) holder(node, edge merge.Node) merge.Node {
	if e.tree.kind == automaton.Mealy {
		return edge
	}
	return node
}

func (e *evidence) Merge(r merge.Red, b merge.Blue) (bits float32, ok bool) {
	var sum score
	e.h.MergeBy(r, b, func(met merge.Meeting) bool {
		if n, from := e.holder(met.Into, met.Edge), e.tallies[met.From]; n != 0 && from.lead > 0 {
			e.channel.meet(&sum, e.tallies[n], from)
			e.log = append(e.log, write{n, e.tallies[n]})
			e.tallies[n] = e.tallies[n].plus(from)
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
	e.outline, e.path = e.outline[:0], e.path[:0]
	for e.pending = append(e.pending[:0], step{node: root}); len(e.pending) > 0; {
		s := e.pending[len(e.pending)-1]
		e.pending = e.pending[:len(e.pending)-1]
		s.tally = e.tallies[s.node]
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
	var sum score
	e.channel.meet(&sum, e.tallies[e.holder(red, 0)], blue.tally)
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
		e.channel.meet(&sum, e.tallies[e.holder(target.Node, target.Edge)], s.tally)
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

func (e *evidence) Prior(rng *rand.Rand, states int) search.Prior {
	return e.channel.priors.Draw(rng, states)
}
