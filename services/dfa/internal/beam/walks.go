package beam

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
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// Two negative words that end in one state are worth rejectionBits, up to a limit.
	rejectionBits, maxRejectionBits = 0.75, 10
	// namingBits is about what it costs to name a state, and excessShare is how
	// much a likeness between successors counts beyond that.
	namingBits, excessShare = 6, 0.05
	// lookAhead is the number of symbols for which two nodes are compared.
	lookAhead = 24
	// A merge is not considered if it loses hopelessBits, or is contenderBits behind another.
	hopelessBits, contenderBits = 20, 10

	// WalkStates is the size of target that the prior expects.
	WalkStates = 100
	// A search varies that size by this factor.
	priorSpread = 4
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

// visits counts what walks did at a state.
type visits struct{ stopped, left int32 }

func (v visits) total() int32         { return v.stopped + v.left }
func (v visits) plus(w visits) visits { return visits{v.stopped + w.stopped, v.left + w.left} }

type walkEvidence struct {
	*walkSample
	h       *merge.Hypothesis
	nodes   merge.SideTable[walkNode]
	visited int64 // by affinity

	// Scratch space.
	pairs  [][2]merge.Node
	ranked []merge.Red
	gains  []float32
}

// walkSample is what all clones share.
type walkSample struct {
	model     score.WalkModel
	terms     *score.WalkTerms
	links     merge.Links
	positives []merge.Node
}

// NewWalkEvidence takes over an acceptor's prefix tree that has Options.Edges.
func NewWalkEvidence(h *merge.Hypothesis) Evidence {
	s := &walkSample{model: score.UniformWalks(len(h.Sample().Alphabet())), links: h.Links()}
	s.terms = s.model.Terms()
	nodes := make([]walkNode, h.Nodes())
	for n := merge.Node(h.Nodes() - 1); n >= merge.Root; n-- {
		if h.Label(n) == automaton.Accept {
			nodes[n].stopped = 1
			s.positives = append(s.positives, n)
		}
		nodes[n].entered = nodes[n].total()
		if n != merge.Root {
			nodes[s.links[n].Parent].left += nodes[n].entered
		}
	}
	return &walkEvidence{walkSample: s, h: h, nodes: merge.SideTable[walkNode]{Values: nodes}}
}

// Cost returns the bits that describe a consistent automaton, and then the
// positive words as walks on it.
func (e *walkEvidence) Cost(a *automaton.Automaton) float64 {
	return score.Wiring(a.States(), len(a.Edges)) + e.model.Bits(e.links.Count(e.links.Run(a), e.positives))
}

func (e *walkEvidence) Hypothesis() *merge.Hypothesis { return e.h }
func (e *walkEvidence) Mass(b merge.Blue) int32       { return e.nodes.Values[b.Node].total() }
func (e *walkEvidence) Mark() Mark                    { return Mark{e.h.Mark(), e.nodes.Mark()} }

func (e *walkEvidence) Undo(to Mark) {
	e.h.Undo(to.Mark)
	e.nodes.Undo(to.Writes)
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
				e.gains[r] = gain + rejections(met)
				best = max(best, gain)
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
	target, source := &e.nodes.Values[into], &e.nodes.Values[from]
	e.visited++
	if target.total() == 0 {
		return 0
	}
	if source.stopped > 0 && e.h.Label(into) == automaton.Reject {
		return math.Inf(-1)
	}
	bits := e.stateBits(target.visits) + e.stateBits(source.visits) - e.stateBits(target.plus(source.visits))
	start := len(e.pairs)
	for child := range e.h.Children(from) {
		if n := e.nodes.Values[child.Node].entered; n > 0 {
			next := e.h.Child(into, child.Symbol)
			if m := e.nodes.Values[next.Edge].entered; m > 0 {
				bits += e.terms.TransitionBits(m) + e.terms.TransitionBits(n) - e.terms.TransitionBits(m+n)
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

func (e *walkEvidence) stateBits(v visits) float64 { return e.terms.StateBits(v.stopped, v.left) }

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
	if from := e.nodes.Values[m.From]; from.total() > 0 {
		into := e.nodes.Change(m.Into)
		into.visits = into.plus(from.visits)
		if m.Edge != 0 {
			e.nodes.Change(m.Edge).entered += from.entered
		}
	}
	return true
}

func (e *walkEvidence) Steps() int64 { return walkFoldSteps*e.h.Work() + visitSteps*e.visited }

func (e *walkEvidence) Clone() Evidence {
	return &walkEvidence{walkSample: e.walkSample, h: e.h.Clone(), nodes: e.nodes.Clone()}
}

func (e *walkEvidence) Automaton() *automaton.Automaton { return e.h.Automaton().Minimise() }

func (e *walkEvidence) Prior(rng *rand.Rand, _ int) Prior {
	return WalkPrior(WalkStates * between(rng, 1.0/priorSpread, priorSpread))
}

// WalkPrior returns the prior that suits walk evidence, for a target of about so many states.
func WalkPrior(states float64) Prior {
	return Prior{States: states, BitsPerMass: bitsPerWord, LateReds: math.MaxInt}
}
