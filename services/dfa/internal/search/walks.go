package search

// Walk evidence explains the positive words themselves, as random walks on the
// target. That fits traces of software, where a state allows few of the symbols
// and labels alone say little.
//
// A merge is weighed by the likelihood of the walks, node by node, and must not
// clash with a negative word. A transition that no positive word uses is left
// undecided, and so rejects.

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

const (
	// bitsPerState describe a state, beyond the targets of the transitions.
	bitsPerState = 3

	// Two negative words that end in one state are worth rejectionBits, up to a limit.
	rejectionBits, maxRejectionBits = 0.75, 10
	// namingBits is about what it costs to name a state, and excessShare is how
	// much a likeness between successors counts beyond that.
	namingBits, excessShare = 6, 0.05
	// lookAhead is the number of symbols for which two nodes are compared.
	lookAhead = 24
	// A merge is not considered if it loses hopelessBits, or is contenderBits behind another.
	hopelessBits, contenderBits = 20, 10

	// The prior expects walkStates states; a search varies that by a factor of priorSpread.
	walkStates, priorSpread = 100, 4
	// A promotion earns at most this much for each positive word in the node's tree.
	bitsPerWord = 2

	// The steps that a fold, and affinity, take for each node that they visit.
	walkFoldSteps, visitSteps = 3, 8
)

// walkNode has the counts of a node, and of the transition that enters it in the prefix tree.
type walkNode struct {
	visits
	entered int32
}

type walkEvidence struct {
	h       *merge.Hypothesis
	model   *walkModel
	tree    []walkStep
	nodes   []walkNode
	log     []walkWrite
	visited int64 // by affinity

	// Scratch space.
	pairs  [][2]merge.Node
	ranked []merge.Red
	gains  []float32
}

type walkWrite struct {
	node merge.Node
	old  walkNode
}

// newWalkEvidence takes over an acceptor's prefix tree that has Options.Edges.
func newWalkEvidence(h *merge.Hypothesis) *walkEvidence {
	e := &walkEvidence{h: h, model: newWalkModel(len(h.Sample().Alphabet())), nodes: make([]walkNode, h.Nodes())}
	for n := merge.Node(h.Nodes() - 1); n >= merge.Root; n-- {
		node := &e.nodes[n]
		if h.Label(n) == automaton.Accept {
			node.stopped = 1
		}
		for child := range h.Children(n) {
			node.left += e.nodes[child.Node].entered
		}
		node.entered = node.total()
	}
	e.listSteps()
	return e
}

// walkStep is a transition of the positive words' prefix tree.
type walkStep struct {
	from    int32 // the index of the step before, plus one
	symbol  automaton.Symbol
	entered int32
	stops   bool
}

// listSteps lists the transitions that positive words use, parents first.
func (e *walkEvidence) listSteps() {
	nodes := []merge.Node{merge.Root}
	for i := 0; i < len(nodes); i++ {
		for child := range e.h.Children(nodes[i]) {
			if node := e.nodes[child.Node]; node.total() > 0 {
				nodes = append(nodes, child.Node)
				e.tree = append(e.tree, walkStep{int32(i), child.Symbol, node.entered, node.stopped > 0})
			}
		}
	}
}

// Cost returns the bits that describe a consistent automaton, and then the
// positive words as walks on it.
func (e *walkEvidence) Cost(a *automaton.Automaton) float64 {
	reached := make([]automaton.State, 1, len(e.tree)+1)
	states, edges := make([]visits, a.States()), make([]int32, len(a.Edges))
	states[0].stopped = a.Labels[0]
	for _, step := range e.tree {
		edge := a.Find(reached[step.from], step.symbol)
		to := a.Edges[edge].To
		states[reached[step.from]].left += step.entered
		edges[edge] += step.entered
		reached = append(reached, to)
		if step.stops {
			states[to].stopped++
		}
	}
	bits := float64(len(a.Edges)-a.States())*math.Log2(float64(a.States())) + bitsPerState*float64(a.States())
	for _, v := range states {
		bits -= e.model.stateBits(v)
	}
	for _, n := range edges {
		bits -= e.model.symbol.at(n)
	}
	return bits
}

func (e *walkEvidence) Hypothesis() *merge.Hypothesis { return e.h }
func (e *walkEvidence) Mass(b merge.Blue) int32       { return e.nodes[b.Node].total() }
func (e *walkEvidence) Mark() Mark                    { return Mark{e.h.Mark(), len(e.log)} }

func (e *walkEvidence) Undo(to Mark) {
	e.h.Undo(to.Mark)
	for _, w := range slices.Backward(e.log[to.Writes:]) {
		e.nodes[w.node] = w.old
	}
	e.log = e.log[:to.Writes]
}

func (e *walkEvidence) Weigh(b merge.Blue) []float32 {
	e.gains = e.gains[:0]
	for r := range merge.Red(e.h.Reds()) {
		e.gains = append(e.gains, float32(e.affinity(e.h.Node(r), b.Node, lookAhead)))
	}
	// Only merges that stand a chance are tried against the negative words.
	e.ranked = e.ranked[:0]
	for r, gain := range e.gains {
		if gain > -hopelessBits {
			e.ranked = append(e.ranked, merge.Red(r))
		} else {
			e.gains[r] = lowest
		}
	}
	slices.SortStableFunc(e.ranked, func(q, r merge.Red) int { return cmp.Compare(e.gains[r], e.gains[q]) })
	best := lowest
	for _, r := range e.ranked {
		gain := e.gains[r]
		e.gains[r] = lowest
		if gain > best-contenderBits {
			if met, ok := e.h.Try(r, b); ok {
				e.gains[r], best = gain+rejections(met), max(best, gain)
			}
		}
	}
	return e.gains
}

func rejections(met merge.Evidence) float32 {
	return float32(min(rejectionBits*float64(met.Labels-met.Accepts), maxRejectionBits))
}

// affinity returns the bits by which the positive words below a node are likelier
// if it is one state with another, than if it is a new state. A new state's
// successors could still be old ones, so a likeness between two successors earns
// little more than it would cost to name one.
func (e *walkEvidence) affinity(into, from merge.Node, depth int) float64 {
	target, source, model := &e.nodes[into], &e.nodes[from], e.model
	e.visited++
	if target.total() == 0 {
		return 0
	}
	if source.stopped > 0 && e.h.Label(into) == automaton.Reject {
		return math.Inf(-1)
	}
	bits := model.stateBits(target.plus(source.visits)) - model.stateBits(target.visits) - model.stateBits(source.visits)
	start := len(e.pairs)
	for child := range e.h.Children(from) {
		if n := e.nodes[child.Node].entered; n > 0 {
			next := e.h.Child(into, child.Symbol)
			if m := e.nodes[next.Edge].entered; m > 0 {
				bits += model.symbol.at(m+n) - model.symbol.at(m) - model.symbol.at(n)
				e.pairs = append(e.pairs, [2]merge.Node{next.Node, child.Node})
			}
		}
	}
	for i, end := start, len(e.pairs); i < end && depth > 0; i++ {
		if bits+namingBits*float64(end-i) < -hopelessBits {
			bits = math.Inf(-1)
			break
		}
		below := e.affinity(e.pairs[i][0], e.pairs[i][1], depth-1)
		bits += min(below, namingBits+excessShare*(below-namingBits))
	}
	e.pairs = e.pairs[:start]
	return bits
}

func (e *walkEvidence) Merge(r merge.Red, b merge.Blue) (float32, bool) {
	met, ok := e.h.Try(r, b)
	if !ok {
		return 0, false
	}
	gain := float32(e.affinity(e.h.Node(r), b.Node, lookAhead)) + rejections(met)
	return gain, e.h.MergeBy(r, b, e.add)
}

// add adds one node's counts to those of the node that it meets.
func (e *walkEvidence) add(m merge.Meeting) bool {
	if from := e.nodes[m.From]; from.total() > 0 {
		into := e.change(m.Into)
		into.visits = into.plus(from.visits)
		if m.Edge != 0 {
			e.change(m.Edge).entered += from.entered
		}
	}
	return true
}

func (e *walkEvidence) Steps() int64 { return walkFoldSteps*e.h.Work() + visitSteps*e.visited }

// change returns a node's counts for writing.
func (e *walkEvidence) change(n merge.Node) *walkNode {
	e.log = append(e.log, walkWrite{n, e.nodes[n]})
	return &e.nodes[n]
}

func (e *walkEvidence) Clone() Evidence {
	return &walkEvidence{h: e.h.Clone(), model: e.model, tree: e.tree, nodes: slices.Clone(e.nodes), log: slices.Clone(e.log)}
}

func (e *walkEvidence) Automaton() *automaton.Automaton { return e.h.Automaton().Minimise() }

func (e *walkEvidence) Prior(rng *rand.Rand, _ int) Prior {
	return walkPrior(walkStates * between(rng, 1.0/priorSpread, priorSpread))
}

func walkPrior(states float64) Prior {
	return Prior{States: states, BitsPerMass: bitsPerWord, LateReds: math.MaxInt}
}
