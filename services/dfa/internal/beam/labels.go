package beam

// Label evidence takes the words as given and explains their labels. Each
// labelled node of a hypothesis is a coin that had to fall the right way, so a
// merge gains the information of every label that meets its equal. This is
// EDSM's score, in bits.

import (
	"math"
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// labelDiscount allows for labels that agree by more than chance under a
	// wrong merge: two states that read the same suffix often end in one.
	labelDiscount = 0.9
	// learnableShare bounds the target's size. No known method finds a machine
	// whose description takes more than about this share of the labels' bits, so
	// the prior need not allow for one.
	learnableShare = 0.38
	// A promotion earns at most this share of the bits in the node's tree.
	promotionShare = 0.3
	// lateShare of the learnable states are red when a search is decided.
	lateShare = 0.8
	// openingShare of their transitions are decided when an opening is.
	openingShare = 0.26
	// lightBits in a tree cannot tell one red node from the others.
	lightBits = 25
)

type labelEvidence struct {
	h       *merge.Hypothesis
	sweeper merge.Sweeper
	worth   merge.Worth
	priors  LabelPriors
}

// NewLabelEvidence takes over a prefix tree that has Options.Weights.
func NewLabelEvidence(h *merge.Hypothesis) Evidence {
	counts := make([]int, max(len(h.Sample().Outputs()), 2))
	total := 0
	for n := merge.Root; int(n) < h.Nodes(); n++ {
		if label := h.Label(n); label != automaton.None {
			counts[label]++
			total++
		}
	}
	e := &labelEvidence{h: h, priors: NewLabelPriors(len(h.Sample().Alphabet()), total, score.Information(counts))}
	e.worth.Other = float32(labelDiscount * e.priors.bitsPerLabel)
	e.worth.Accept = e.worth.Other
	if len(counts) == 2 {
		surprise := func(label automaton.Label) float32 {
			return float32(labelDiscount * math.Log2(float64(total+2)/float64(counts[label]+1)))
		}
		e.worth = merge.Worth{Accept: surprise(automaton.Accept), Other: surprise(automaton.Reject)}
	}
	return e
}

func (e *labelEvidence) Hypothesis() *merge.Hypothesis { return e.h }
func (e *labelEvidence) Steps() int64                  { return e.h.Work() }
func (e *labelEvidence) Mark() Mark                    { return Mark{Mark: e.h.Mark()} }
func (e *labelEvidence) Undo(to Mark)                  { e.h.Undo(to.Mark) }
func (e *labelEvidence) Mass(b merge.Blue) int32       { return e.h.Weight(b.Node) + 1 }
func (e *labelEvidence) Weigh(b merge.Blue) []float32  { return e.sweeper.Sweep(e.h, b, e.worth) }

func (e *labelEvidence) Merge(r merge.Red, b merge.Blue) (float32, bool) {
	met, ok := e.h.Merge(r, b)
	return e.worth.Of(met), ok
}

func (e *labelEvidence) Automaton() *automaton.Automaton     { return e.h.Automaton().Minimise() }
func (e *labelEvidence) Cost(a *automaton.Automaton) float64 { return float64(a.States()) }

func (e *labelEvidence) Clone() Evidence {
	c := *e
	c.h = e.h.Clone()
	c.sweeper = merge.Sweeper{}
	return &c
}

func (e *labelEvidence) Prior(rng *rand.Rand, states int) Prior { return e.priors.Draw(rng, states) }

// LabelPriors are the priors that suit evidence from labels.
type LabelPriors struct {
	bitsPerLabel float64
	learnable    float64 // states
	symbols      int
}

// NewLabelPriors takes the size of the alphabet, the number of labels, and the bits that they hold.
func NewLabelPriors(symbols, labels int, bits float64) LabelPriors {
	p := LabelPriors{bitsPerLabel: max(bits, 1) / float64(max(labels, 1)), learnable: 2, symbols: symbols}
	choices := float64(max(symbols-1, 1)) // transitions of a state that a spanning tree leaves open
	for choices*p.learnable*math.Log2(p.learnable) < learnableShare*bits {
		p.learnable++
	}
	return p
}

// Draw is Evidence.Prior.
func (p LabelPriors) Draw(rng *rand.Rand, states int) Prior {
	return Prior{
		States:       min(p.learnable, float64(states)) * between(rng, 0.8, 1.15),
		BitsPerMass:  promotionShare * p.bitsPerLabel,
		LateReds:     int(lateShare*p.learnable) + fewReds,
		OpeningMoves: int(openingShare * p.learnable * float64(p.symbols)),
		LightMass:    int32(lightBits / p.bitsPerLabel),
	}
}
